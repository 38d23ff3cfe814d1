"""The runner, on small notebooks made here."""

import contextlib
import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from filelock import FileLock
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from curie_lib.cli import main
from curie_lib.reproduce import schedule
from curie_lib.reproduce.results import keep_failed, publish, read_manifest
from curie_lib.reproduce.runner import reproduce, select_notebooks, solution_code
from curie_lib.support import resources
from curie_lib.support.paths import notebook_dir

REPORTING = """
import ipywidgets, matplotlib.pyplot as plt, pandas as pd
from curie_lib.reproduce.report import Report
report = Report("01", profile=profile, data=data, out=out)
report.figure(plt.subplots()[0], "empty")
report.table(pd.DataFrame({"size": [report.size(size, quick=1, standard=2, paper=3)]}), "size")
report.claim("The answer", published=42, ours=41.5, tolerance=1)
report.finish()
ipywidgets.IntSlider()
"""


def write_notebook(folder, name, *sources):
    folder.mkdir(exist_ok=True)
    defaults = 'profile = "standard"\ndata = "auto"\nout = None\nsize = None'
    cells = [new_code_cell(defaults, metadata={"tags": ["parameters"]})]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells + [new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = kernel
    nbformat.write(notebook, folder / f"{name}.ipynb")


def test_a_failure_is_named_and_finished_results_are_kept(tmp_path):
    source, out = tmp_path / "source", tmp_path / "résultats d'été {1}"
    write_notebook(source, "01_good", REPORTING)
    half = "import os; os.mkdir('tables'); open('tables/02_half.csv', 'w').close()"
    write_notebook(source, "02_bad", half, "1 / 0", "pass")
    write_notebook(source, "03_dies", "import os; os._exit(1)")

    bad, dies = reproduce(
        out, profile="quick", data="starter", parameters={"size": "7"}, folder=source, jobs=3
    )

    assert "02_bad failed in code cell 4 (1 / 0): ZeroDivisionError" in bad
    assert "03_dies failed in code cell 3" in dies
    assert "kernel stopped" in dies
    assert (out / "failed/02_bad.ipynb").exists()
    assert not (out / "tables/02_half.csv").exists()
    assert (out / "figures/01_empty.png").read_bytes().startswith(b"\x89PNG")
    assert (out / "figures/01_empty.pdf").read_bytes().startswith(b"%PDF")
    table = pd.read_csv(out / "tables/01_size.csv")
    assert table.to_dict("records") == [{"size": 7, "run": "quick profile, starter data"}]
    assert set(pd.read_csv(out / "scorecard.csv")["verdict"]) == {"not compared"}
    assert "not the papers' data" in (out / "notebooks/01_good.html").read_text("utf-8")
    stored = (out / "notebooks/01_good.ipynb").read_text("utf-8")
    assert "vnd.jupyter.widget" not in stored
    assert tmp_path.name not in stored


DIES_AT_FIRST = """
import os, pathlib
starts = pathlib.Path(__file__).with_name("starts")
starts.write_text(starts.read_text() + "x")
if len(starts.read_text()) <= {deaths}:
    os._exit(1)
"""


@pytest.mark.parametrize("deaths, starts, fails", [(1, 2, False), (9, 3, True)])
def test_a_kernel_that_dies_as_it_starts_gets_two_more_tries(
    deaths, starts, fails, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(DIES_AT_FIRST.format(deaths=deaths))
    (tmp_path / "starts").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    write_notebook(tmp_path, "01_short", "pass")
    failures = reproduce(tmp_path / "out", data="starter", folder=tmp_path)
    assert ["failed in start-up" in failure for failure in failures] == [True] * fails
    assert len((tmp_path / "starts").read_text()) == starts


def test_the_time_limit_stops_a_notebook(tmp_path):
    write_notebook(tmp_path, "01_slow", "import time; time.sleep(600)", "pass")
    (failure,) = reproduce(tmp_path / "out", data="starter", timeout=1, folder=tmp_path)
    assert "01_slow failed in code cell" in failure
    assert "time limit of 1 s" in failure


def test_the_output_so_far_outlives_its_kernel(tmp_path):
    write_notebook(tmp_path, "01_dies", "print(6 * 7)", "import os; os._exit(1)")
    reproduce(tmp_path / "out", data="starter", folder=tmp_path)
    cells = nbformat.read(tmp_path / "out/failed/01_dies.ipynb", 4).cells
    assert [output.text for cell in cells for output in cell.outputs] == ["42\n"]


def is_kernel(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return "ipykernel_launcher" in process.cmdline()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("moment", ["while a kernel starts", "in a cell"])
def test_ctrl_c_leaves_no_kernel_and_no_partial_result(tmp_path, moment):
    marker = tmp_path / "started"
    for name in ("01_slow", "02_slow", "03_waiting"):
        write_notebook(tmp_path, name, f"import time; open({str(marker)!r}, 'w'); time.sleep(600)")
    script = (
        "import pathlib, signal, sys; from curie_lib import cli;"
        "from curie_lib.reproduce import runner;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "runner.notebook_dir = pathlib.Path.cwd;"
        "sys.exit(cli.main(['reproduce', '--data', 'starter', '--jobs', '2']))"
    )
    run = subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.PIPE)
    kernels = []
    while run.poll() is None and not (kernels and (marker.exists() or moment != "in a cell")):
        time.sleep(0.02)
        kernels = [p for p in psutil.Process(run.pid).children(recursive=True) if is_kernel(p)]
    run.send_signal(signal.SIGINT)
    _, errors = run.communicate(timeout=120)

    assert run.returncode == 130
    assert errors.decode().strip() == "curie: interrupted."
    assert kernels
    assert not psutil.wait_procs(kernels, timeout=30)[1]
    assert {path.name for path in (tmp_path / "results").iterdir()} <= {".curie-lock"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "sead", "1"], "Unknown parameter 'sead'"),
        (["-p", "profile", "quick"], "--profile"),
        (["--only", "77"], "no notebook '77'"),
        (["--jobs", "0"], "--jobs must be"),
        (["--timeout", "0"], "must be positive"),
    ],
)
def test_bad_options_are_refused_before_any_work(arguments, message, tmp_path, capsys):
    assert main(["reproduce", "--data", "starter", "--out", str(tmp_path / "o"), *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "o").exists()


def test_a_busy_or_unwritable_folder_is_refused(tmp_path):
    with FileLock(tmp_path / ".curie-lock"), pytest.raises(OSError, match="Another run is writing"):
        reproduce(tmp_path, data="starter")
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="Cannot write to"):
        reproduce(tmp_path / "file" / "out", data="starter")


