"""Run notebooks side by side: how many, with which threads, and how far they have got."""

import math
import os
import sys
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

import joblib
from tqdm import tqdm

from curie_lib.reproduce.job import Job
from curie_lib.support.paths import user_path
from curie_lib.support.resources import duration, free_memory

_MEMORY = 2e9  # bytes that the hungriest notebook needs, with its workers
_MATH_THREADS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")


def default_jobs() -> int:
    """One notebook for each core, as far as the free memory allows."""
    return max(1, min(joblib.cpu_count(), int(free_memory() / _MEMORY)))


def cores_for_each(seconds: Collection[float], jobs: int) -> int:
    """The cores that a notebook may use, if those with these typical times run `jobs` at a time.

    Each gets its share, since threads that compete for a core waste some of it. But if the longest
    would be left running alone, each gets twice that.
    """
    cores = joblib.cpu_count()
    shares = 2 if max(seconds) > sum(seconds) / jobs else 1
    return min(cores, math.ceil(shares * cores / jobs))


def kernel_environment(cores: int) -> dict[str, str]:
    """The environment variables of a notebook that may use so many `cores`.

    BLAS and OpenMP round differently for each number of threads, so they always get one. The cores
    are for joblib's workers, which do not change a result.
    """
    chosen = {f"{library}_THREADS": "1" for library in _MATH_THREADS}
    chosen["LOKY_MAX_CPU_COUNT"] = str(cores)
    for variable in ("CURIE_DATA", "CURIE_CACHE"):  # the kernels work in another folder
        if os.environ.get(variable):
            chosen[variable] = str(user_path(os.environ[variable]).resolve())
    return {**os.environ, **chosen}


def time_left(seconds: Mapping[Job, float], jobs: int) -> float:
    """The typical time until these jobs have finished, `jobs` at a time."""
    left = [typical * (1 - job.progress) for job, typical in seconds.items()]
    return max([sum(left) / jobs, *left])


def run_side_by_side(seconds: Mapping[Job, float], work: Callable[[Job], str], jobs: int) -> None:
    """Do the `work` of each job, `jobs` at a time, and print the line that it returns.

    `seconds` holds their typical times, and the longest start first. The work runs in threads,
    which Ctrl-C does not reach: it kills the kernels, and never cuts a step such as a kernel's
    start or the moving of results in two.
    """
    started, total = time.monotonic(), time_left(seconds, jobs)
    pool = ThreadPoolExecutor(jobs)
    pending: dict[Future[str], Job] = {}
    bar = tqdm(
        total=total, leave=False, disable=None, bar_format="{percentage:3.0f}%|{bar:20}| {desc}"
    )
    try:
        for job in sorted(seconds, key=lambda job: -seconds[job]):
            pending[pool.submit(work, job)] = job
        while pending:
            finished = wait(pending, timeout=1, return_when=FIRST_COMPLETED).done
            lines = [future.result() for future in finished]
            pending = {future: job for future, job in pending.items() if future not in finished}
            left = time_left({job: seconds[job] for job in pending.values()}, jobs)
            elapsed = time.monotonic() - started
            # The pace so far, steadied at first by a minute at the typical pace.
            estimate = left * (elapsed + 60) / (total - left + 60)
            running = " ".join(job.name[:2] for future, job in pending.items() if future.running())
            outlook = f"running {running}, about {duration(estimate)} left" if running else ""
            bar.n = total - left
            bar.set_description_str(f"{duration(elapsed)}; {outlook}")
            first = len(seconds) - len(pending) - len(lines) + 1
            for count, line in enumerate(lines, start=first):
                tail = f" ({outlook})" if outlook and bar.disable else ""
                tqdm.write(f"[{count}/{len(seconds)}] {line}{tail}")
                sys.stdout.flush()
    finally:
        bar.close()
        pool.shutdown(wait=False, cancel_futures=True)
        # Again and again, since a kernel may be only about to start.
        while alive := [future for future in pending if not future.done()]:
            with suppress(KeyboardInterrupt):
                for future in alive:
                    pending[future].kill()
                wait(alive, timeout=0.1)
        pool.shutdown()
