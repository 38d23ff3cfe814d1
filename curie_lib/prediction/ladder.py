"""Ever harder tests on the reference collection, from gaps in known series to another's data."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.model_selection import GroupKFold

from curie_lib.inputs.compositions import chemical_system, fraction_matrix, share_matrix
from curie_lib.inputs.datasets import is_new, merge_reports
from curie_lib.inputs.elements import SYMBOLS
from curie_lib.inputs.formulas import parse_formula
from curie_lib.inputs.own_tables import COMPILED
from curie_lib.inputs.reports import TEXT_MINED
from curie_lib.prediction.evaluation import Split
from curie_lib.prediction.model.features import RARE_EARTHS, Encoder
from curie_lib.prediction.model.intervals import SCATTER
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.model.regressor import CurieRegressor
from curie_lib.prediction.model.trees import Trees
from curie_lib.prediction.reference import reference_collection, with_series_ends

_RARE_EARTHS = {symbol for symbol, flag in zip(SYMBOLS, RARE_EARTHS, strict=True) if flag}


class OurFeatures(TransformerMixin, BaseEstimator):
    """Turn formulas into the predictor's features, for any other scikit-learn model."""

    def fit(self, formulas: Iterable[str], tc: object = None) -> "OurFeatures":
        """Learn the scale of each feature."""
        self.encoder_ = Encoder.fit(share_matrix(formulas))
        return self

    def transform(self, formulas: Iterable[str]) -> np.ndarray:
        """Return a row of features for each formula."""
        return self.encoder_(share_matrix(formulas))


class ExtraTrees(RegressorMixin, BaseEstimator):
    """The predictor's trees alone: a faster ``ExtraTreesRegressor(max_features=0.3)``."""

    def __init__(self, n_trees: int = 100, *, random_state: int = 0) -> None:
        self.n_trees = n_trees
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: ArrayLike) -> "ExtraTrees":
        """Grow the trees on every core. `X` comes from `OurFeatures`."""
        y = np.asarray(y, float)
        self.trees_ = Trees.grow(X, y, n_trees=self.n_trees, seed=self.random_state, n_jobs=-1)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The mean of the trees' predictions."""
        return self.trees_.votes(X).mean(axis=1)


def systems(formulas: Iterable[str], *, one_rare_earth: bool = False) -> np.ndarray:
    """Each formula's chemical system, optionally with every rare earth and Y counted as R.

    Examples
    --------
    >>> systems(["Nd2Fe14B", "NdDyFe14B"], one_rare_earth=True).tolist()
    ['B-Fe-R', 'B-Fe-R']
    """
    rename = dict.fromkeys(_RARE_EARTHS if one_rare_earth else (), "R")
    return np.array(
        [chemical_system({rename.get(s, s) for s in parse_formula(f)}) for f in formulas]
    )


def is_curated(table: pd.DataFrame) -> pd.Series:
    """Whether each listed value is a measurement that a person has compiled."""
    return ~table["source"].str.startswith((COMPILED, TEXT_MINED))


def group_splits(table: pd.DataFrame, groups: np.ndarray, *, seed: int = 0) -> list[Split]:
    """Three folds that keep each group whole. Training rows are as the default model has them."""
    folds = GroupKFold(3, shuffle=True, random_state=seed).split(table, groups=groups)
    return [Split(with_series_ends(table.iloc[train]), table.iloc[test]) for train, test in folds]


def source_split(reports: pd.DataFrame, sources: Iterable[str], known: Iterable[str]) -> Split:
    """Train on a collection built without `sources`, and test on their compounds not `known`.

    The test values are their own medians, with none of their mistakes sorted out. The column
    ``new_to_all`` marks the compounds that no other source has either.
    """
    theirs = reports["source"].isin(list(sources))
    train = reference_collection(reports[~theirs].reset_index(drop=True))
    test = merge_reports(reports.loc[theirs & (reports["formula"] != ""), ["formula", "tc"]])
    test = test[is_new(test["formula"], known)]
    return Split(
        with_series_ends(train), test.assign(new_to_all=is_new(test["formula"], train["formula"]))
    )


def fit_as_default(train: pd.DataFrame, **options: Any) -> CurieRegressor:
    """Fit training rows with their ranges, sources and weights, as the default model is fitted.

    The `options` are ``unlabelled`` and the settings of `CurieRegressor`.
    """
    evidence = {name: train[name] for name in ("tc_min", "tc_max", "source", "weight")}
    unlabelled = options.pop("unlabelled", ())
    model = CurieRegressor(scatter=SCATTER, **options)
    return model.fit(train["formula"], train["tc"], **evidence, unlabelled=unlabelled)


def hide_labels(model: Predictor, hidden: Iterable[str], *, one_rare_earth: bool = False) -> None:
    """Keep whole chemical systems from a fitted model's kind of order and Néel points."""
    hidden = list(set(hidden))
    model.keep_labels(
        lambda formulas: ~np.isin(systems(formulas, one_rare_earth=one_rare_earth), hidden)
    )


def doping_series(table: pd.DataFrame, *, least: int) -> Iterator[pd.DataFrame]:
    """The chemical systems of three or more elements whose compounds all lie on one line.

    Each has at least `least` rows, ordered by their place ``x`` along that line.
    """
    for system, rows in table.groupby(systems(table["formula"])):
        if len(rows) >= least and system.count("-") >= 2:
            shares = fraction_matrix(rows["formula"]).to_numpy()
            places, lengths, _ = np.linalg.svd(shares - shares.mean(axis=0), full_matrices=False)
            if lengths[1] < 0.02 * lengths[0]:
                yield rows.assign(x=places[:, 0]).sort_values("x")