def test_notebooks_are_chosen_by_number_or_name():
    first = select_notebooks([], notebook_dir())[0]
    assert select_notebooks(["1", "01", first.stem, first.name], notebook_dir()) == [first]


def test_only_folded_code_is_a_solution():
    text = "```python\nshown\n```\n<details>\n\n```python\na = 1\nb = 2\n```\n\n</details>"
    assert solution_code(new_notebook(cells=[new_markdown_cell(text)])) == ["a = 1\nb = 2"]


def finish(out, profile, file):
    staged = out / ".running"
    (staged / "tables").mkdir(parents=True, exist_ok=True)
    (staged / "tables" / file).write_text(profile)
    settings = {"profile": profile, "data": "published", "parameters": {}}
    return publish(staged, out, "01_x", settings=settings, seconds=1)


def test_a_run_with_other_settings_loses_nothing(tmp_path):
    finish(tmp_path, "standard", "01_old.csv")
    (tmp_path / "tables/01_mine.csv").write_text("the user's own")
    assert finish(tmp_path, "standard", "01_a.csv") is None
    kept = finish(tmp_path, "quick", "01_a.csv")

    assert kept == tmp_path / "earlier/standard-published"
    assert (kept / "tables/01_a.csv").read_text() == "standard"
    assert (tmp_path / "tables/01_a.csv").read_text() == "quick"
    assert sorted(p.name for p in (tmp_path / "tables").iterdir()) == ["01_a.csv", "01_mine.csv"]
    assert read_manifest(kept)["01_x"]["settings"]["profile"] == "standard"


@pytest.mark.parametrize("text", ["{", "[]", json.dumps({"format": 99, "notebooks": {}})])
def test_a_foreign_manifest_is_refused(text, tmp_path):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(ValueError, match="another --out"):
        reproduce(tmp_path, data="starter")


SUMS = """
import os, joblib, numpy as np, threadpoolctl
os.mkdir("tables")
a = np.random.default_rng(0).random((500, 500))
threads = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
open(f"tables/{os.getcwd()[-1]}.txt", "w").write(f"{threads} {np.linalg.inv(a).sum().hex()}")
"""


