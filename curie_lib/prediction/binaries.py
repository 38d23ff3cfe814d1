"""Predictions and measurements along the line between two elements."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from curie_lib.inputs.compositions import format_formula, fraction_matrix, made_of

PAPER_BINARIES = (
    ("Co", "Fe"),
    ("Fe", "Ni"),
    ("Fe", "O"),
    ("Mn", "Ni"),
    ("Ni", "Sm"),
    ("Ni", "Tb"),
    ("Se", "U"),
    ("Ga", "U"),
)
"""The eight systems of Belot et al.: four hot ones, then four cold ones."""


def binary_sweep(model: BaseEstimator, pair: Sequence[str]) -> pd.DataFrame:
    """Predict a binary system at every whole at.% with a fitted regressor on formulas.

    Returns
    -------
    pandas.DataFrame
        101 rows of ``share`` (the second element's atomic fraction), ``formula`` and ``tc`` (K).
    """
    first, second = pair
    shares = np.arange(101) / 100
    formulas = [format_formula({first: 1 - share, second: share}) for share in shares]
    return pd.DataFrame({"share": shares, "formula": formulas, "tc": model.predict(formulas)})


def measured_in_system(table: pd.DataFrame, elements: Sequence[str]) -> pd.DataFrame:
    """The rows of `table` made of `elements` alone, with a column of fractions for each element.

    Examples
    --------
    >>> table = pd.DataFrame({"formula": ["FeNi3", "FeCo"], "tc": [870, 1250]})
    >>> measured_in_system(table, ["Fe", "Ni"])
      formula   tc    Fe    Ni
    0   FeNi3  870  0.25  0.75
    """
    rows = table[["formula", "tc"]].reset_index(drop=True)
    rows = rows[made_of(rows["formula"], elements)]
    return rows.join(fraction_matrix(rows["formula"], elements).set_axis(rows.index))


def drift_in_gaps(
    model: BaseEstimator, table: pd.DataFrame, pair: Sequence[str], *, gap: float = 0.03
) -> np.ndarray:
    """How far (K) a sweep leaves the straight lines between measurements, towards their mean.

    There is one value for each whole at.% that lies between two measurements of the system and at
    least `gap` from both. It is positive on the side of the mean Tc of `table`.
    """
    points = measured_in_system(table, pair).sort_values(pair[1])
    if len(points) < 2:
        return np.empty(0)
    sweep, measured_at = binary_sweep(model, pair), points[pair[1]].to_numpy()
    share = sweep["share"].to_numpy()
    line = np.interp(share, measured_at, points["tc"], left=np.nan, right=np.nan)
    in_gap = np.isfinite(line) & (abs(share[:, None] - measured_at).min(axis=1) > gap - 1e-9)
    return ((sweep["tc"].to_numpy() - line) * np.sign(table["tc"].mean() - line))[in_gap]
