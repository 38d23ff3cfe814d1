"""Execute the notebooks and collect their results."""

import ast
import logging
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock, Timeout
from nbformat import NotebookNode

from curie_lib.inputs.download import resolve_data
from curie_lib.reproduce import results
from curie_lib.reproduce.job import Job
from curie_lib.reproduce.profiles import PROFILES, typical_seconds
from curie_lib.reproduce.schedule import (
    cores_for_each,
    default_jobs,
    kernel_environment,
    run_side_by_side,
    time_left,
)
from curie_lib.support.numerics import check_count
from curie_lib.support.paths import notebook_dir, user_path
from curie_lib.support.resources import duration

_SET_BY_OPTIONS = ("profile", "data", "out")


def select_notebooks(only: Sequence[str], folder: Path) -> list[Path]:
    """The notebooks named by number or by file name, in order; all of them if none is named."""
    notebooks = sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    chosen = set()
    for word in only:
        found = [n for n in notebooks if word.zfill(2) in (n.name[:2], n.stem, n.name)]
        if not found:
            numbers = " ".join(n.name[:2] for n in notebooks)
            raise ValueError(f"There is no notebook {word!r}; choose among {numbers}.")
        chosen.update(found)
    return sorted(chosen) or notebooks


def _declared(notebook: NotebookNode) -> set[str]:
    """The names that a notebook's parameters cell assigns and ``-p`` may set."""
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    nodes = [node for cell in cells for node in ast.walk(ast.parse(cell.source))]
    return {node.id for node in nodes if isinstance(node, ast.Name)} - set(_SET_BY_OPTIONS)


def _parse_parameters(
    parameters: Mapping[str, str], notebooks: Sequence[NotebookNode]
) -> dict[str, Any]:
    """Check the names and read each value as a Python literal, or else as text."""
    known = set().union(*map(_declared, notebooks))
    values: dict[str, Any] = {}
    for name, text in parameters.items():
        if name in _SET_BY_OPTIONS:
            raise ValueError(f"Set {name} with --{name}, not with -p.")
        if name not in known:
            names = ", ".join(sorted(known))
            raise ValueError(f"Unknown parameter {name!r}. These notebooks take: {names}.")
        try:
            value = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            value = text
        values[name] = list(value) if isinstance(value, tuple | set) else value
    return values


def solution_code(notebook: NotebookNode) -> list[str]:
    """The Python blocks inside a notebook's folded solutions."""
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    solutions = "\n".join(re.findall(r"<details>.*?</details>", prose, flags=re.DOTALL))
    return re.findall(r"^```python\n(.*?)\n```", solutions, flags=re.DOTALL | re.MULTILINE)


@contextmanager
def _workspace(out: Path) -> Iterator[Path]:
    """Lock `out` against other runs, and give a folder in it that is removed afterwards."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / ".curie-lock").acquire(timeout=0)
    except Timeout:
        raise OSError(f"Another run is writing to {out}. Wait, or choose another --out.") from None
    except OSError as error:
        raise OSError(f"Cannot write to {out} ({error.strerror}). Choose another --out.") from None
    folder = out.resolve() / ".curie-running"
    with lock:
        shutil.rmtree(folder, ignore_errors=True)  # left by a run that was killed
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def reproduce(
    out: Path,
    *,
    profile: str = "standard",
    data: str = "auto",
    only: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    timeout: float | None = None,
    solutions: bool = False,
    folder: Path | None = None,
    jobs: int | None = None,
) -> list[str]:
    """Run the notebooks in `folder` (ours by default) and write their results to `out`.

    Up to `jobs` notebooks run at a time, by default as many as the cores and the memory allow.
    Each works in a folder of its own, and its files enter `out` only once it has finished. One
    that fails is kept in ``out/failed`` and does not stop the others.

    Returns
    -------
    list of str
        One message for each notebook that failed or whose results could not be placed, in their
        order, and one if the scorecard could not be renewed.
    """
    if timeout is not None and not timeout > 0:
        raise ValueError(f"The time limit is {timeout:g} s; it must be positive.")
    out = user_path(out)
    paths = select_notebooks(only, user_path(folder or notebook_dir()))
    jobs = min(default_jobs() if jobs is None else check_count("--jobs", jobs), len(paths))
    notebooks = {path.stem: nbformat.read(path, 4) for path in paths}
    values = _parse_parameters(parameters or {}, list(notebooks.values()))
    for notebook in notebooks.values() if solutions else ():
        notebook.cells += map(nbformat.v4.new_code_cell, solution_code(notebook))
    results.check_free(
        out, [f"notebooks/{n}.{kind}" for n in notebooks for kind in ("ipynb", "html")]
    )
    common = {"profile": profile, "data": resolve_data(data)}
    # "auto" is handed on as it is, so that a notebook may go without an optional file.
    asked = {"profile": profile, "data": "starter" if common["data"] == "starter" else data}
    typical = {name: typical_seconds(name, profile) for name in notebooks}
    environment = kernel_environment(cores_for_each(typical.values(), jobs))
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are reported below
    failures: list[str] = []
    publishing = threading.Lock()

    def work(job: Job) -> str:
        own = {key: value for key, value in values.items() if key in _declared(job.notebook)}
        start = time.monotonic()
        fault = job.run(asked | own, environment, timeout or PROFILES[profile])
        entry: dict[str, Any] = {
            "settings": common | {"parameters": own},
            "seconds": time.monotonic() - start,
        }
        took = duration(entry["seconds"])
        if fault and job.killed:
            return f"{job.name} was stopped"
        with publishing:
            try:
                if fault:
                    copy = results.keep_failed(job.executed, out, **entry)
                    failures.append(f"{job.name} failed in {fault}\n  Its output so far: {copy}")
                    return f"{job.name} failed after {took}"
                edited = results.edited_files(out, job.name)
                kept = results.publish(job.folder, out, job.name, **entry)
            except OSError as error:
                spare = results.set_aside(job.folder, out / "unplaced" / job.name)
                outcome = f"failed in {fault}, and" if fault else "ran, but"
                failures.append(f"{job.name} {outcome} {error}\n  Its results are in {spare}")
                return f"{job.name} could not be placed after {took}"
            # A scorecard that another program holds has not been set aside yet.
            edited = [path for path in edited if path not in results.edited_files(out, job.name)]
        line = f"{job.name} done in {took}"
        if kept:
            line += f"; its results with other settings are now in {kept}"
        if edited:
            line += f"; your changes to {', '.join(edited)} are kept in {out / results.EDITED}"
        return line

    with _workspace(out) as staged:
        seconds = {
            Job(name, notebook, staged / name): typical[name]
            for name, notebook in notebooks.items()
        }
        print(
            f"Running {len(paths)} notebook(s), {jobs} at a time: {profile} profile, "
            f"{common['data']} data. This takes roughly {duration(time_left(seconds, jobs))}.",
            flush=True,
        )
        run_side_by_side(seconds, work, jobs)
        try:
            if len(failures) < len(notebooks):  # something new has entered
                results.renew_scorecard(out)
            verdicts = results.read_scorecard(out)["verdict"].value_counts()
            summary = ", ".join(f"{verdict}: {n}" for verdict, n in verdicts.items()) or "empty"
        except OSError as error:
            summary = "out of date"
            failures.append(
                f"The scorecard is out of date: {error}\n  The next run renews it. Each notebook's "
                f"new claims are in {out / 'tables'}."
            )
    print(f"Results are in {out}. Scorecard: {summary}.")
    failures.sort()
    for failure in failures:
        print(failure, file=sys.stderr)
    return failures