def test_any_number_of_jobs_gives_the_same_numbers_and_the_longest_starts_first(tmp_path, capsys):
    write_notebook(tmp_path, "06_a", SUMS)
    write_notebook(tmp_path, "08_b", SUMS)
    found = set()
    for jobs in (1, 2):
        assert reproduce(tmp_path / str(jobs), data="starter", folder=tmp_path, jobs=jobs) == []
        found |= {(tmp_path / f"{jobs}/tables/{name}.txt").read_text() for name in "ab"}
    (text,) = found
    assert text.startswith("{1} ")
    assert capsys.readouterr().out.splitlines()[1].startswith("[1/2] 08_b done")


def test_notebooks_run_at_the_same_time(tmp_path):
    for name, other in ("ab", "ba"):
        mine, theirs = (repr(str(tmp_path / flag)) for flag in (name, other))
        meet = f"while not os.path.exists({theirs}): time.sleep(0.1)"
        write_notebook(tmp_path, f"01_{name}", f"import os, time; os.mkdir({mine})", meet)
    assert reproduce(tmp_path / "out", data="starter", folder=tmp_path, jobs=2, timeout=120) == []


@pytest.mark.parametrize(
    ("cores", "limit", "jobs"), [(2, "max", 2), (64, "max", 8), (64, "4500000000", 2), (4, "1", 1)]
)
def test_the_default_fits_the_cores_and_the_memory(cores, limit, jobs, tmp_path, monkeypatch):
    (tmp_path / "limit").write_text(f"{limit}\n")
    memory = psutil.virtual_memory()._replace(available=16e9)
    monkeypatch.setattr(resources, "_CONTAINER_LIMIT", tmp_path / "limit")
    monkeypatch.setattr(schedule.joblib, "cpu_count", lambda: cores)
    monkeypatch.setattr(resources.psutil, "virtual_memory", lambda: memory)
    usage = psutil.Process().memory_info()._replace(rss=1e8)
    monkeypatch.setattr(resources.psutil.Process, "memory_info", lambda process: usage)
    assert schedule.default_jobs() == jobs


@pytest.mark.parametrize(
    "seconds, jobs, cores",
    [([9, 8, 7], 2, 4), ([9, 1, 1], 2, 8), ([9] + [1] * 7, 8, 2), ([9], 1, 8)],
)
def test_notebooks_share_the_cores_unless_one_would_be_left_running_alone(
    seconds, jobs, cores, monkeypatch
):
    monkeypatch.setattr(schedule.joblib, "cpu_count", lambda: 8)
    assert schedule.cores_for_each(seconds, jobs) == cores


def test_the_time_left_is_shared_among_jobs_but_no_less_than_the_longest(tmp_path):
    seconds = {schedule.Job(f"0{n}", None, tmp_path): n for n in (2, 4, 6, 8)}
    assert [schedule.time_left(seconds, jobs) for jobs in (1, 2, 4)] == [20, 10, 8]
    list(seconds)[-1].progress = 0.5
    assert schedule.time_left(seconds, 4) == 6


@pytest.mark.parametrize("name", ["notebooks/01_a.ipynb", "notebooks/01_a.html", "scorecard.csv"])
def test_a_file_in_the_way_is_refused_before_any_work(name, tmp_path):
    write_notebook(tmp_path / "source", "01_a")
    (tmp_path / "notebooks").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match=f"{name.split('/')[-1]} was not written by"):
        reproduce(tmp_path, data="starter", folder=tmp_path / "source")
    assert (tmp_path / name).read_text() == "mine"


def test_a_table_in_the_way_stays_and_so_do_the_new_results(tmp_path):
    write_notebook(tmp_path, "01_a", "import os; os.mkdir('tables'); open('tables/01_t.csv', 'w')")
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/01_t.csv").write_text("mine")
    (failure,) = reproduce(tmp_path, data="starter", folder=tmp_path)
    assert "01_t.csv was not written by" in failure
    assert (tmp_path / "tables/01_t.csv").read_text() == "mine"
    assert (tmp_path / "unplaced/01_a/tables/01_t.csv").exists()


