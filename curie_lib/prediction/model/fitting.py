"""Fit the parts of a bundle. Unlike answering, this needs scikit-learn."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy.sparse import vstack
from sklearn.model_selection import GroupKFold
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from curie_lib.inputs.compositions import chemical_system, is_among, share_matrix
from curie_lib.prediction.model.arguments import MAX_COMPOUNDS, check_memory, compositions
from curie_lib.prediction.model.background import order_labels
from curie_lib.prediction.model.blend import Blend, Estimate
from curie_lib.prediction.model.bundle import Background, Bundle, Order, neel_features
from curie_lib.prediction.model.doubt import doubt_rows
from curie_lib.prediction.model.features import Encoder
from curie_lib.prediction.model.intervals import UNCALIBRATED, Calibration
from curie_lib.prediction.model.kernel import Kernel
from curie_lib.prediction.model.learning import learn_kernel
from curie_lib.prediction.model.order import UNLABELLED, OrderModel
from curie_lib.prediction.model.samples import no_samples
from curie_lib.prediction.model.temperatures import Temperatures
from curie_lib.support.resources import duration

MATRIX_BYTES = 4e9  # more folds run side by side only while their matrices stay within this
N_FOLDS = 4
# We hold too few independent reports to measure the scatter of Néel points. With this share of that
# of Curie points, their intervals keep their promise on held-out compounds.
NEEL_SCATTER = 1 / 3
N_FOLD_TREES = 20

Folds = list[tuple[np.ndarray, np.ndarray]]
Runner = Callable[[list], list]


class Settings(NamedTuple):
    """How to fit; `CurieRegressor` describes each setting."""

    seed: int
    n_jobs: int | None = -1
    progress: bool = False
    calibrate: bool = True
    scatter: float = 0.0


def seed_from(random_state: Any) -> int:
    """The seed of a fit, for anything that scikit-learn takes as a ``random_state``."""
    return int(check_random_state(random_state).randint(2**30))


def fit_bundle(table: pd.DataFrame, background: Background, name: str, how: Settings) -> Bundle:
    """Fit the Curie temperatures of a `training_table`. `fit_order` adds the rest."""
    if not 2 <= len(table) <= MAX_COMPOUNDS:
        raise ValueError(
            f"The predictor needs from 2 to {MAX_COMPOUNDS:,} different compositions to learn "
            f"from; got {len(table):,}."
        )
    encoder, X = Encoder.fit_and_encode(share_matrix(table["formula"]))
    curie = fit_temperatures(table, X, "Curie", how)
    return Bundle(name, how.seed, encoder, curie, background, None, no_samples())


def fit_complete(table: pd.DataFrame, background: Background, name: str, how: Settings) -> Bundle:
    """`fit_bundle`, then `fit_order`."""
    bundle = fit_bundle(table, background, name, how)
    return bundle._replace(order=fit_order(bundle, n_jobs=how.n_jobs, progress=how.progress))


def fit_order(bundle: Bundle, *, n_jobs: int | None, progress: bool) -> Order:
    """Learn the kind of order and the Néel temperatures, in the way that `bundle` was fitted."""
    background, training = bundle.background, bundle.curie.table
    labels = order_labels(training, background)
    unlabelled = background.unlabelled["formula"]
    unlabelled = unlabelled[~is_among(unlabelled, [*training["formula"], *labels.table["formula"]])]
    shares = vstack([labels.shares, share_matrix(unlabelled)], format="csr")
    classes = np.append(labels.table["order"], np.full(len(unlabelled), UNLABELLED))
    with _steps("Learning the kind of order", 2, 1, progress) as run:
        ((encoder, X),) = run([partial(Encoder.fit_and_encode, shares)])
        fit = partial(OrderModel.fit, X, shares, classes, seed=bundle.seed, n_jobs=n_jobs)
        (classifier,) = run([fit])

    shares = share_matrix(background.neel_points["formula"])
    X = neel_features(encoder(shares), bundle.curie.blend.estimate(bundle.encoder(shares)).root_tc)
    calibration = bundle.curie.calibration
    calibrate, scatter = len(calibration.scores) > 1, NEEL_SCATTER * calibration.scatter
    how = Settings(bundle.seed, n_jobs, progress, calibrate, scatter)
    neel = fit_temperatures(background.neel_points, X, "Néel", how)
    return Order(encoder, classifier, labels, neel, share_matrix(background.forms["formula"]))


def fit_temperatures(table: pd.DataFrame, X: np.ndarray, kind: str, how: Settings) -> Temperatures:
    """Fit the general regressor to the column ``tc`` of a table, whose rows have the features `X`.

    Each inner fold learns a kernel, and its errors on the rows that it held out calibrate the
    intervals. The model itself is fitted to all rows, with the mean of those kernels.
    """
    root, weight = np.sqrt(table["tc"].to_numpy()), table["weight"].to_numpy()
    folds = inner_folds(compositions(table["formula"]), how.seed)
    workers, seconds = _resources(len(table), effective_n_jobs(how.n_jobs))

    def hold_out(k: int, kernel: Kernel) -> Estimate:
        train, test = folds[k]
        rows = X[train], root[train], weight[train]
        return Blend.fit(*rows, kernel, seed=how.seed + k, n_trees=N_FOLD_TREES).estimate(X[test])

    title = f"Fitting {len(table):,} {kind} temperatures"
    if seconds > 45:
        title += f" (about {duration(seconds)})"
    with _steps(title, len(folds) * (1 + how.calibrate) + 1, workers, how.progress) as run:
        kernels = run(kernel_jobs(X, root, weight, folds, how.seed))
        mean = Kernel.mean(kernels)
        jobs: list = [partial(Blend.fit, X, root, weight, mean, seed=how.seed, n_jobs=how.n_jobs)]
        if how.calibrate:
            jobs += [partial(hold_out, k, kernel) for k, kernel in enumerate(kernels)]
        blend, *held_out = run(jobs)

    calibration = UNCALIBRATED
    if held_out:
        tested = np.concatenate([test for _, test in folds])
        calibration = Calibration.fit(Estimate.join(held_out), root[tested], how.scatter)
    uncertainty = 2 * root * np.sqrt(blend.doubt.amplitude * blend.doubt.noise)
    table = table.assign(uncertainty=uncertainty, doubted=blend.doubt.doubted)
    return Temperatures(table, share_matrix(table["formula"]), blend, calibration)


def doubted_rows(table: pd.DataFrame, seed: int) -> np.ndarray:
    """Which rows of a `training_table` a fit would doubt, in a fraction of its time."""
    X = Encoder.fit_and_encode(share_matrix(table["formula"]))[1]
    root, weight = np.sqrt(table["tc"].to_numpy()), table["weight"].to_numpy()
    folds = inner_folds(compositions(table["formula"]), seed)
    with _steps("", len(folds), effective_n_jobs(-1), progress=False) as run:
        kernel = Kernel.mean(run(kernel_jobs(X, root, weight, folds, seed)))
    doubt = doubt_rows(kernel.among(X), root - root.mean(), kernel.row_noise(weight), weight)
    return doubt.doubted


def kernel_jobs(
    X: np.ndarray, root: np.ndarray, weight: np.ndarray, folds: Folds, seed: int
) -> list[Callable[[], Kernel]]:
    """For each fold, a function that learns a kernel from its training rows."""

    def learn(k: int) -> Kernel:
        rows = folds[k][0]
        return learn_kernel(X[rows], root[rows], weight[rows], seed=seed + k)

    return [partial(learn, k) for k in range(len(folds))]


@contextmanager
def _steps(title: str, total: int, workers: int, progress: bool) -> Iterator[Runner]:
    """Give a function that runs a list of jobs in threads, and counts them on one progress bar."""
    layout = "{l_bar}{bar}| {elapsed}"  # the steps are too unequal to tell the time left
    bar = tqdm(desc=title, total=total, bar_format=layout, disable=not progress)

    def counted(job: Callable[[], object]) -> object:
        result = job()
        bar.update()
        return result

    # With one BLAS thread, rounding does not depend on the number of cores.
    with bar, threadpool_limits(1, user_api="blas"):
        yield lambda jobs: Parallel(workers, require="sharedmem")(map(delayed(counted), jobs))


def _resources(n: int, cores: int) -> tuple[int, float]:
    """The threads that a fit of `n` compounds may use, and roughly its seconds; or a refusal."""
    whole = 4.0 * n**2  # the bytes of the kernel matrix; a fold's is (3/4)² of it
    room = min(MATRIX_BYTES - whole, check_memory(n) / 1.3)
    workers = int(np.clip(1 + room // (0.5625 * whole), 1, cores))
    return workers, (1e-3 * n + 1.6e-11 * n**3) / min(workers, 2)


def inner_folds(compositions: Sequence[Mapping[str, float]], seed: int) -> Folds:
    """Folds that keep every other chemical system whole and scatter the rest.

    The held-out errors then cover both uses: a new member of a known series, and a new system.
    """
    systems, _ = pd.factorize(np.array([chemical_system(c) for c in compositions]))
    groups = np.where(systems % 2, -systems, np.arange(len(systems)))
    splitter = GroupKFold(min(N_FOLDS, len(set(groups))), shuffle=True, random_state=seed)
    return list(splitter.split(groups, groups=groups))
