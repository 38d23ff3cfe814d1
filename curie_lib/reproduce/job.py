"""One notebook, executed by papermill in a kernel and a folder of its own."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbconvert import HTMLExporter
from nbformat import NotebookNode

START_UP = "start-up"  # where a notebook has failed if none of its cells has run
N_STARTS = 3


class Job:
    """A notebook to run in one thread, while another watches and may kill it.

    Attributes
    ----------
    executed : Path
        The executed copy, as far as it got.
    progress : float
        The share of its cells that have run.
    killed : bool
    """

    def __init__(self, name: str, notebook: NotebookNode, folder: Path) -> None:
        self.name, self.notebook, self.folder = name, notebook, folder
        self.executed = folder / "notebooks" / f"{name}.ipynb"
        self.progress, self.killed = 0.0, False
        self._kernel: psutil.Process | None = None

    def run(
        self, parameters: dict[str, Any], environment: Mapping[str, str], timeout: float
    ) -> str | None:
        """Execute the notebook. Return None, or what went wrong and where."""
        self.executed.parent.mkdir(parents=True)
        # Jupyter picks free ports before the kernel binds them, so one may be taken by then.
        for _ in range(N_STARTS):
            failure = self._execute(parameters, environment, timeout)
            if failure is None or self.killed or not failure.startswith(START_UP):
                break
        return failure

    def _execute(
        self, parameters: dict[str, Any], environment: Mapping[str, str], timeout: float
    ) -> str | None:
        self.executed.unlink(missing_ok=True)
        deadline = time.monotonic() + timeout
        live: list[NotebookNode] = []  # the copy that papermill fills, once its kernel answers
        try:
            done = papermill.execute_notebook(
                self.notebook,
                str(self.executed).replace("{", "{{").replace("}", "}}"),  # a format string to it
                parameters | {"out": "."},
                kernel_name="python3",
                kernel_manager_class=self._manager(environment),
                progress_bar=False,
                # Otherwise papermill writes the whole notebook before and after every cell.
                request_save_on_cell_execute=False,
                on_notebook_start=lambda notebook: live.append(notebook),
                on_cell_start=self._count,
                timeout_func=lambda cell: max(deadline - time.monotonic(), 0.01),
                shutdown_kernel="immediate",
            )
        except papermill.PapermillExecutionError as error:
            cause = f"{error.ename}: {error.evalue}"
        except CellTimeoutError:
            cause = f"over the time limit of {timeout:g} s (raise it with --timeout)"
        except (DeadKernelError, RuntimeError) as error:
            cause = f"the kernel stopped, perhaps for lack of memory ({error})"
        else:
            _tidy(done)
            nbformat.write(done, self.executed)
            page, _ = HTMLExporter().from_notebook_node(done, {"metadata": {"name": self.name}})
            self.executed.with_suffix(".html").write_text(page, encoding="utf-8")
            return None
        loop = ensure_event_loop()
        for task in asyncio.all_tasks(loop):  # nbclient leaves them, and Python would complain
            task.cancel()
            loop.run_until_complete(asyncio.wait([task]))
        if not self.executed.exists():  # papermill saves it only after an error in a cell
            nbformat.write(live[0] if live else self.notebook, self.executed)
        return f"{_where(self.executed)}: {cause}"

    def kill(self) -> None:
        """End the kernel and its workers, if they have started."""
        self.killed = True
        if self._kernel:
            with suppress(psutil.NoSuchProcess):
                for process in [self._kernel, *self._kernel.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()

    def _count(self, cell: NotebookNode, cell_index: int) -> None:
        self.progress = cell_index / (len(self.notebook.cells) + 1)  # papermill adds a cell

    def _manager(self, environment: Mapping[str, str]) -> type[AsyncKernelManager]:
        job = self

        class OwnKernel(AsyncKernelManager):
            """Runs this very Python, whatever kernel the user has registered as python3."""

            def __init__(self, **options: Any) -> None:
                super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
                if zmq.has("curve"):
                    self.transport_encryption = "auto"

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # papermill's own `cwd` would move this whole process, with all its jobs.
                await super().start_kernel(**options, cwd=str(job.folder), env=dict(environment))
                provisioner: Any = self.provisioner
                job._kernel = psutil.Process(provisioner.pid)

        return OwnKernel


def _tidy(notebook: NotebookNode) -> None:
    """Remove what differs between equal runs, and widgets, which need a live kernel."""
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = NotebookNode({"tags": tags} if tags else {})
        if tags == ["injected-parameters"]:
            cell.id = "injected-parameters"
        for output in list(cell.get("outputs", [])):
            if output.get("metadata", {}).get("needs_kernel"):
                cell.outputs.remove(output)
            if "application/vnd.jupyter.widget-view+json" in output.get("data", {}):
                text = "An interactive explorer: run this notebook in JupyterLab to use it."
                output.data = NotebookNode({"text/plain": text})


def _where(executed: Path) -> str:
    """Name the last cell that an executed notebook started."""
    cells = [cell for cell in nbformat.read(executed, 4).cells if cell.cell_type == "code"]
    started = [cell for cell in cells if cell.metadata.get("papermill", {}).get("start_time")]
    if not started:
        return START_UP
    first_line = started[-1].source.strip().partition("\n")[0]
    return f"code cell {len(started)} ({first_line[:60]})"