def test_edited_results_are_set_aside(tmp_path):
    for text in ("first", "second"):
        finish(tmp_path, "quick", "01_a.csv")
        (tmp_path / "tables/01_a.csv").write_text(text)
    (tmp_path / "scorecard.csv").write_text("third")
    finish(tmp_path, "quick", "01_a.csv")
    kept = sorted(path.read_text() for path in tmp_path.glob("earlier/edited/**/*.csv"))
    assert kept == ["first", "second", "third"]
    assert (tmp_path / "tables/01_a.csv").read_text() == "quick"


def test_going_back_and_forth_between_settings_keeps_one_copy_of_each(tmp_path):
    for profile in ["quick", "standard"] * 3:
        finish(tmp_path, profile, "01_a.csv")
    copies = sorted(path.read_text() for path in tmp_path.glob("**/01_a*.csv"))
    assert copies == ["quick", "standard", "standard"]
    assert not list(tmp_path.glob("**/edited"))


def test_a_failed_copy_goes_with_the_next_run_unless_someone_worked_in_it(tmp_path):
    def fail():
        (tmp_path / "01_x.ipynb").write_text("failed")
        return keep_failed(tmp_path / "01_x.ipynb", tmp_path, settings={}, seconds=1)

    assert fail() == fail()
    fail().write_text("my debugging")
    assert fail().name == "01_x-2.ipynb"
    finish(tmp_path, "quick", "01_a.csv")
    assert [path.read_text() for path in tmp_path.glob("failed/*.ipynb")] == ["my debugging"]


@contextlib.contextmanager
def held_open(path):
    """As on Windows while Excel shows a file: it can be read, but not moved or deleted."""

    def guarded(function):
        def call(*names, **options):
            if any(os.path.abspath(name) == str(path) for name in names):
                raise PermissionError(errno.EACCES, "It is in use by another process", str(path))
            return function(*names, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "unlink", "remove"):
            patch.setattr(os, name, guarded(getattr(os, name)))
        yield


CLAIMING = """
import os
os.mkdir("tables")
number = os.path.basename(os.getcwd())[:2]
with open(f"tables/{number}_claims.csv", "w") as file:
    file.write(f"ours,verdict\\n{size},agrees\\n")
"""


def test_files_that_are_held_open_neither_end_a_run_nor_lose_results(tmp_path):
    def run(size):
        options = {"data": "starter", "folder": tmp_path, "parameters": {"size": size}, "jobs": 1}
        return reproduce(out, **options)

    def ours(path):
        return pd.read_csv(out / path)["ours"].tolist()

    out = tmp_path / "out"
    write_notebook(tmp_path, "01_a", CLAIMING)
    write_notebook(tmp_path, "02_b", CLAIMING)
    assert run("1") == []
    with held_open(out / "tables/01_claims.csv"), held_open(out / "scorecard.csv"):
        table, scorecard = run("2")
    assert "01_claims.csv cannot be replaced" in table
    assert "scorecard is out of date" in scorecard
    assert ours("unplaced/01_a/tables/01_claims.csv") == ours("tables/02_claims.csv") == [2]
    assert ours("tables/01_claims.csv") == [1]
    assert (out / "notebooks/01_a.ipynb").exists()

    assert run("3") == []
    assert ours("scorecard.csv") == [3, 3]
    assert not list(out.glob("**/edited"))


def test_an_edited_scorecard_that_is_held_open_is_set_aside_later(tmp_path):
    finish(tmp_path, "quick", "01_a.csv")
    (tmp_path / "scorecard.csv").write_text("my notes")
    with held_open(tmp_path / "scorecard.csv"):
        finish(tmp_path, "standard", "01_a.csv")
    assert (tmp_path / "tables/01_a.csv").read_text() == "standard"
    finish(tmp_path, "standard", "01_a.csv")
    assert [path.read_text() for path in tmp_path.glob("earlier/edited/*")] == ["my notes"]


def test_an_output_that_is_held_open_is_refused_before_any_work(tmp_path, capsys):
    (tmp_path / "out.csv").write_text("shown in Excel")
    with held_open(tmp_path / "out.csv"):
        assert main(["subsets", "--out", str(tmp_path / "out.csv")]) == 2
    assert "If another program has it open" in capsys.readouterr().err


def test_results_go_under_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write_notebook(tmp_path / "source", "01_a")
    assert reproduce(Path("~/results"), data="starter", folder=Path("~/source")) == []
    assert (tmp_path / "results/notebooks/01_a.ipynb").exists()
