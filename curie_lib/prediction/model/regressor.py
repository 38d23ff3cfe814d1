"""Our predictor as a scikit-learn regressor on formulas, and how it is fitted."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GroupKFold
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from curie_lib.inputs.compositions import chemical_system
from curie_lib.inputs.resources import duration, free_memory
from curie_lib.prediction.model.arguments import (
    MAX_COMPOUNDS,
    Formulas,
    as_list,
    compositions,
    training_table,
)
from curie_lib.prediction.model.blend import Blend, Estimate
from curie_lib.prediction.model.correction import Correction
from curie_lib.prediction.model.features import Encoder
from curie_lib.prediction.model.intervals import UNCALIBRATED, Calibration
from curie_lib.prediction.model.kernel import Kernel
from curie_lib.prediction.model.learning import learn_kernel
from curie_lib.prediction.model.predictor import Predictor

MATRIX_BYTES = 4e9  # more folds run side by side only while their matrices stay within this
N_FOLDS = 4
N_FOLD_TREES = 24


class CurieRegressor(Predictor, RegressorMixin, BaseEstimator):
    """Predict the Curie temperature (K) of a ferro- or ferrimagnet from its formula.

    The prediction blends a Gaussian process and extra trees, fitted to √Tc on atomic fractions and
    physical features. `fit` learns the kernel and calibrates the intervals on inner folds of the
    training rows. `predict` gives bare numbers; `explain` also says whether they mean anything.

    Every method takes formulas as a list, array, Series or one-column table, or in their place
    ``{symbol: amount}`` mappings, which saves parsing.

    Parameters
    ----------
    random_state : int, RandomState or None
        The same integer gives the same model, whatever `n_jobs` and the order of the rows.
    n_jobs : int, optional
        Threads; -1 uses every core.
    progress : bool
        Show the progress of `fit`, and of a long prediction, on standard error.
    calibrate : bool
        False halves the time of `fit` where only `predict` is wanted, as in cross-validation. Every
        interval is then the whole range of temperatures.

    Attributes
    ----------
    training_ : pandas.DataFrame
        One row per composition: ``formula``, ``tc`` (the median), ``tc_min``, ``tc_max`` and
        ``source``.
    elements_ : list of str
        The elements of the training compounds.

    Examples
    --------
    >>> model = CurieRegressor().fit(["Fe", "Co", "Ni", "FeNi3"], [1043, 1388, 627, 870])
    >>> model.explain(["Ni", "CoNi", "NaCl", "Xx"])["status"].tolist()
    ['ok', 'unfamiliar', 'nonmagnetic', 'unreadable']
    """

    def __init__(
        self,
        *,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
        calibrate: bool = True,
    ) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.calibrate = calibrate

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.target_tags.positive_only = True
        return tags

    def _check_fitted(self) -> None:
        check_is_fitted(self, "blend_")

    def fit(
        self,
        formulas: Formulas | None = None,
        tc: ArrayLike | None = None,
        *,
        tc_min: ArrayLike | None = None,
        tc_max: ArrayLike | None = None,
        source: Iterable[str] | str | None = None,
        nonferromagnets: Iterable[str] = (),
        unlabelled: Iterable[str] = (),
        X: Formulas | None = None,
        y: ArrayLike | None = None,
    ) -> Self:
        """Learn from measurements. Reports of one composition are merged into their median.

        Parameters
        ----------
        formulas : iterable of str
            From 2 to 25,000 different compositions. Doubted ones are left out, with a warning.
        tc : array-like
            In kelvin. 0 marks a substance that is not ferro- or ferrimagnetic.
        tc_min, tc_max : array-like, optional
            The range of the credible reports behind each `tc`. Its interval will hold them.
        source : str or iterable of str, optional
            Where each `tc` is from, for `explain` to pass on.
        nonferromagnets, unlabelled : iterable of str
            For ``p_ferro`` alone to learn from, beside our own tables: substances that you know to
            be no ferromagnets, and compounds that exist and mostly are none.
        X, y
            scikit-learn's names for `formulas` and `tc`.
        """
        formulas, tc = X if formulas is None else formulas, y if tc is None else tc
        if formulas is None or tc is None:
            raise ValueError("fit needs the formulas and their Curie temperatures.")
        table = training_table(as_list(formulas), tc, tc_min, tc_max, source=source)
        workers, seconds = _resources(len(table), effective_n_jobs(self.n_jobs))
        self._forget("shares_", "labels_", "order_", "other_shares_", "_evidence")
        self.training_ = table
        self.nonferromagnets_, self.unlabelled_ = list(nonferromagnets), list(unlabelled)
        self.seed_ = seed = int(check_random_state(self.random_state).randint(2**30))
        self.encoder_ = Encoder.fit(self.shares_)
        features, root_tc = self.encoder_(self.shares_), np.sqrt(table["tc"].to_numpy())
        folds = inner_folds(compositions(table["formula"]), seed)

        def learn(k: int) -> Kernel:
            return learn_kernel(features[folds[k][0]], root_tc[folds[k][0]], seed=seed + k)

        def hold_out(k: int, kernel: Kernel) -> Estimate:
            train, test = folds[k]
            options: dict[str, Any] = {"seed": seed + k, "n_trees": N_FOLD_TREES}
            return Blend.fit(features[train], root_tc[train], kernel, **options).estimate(
                features[test]
            )

        length = f" (about {duration(seconds)})" if seconds > 45 else ""
        title = f"Fitting the predictor to {len(table):,} compounds{length}"
        steps = len(folds) * (1 + self.calibrate) + 1
        layout = "{l_bar}{bar}| {elapsed}"  # the steps are too unequal to tell the time left
        bar = tqdm(desc=title, total=steps, bar_format=layout, disable=not self.progress)

        def run(jobs: list) -> list:
            pool = Parallel(workers, require="sharedmem")
            return pool(delayed(lambda job: (job(), bar.update())[0])(job) for job in jobs)

        # With one BLAS thread, rounding does not depend on the number of cores.
        with bar, threadpool_limits(1, user_api="blas"):
            kernels = run([partial(learn, k) for k in range(len(folds))])
            whole = partial(
                Blend.fit, features, root_tc, Kernel.mean(kernels), seed=seed, n_jobs=self.n_jobs
            )
            inner = [partial(hold_out, *pair) for pair in enumerate(kernels) if self.calibrate]
            blend, *held_out = run([whole, *inner])
        tested = np.concatenate([test for _, test in folds])
        self.calibration_ = (
            Calibration.fit(Estimate.join(held_out), root_tc[tested]) if held_out else UNCALIBRATED
        )
        self.correction_, self.blend_ = Correction(np.empty(0, int), np.empty(0)), blend
        return self


def _resources(n: int, cores: int) -> tuple[int, float]:
    """The threads that a fit of `n` compounds may use, and roughly its seconds; or a refusal."""
    if not 2 <= n <= MAX_COMPOUNDS:
        raise ValueError(
            f"The predictor needs from 2 to {MAX_COMPOUNDS:,} different compositions to learn "
            f"from; got {n:,}."
        )
    whole, free = 4.0 * n**2, free_memory()  # a fold's matrix is (3/4)² of the whole one
    needed = 1.3 * whole + 1e4 * n
    if needed > free:
        raise ValueError(
            f"Fitting {n:,} compositions needs {needed / 1e9:.1f} GB of memory, and "
            f"{free / 1e9:.1f} GB are free. Close other programs, or train on fewer rows."
        )
    room = min(MATRIX_BYTES - whole, (free - needed) / 1.3)
    workers = int(np.clip(1 + room // (0.5625 * whole), 1, cores))
    return workers, (3e-3 * n + 3e-11 * n**3) / min(workers, 2)


def inner_folds(
    compositions: Sequence[Mapping[str, float]], seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds that keep every other chemical system whole and scatter the rest.

    The held-out errors then cover both uses: a new member of a known series, and a new system.
    """
    systems, _ = pd.factorize(np.array([chemical_system(c) for c in compositions]))
    groups = np.where(systems % 2, -systems, np.arange(len(systems)))
    splitter = GroupKFold(min(N_FOLDS, len(set(groups))), shuffle=True, random_state=seed)
    return list(splitter.split(groups, groups=groups))
