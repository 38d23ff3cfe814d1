"""Time and memory of `CurieRegressor` on the combined set, beside what one would otherwise run.

The peers are the paper's 1,800-tree forest, scikit-learn's extra trees, and its Gaussian process
with a length per feature. The last is timed for one gradient step on one batch: on all rows its
gradient array alone would take 30 GB.
"""

import shutil
import subprocess
import threading
import time

import numpy as np
import psutil
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from threadpoolctl import threadpool_limits

from curie_lib import CurieRegressor, load_dataset
from curie_lib.prediction.baselines import paper_forest
from curie_lib.prediction.model.learning import loss_gradient
from curie_lib.prediction.model.trees import DRAWN, Trees


def measure(call):
    """Seconds, the peak resident memory in GB, and the result."""
    samples, done = [], threading.Event()

    def watch():
        while not done.wait(0.01):
            samples.append(psutil.Process().memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    done.set()
    return seconds, max(samples, default=0) / 1e9, result


def random_formulas(elements, n):
    rng = np.random.default_rng(0)
    return [
        "".join(f"{s}{rng.integers(1, 30)}" for s in rng.choice(elements, 3, replace=False))
        for _ in range(n)
    ]


def gradient_steps(model):
    """Seconds for one gradient on 128 rows: ours, then scikit-learn's."""
    X = np.ascontiguousarray(model.bundle_.curie.blend.X[:128])
    z = np.sqrt(model.training_["tc"].to_numpy(np.float32)[:128])
    theta = np.full(2 * X.shape[1] + 3, -4.0)
    kernel = Matern(np.full(X.shape[1], 30.0)) + WhiteKernel(0.01)
    peer = GaussianProcessRegressor(kernel, optimizer=None).fit(X, z)
    calls = (
        lambda: loss_gradient(theta, X, z, z, np.ones(len(z))),
        lambda: peer.log_marginal_likelihood(kernel.theta, eval_gradient=True),
    )
    with threadpool_limits(1):
        return [min(measure(call)[0] for _ in range(5)) for call in calls]


def tree_growing(model):
    """Seconds for 64 extra trees on one core: ours, then scikit-learn's."""
    X, y = model.bundle_.curie.blend.X, np.sqrt(model.training_["tc"].to_numpy())
    calls = (
        lambda: Trees.grow(X, y, n_trees=64, seed=0),
        lambda: ExtraTreesRegressor(64, max_features=DRAWN).fit(X, y),
    )
    return [min(measure(call)[0] for _ in range(3)) for call in calls]


def main():
    table = load_dataset("combined", data="auto")
    print("| Task | Time | Peak memory | Peer | Ratio |\n|---|---|---|---|---|")
    fit, memory, model = measure(lambda: CurieRegressor().fit(table["formula"], table["tc"]))
    formulas = random_formulas(model.elements_, 100_000)
    explained = {n: measure(lambda n=n: model.explain(formulas[:n]))[:2] for n in (10_000, 100_000)}

    forest = paper_forest(n_estimators=90, max_depth=90, n_jobs=-1)
    peer = 20 * measure(lambda: forest.fit(table["formula"], table["tc"]))[0]
    versus = f"the paper's forest, 20 × 90 trees: {peer:.0f} s | {peer / fit:.1f}×"
    print(f"| Fit and calibrate, {len(table):,} rows | {fit:.1f} s | {memory:.2f} GB | {versus} |")
    ours, peer = gradient_steps(model)
    versus = f"scikit-learn: {1000 * peer:.0f} ms | {peer / ours:.0f}×"
    print(f"| One kernel gradient, 128 rows | {1000 * ours:.1f} ms | | {versus} |")
    ours, peer = tree_growing(model)
    print(f"| 64 extra trees | {ours:.2f} s | | scikit-learn: {peer:.2f} s | {peer / ours:.1f}× |")
    for n, (seconds, memory) in explained.items():
        print(f"| `explain`, {n:,} formulas | {seconds:.1f} s | {memory:.2f} GB | | |")
    command = [shutil.which("curie"), "predict", "Nd2Fe14B"]
    seconds = min(
        measure(lambda: subprocess.run(command, check=True, capture_output=True))[0]
        for _ in range(3)  # the first run may have to fill the cache
    )
    print(f"| `curie predict Nd2Fe14B`, model cached | {seconds:.1f} s | | | |")


if __name__ == "__main__":
    main()
