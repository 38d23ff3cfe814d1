"""Start-up, every command and every public function, on a small input and on ten times as much.

Commands are timed as whole processes, functions inside one; each is the best of two runs, so that
compiled code and the fitted model are cached.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import curie_lib
from curie_lib.inputs.compositions import format_formula
from curie_lib.prediction.baselines import paper_forest
from curie_lib.prediction.cache import default_model

rng = np.random.default_rng(0)
SUBSTITUENTS = "Co Zr V Ga Al Si Y Ce Nd La Pr Gd Dy Ni Mn Cr Cu Zn Nb Mo W Ta Hf Ge Sn In B C N P"


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def process(*words):
    program = [str(Path(sys.executable).with_name(words[0])), *map(str, words[1:])]
    return partial(subprocess.run, program, check=True, capture_output=True)


def formulas(n):
    return [f"Nd2Fe{x:.6f}Co{14 - x:.6f}B" for x in rng.uniform(1, 13, n)]


def planted(rows, columns=8):
    X = pd.DataFrame(rng.random((rows, columns))).add_prefix("x")
    return X, np.sin(3 * X["x0"]) + X["x1"] * X["x2"] + rng.normal(0, 0.05, rows)


def lab(n):
    """Samples of many systems: magnets of the combined set, each with a little aluminium."""
    table = curie_lib.load_dataset("combined", data="auto")
    parents = table[table["tc"] > 0].sample(n, replace=True, random_state=n)
    doped = [
        format_formula({"Al": rng.uniform(0.01, 0.1)} | curie_lib.parse_formula(formula))
        for formula in parents["formula"]
    ]
    return pd.DataFrame({"formula": doped, "Tc (K)": (0.9 * parents["tc"]).to_numpy()})


def main(folder):
    table = curie_lib.load_dataset("combined", data="auto")
    model, forest = default_model(), paper_forest(n_jobs=-1).fit(table["formula"], table["tc"])
    elements = forest[0].elements_

    def saved(frame):
        frame.to_csv(path := folder / f"{rng.integers(2**60)}.csv", index=False)
        return path

    def predict_file(n):
        return process(
            "curie", "predict", "--csv", "--file", saved(pd.Series(formulas(n), name="formula"))
        )

    def subsets(n):
        X, y = planted(n)
        return process("curie", "subsets", saved(X.assign(y=y)), "--target", "y")

    def series(n):
        return process(
            "curie", "series", "Ni1-xCux", "--x", "0:1", "--step", 1 / n, "--target", 295
        )

    def teach(n):
        return partial(model.with_measurements, formulas(n), rng.uniform(700, 900, n))

    def train(n):
        return process("curie", "predict", "Fe3Al", "--train", saved(lab(n)))

    def with_saved_samples(*words):
        def command(n):
            path = folder / f"{n}.curie"
            if not path.exists():
                model.with_measurements(*lab(n).T.to_numpy()).save(path)
            return process("curie", *words, "--model", path)

        return command

    def look_up(percent):
        return process("curie", "lookup", "Nd2Fe14B", "--within", percent, "--csv")

    def substitute(n):
        allowed = ["Sm", "Fe", "Ti", *SUBSTITUENTS.split()[:n]]
        return partial(curie_lib.screen, model, parent="SmFe11Ti", elements=allowed)

    def asking(method):
        return lambda n: partial(method, formulas(n))

    def parse(n):
        batches = iter([formulas(n), formulas(n)])  # new ones each time: readings are cached
        return lambda: list(map(curie_lib.parse_formula, next(batches)))

    def fit(n):
        rows = table.sample(min(n, len(table)), random_state=0)
        return partial(curie_lib.CurieRegressor().fit, rows["formula"], rows["tc"])

    def sweep(n):
        systems = list(combinations(elements, 3))[:n]
        return partial(curie_lib.sweep_ternaries, forest[-1], elements, systems=systems)

    print("| Start-up | Seconds |\n|---|--:|")
    for name, job in {
        "`import curie_lib`": process("python", "-c", "import curie_lib"),
        "`curie --help`": process("curie", "--help"),
        'First `load_dataset("combined")`': process(
            "python", "-c", "import curie_lib as c; c.load_dataset('combined', data='auto')"
        ),
        'First `load_dataset("rare_earth")`': process(
            "python", "-c", "import curie_lib as c; c.load_dataset('rare_earth')"
        ),
    }.items():
        print(f"| {name} | {min(seconds(job), seconds(job)):.2f} |")

    print("\n| Call | Small input | Seconds | With ten times the input |\n|---|---|--:|--:|")
    for name, n, unit, make in [
        ("`curie predict --file`", 500, "rows", predict_file),
        ("`curie subsets`, 8 columns", 30, "rows", subsets),
        ("`curie series`", 100, "points", series),
        ("`curie lookup --within`", 5, "at.%", look_up),
        ("`curie predict --train`", 500, "samples", train),
        ("`curie predict --model`", 500, "samples", with_saved_samples("predict", "Fe3Al")),
        ("`curie lookup --model`", 500, "samples", with_saved_samples("lookup", "Fe-Al")),
        ("`curie screen --model`", 500, "samples", with_saved_samples("screen")),
        (
            "`lookup`",
            5,
            "at.%",
            lambda n: partial(curie_lib.lookup, "Nd2Fe14B", within=n / 100),
        ),
        ("`screen` with a `parent`", 3, "substituents", substitute),
        ("`parse_formula`", 5000, "formulas", parse),
        ("`score_subset`", 50, "rows", lambda n: partial(curie_lib.score_subset, *planted(n))),
        (
            "`search_subsets`, 8 columns",
            30,
            "rows",
            lambda n: partial(curie_lib.search_subsets, *planted(n)),
        ),
        ("`CurieRegressor.fit`", 100, "rows", fit),
        ("`predict`", 500, "formulas", asking(model.predict)),
        ("`predict_order`", 500, "formulas", asking(model.predict_order)),
        ("`predict_neel`", 500, "formulas", asking(model.predict_neel)),
        ("`explain`", 500, "formulas", asking(model.explain)),
        ("`with_measurements`", 20, "samples", teach),
        ("`sweep_ternaries`", 500, "systems", sweep),
    ]:
        small, large = (min(seconds(job), seconds(job)) for job in (make(n), make(10 * n)))
        print(f"| {name} | {n:,} {unit} | {small:.2f} | {large:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
