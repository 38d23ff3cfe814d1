"""The waits of `curie app` in Chromium, and its memory with ten visitors at once.

Options, such as --data starter, go to the command. Memory is measured as on Linux.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from explorers import seconds
from interfaces import lab
from live_app import open_part, running_app, type_sample, visitor
from live_lab import chromium, enter, upload

VISITORS = 10
PAUSE = 15  # seconds in which the server gets its next kernel ready


def opening(browser, app):
    """Seconds until a new visitor, with an empty browser cache, sees the first answer."""
    time.sleep(PAUSE)
    start = time.perf_counter()
    with visitor(browser, app):
        return time.perf_counter() - start


def changes(page):
    """The seconds of five changes in each part of the page."""

    def typing(name, label, values):
        def change(value):
            enter(page, name, label, value)

        return [seconds(page, name, change, value) for value in values]

    def add(copper):
        type_sample(page, f"Ni{100 - copper}Cu{copper}", str(620 - 11 * copper))

    formulas, times = ["SmCo5", "Fe3O4", "MnTe", "Fe71Ga29", "Co2FeSi"], {}
    open_part(page, "Predict")
    times["Type a formula"] = typing("formula", "Formula", formulas)
    open_part(page, "Series")
    page.locator(".curie-series img").wait_for()
    targets = ["200", "250", "300", "330", "360"]
    times["Move a series' target"] = typing("series", "Target", targets)
    open_part(page, "Look-up")
    page.locator(".curie-lookup table").wait_for()
    times["Look up a formula"] = typing("lookup", "Formula or system", formulas)
    systems = ["Fe-O", "La-Sr-Mn-O", "Fe-Co-Ni", "Nd-Fe-Co-B", "Ni-Mn-Ga-In-Sn"]
    times["Look up a system"] = typing("lookup", "Formula or system", systems)
    open_part(page, "Screen")
    page.locator(".curie-screen table").wait_for()
    times["Screen"] = typing("screen", "Temperature", ["400", "500", "700", "800", "900"])
    open_part(page, "Your samples")
    page.locator(".curie-held .curie-answer b").wait_for()
    times["Add a sample"] = [seconds(page, "held", add, copper) for copper in range(3, 18, 3)]
    return times


def visit(browser, app, n_samples):
    """The median wait for each change, for a visitor who first uploads so many samples."""
    with visitor(browser, app) as page:
        time.sleep(PAUSE)
        times = {}
        if n_samples:
            open_part(page, "Your samples")
            page.locator(".curie-held .curie-answer b").wait_for()
            send = partial(upload, page, "lab.csv", button="Upload your samples")
            content = lab(n_samples).to_csv(index=False).encode()
            times["Upload the samples"] = [seconds(page, "held", send, content)]
        times |= changes(page)
    return {label: statistics.median(values) for label, values in times.items()}


def waits(browser, app):
    opened = statistics.median(opening(browser, app) for _ in range(5))
    print(f"The page opens in {opened:.1f} s.\n")
    medians = {f"{n:,} samples": visit(browser, app, n) for n in (0, 200, 2000)}
    print(pd.DataFrame(medians).round(2).to_string())


def megabytes(processes):
    """The memory of some processes. A page that several of them share is counted once."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def use_every_part(page):
    open_part(page, "Your samples")
    type_sample(page, "La0.78Sr0.22MnO3", "310")
    page.locator(".curie-held table").wait_for()
    for title, name in {"Series": "series", "Look-up": "lookup", "Screen": "screen"}.items():
        open_part(page, title)
        page.locator(f".curie-{name} table").wait_for()


def memory(browser, app):
    print("\n| Visitors | In all (MB) | For each visitor (MB) |\n|---|--:|--:|")
    time.sleep(PAUSE)
    alone = megabytes([app.process, *app.kernels()])
    print(f"| None | {alone:.0f} | |")

    def measure(label):
        time.sleep(PAUSE)
        total = megabytes([app.process, *app.kernels()])
        print(f"| {VISITORS}, {label} | {total:.0f} | {(total - alone) / VISITORS:.0f} |")

    with ExitStack() as stack:
        pages = [stack.enter_context(visitor(browser, app)) for _ in range(VISITORS)]
        measure("who have opened the page")
        for page in pages:
            use_every_part(page)
        measure("who have added a sample and used every part")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for benchmark in (waits, memory):
            with running_app(Path(folder), *sys.argv[1:]) as app:
                benchmark(browser, app)
