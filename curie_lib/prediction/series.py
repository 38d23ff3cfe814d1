"""Tc along a series such as La1-xSrxMnO3: where it meets a target, and what to measure next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from curie_lib.inputs.compositions import fraction_matrix, is_among, made_of
from curie_lib.inputs.formulas.series import FormulaSeries
from curie_lib.inputs.reports import YOURS
from curie_lib.prediction.model.predictor import Predictor

MAX_POINTS = 2_001
ON_THE_LINE = 5e-4  # in atomic fraction, which allows for a formula with rounded amounts


class Series(NamedTuple):
    """What `predict_series` returns; temperatures are in K.

    Attributes
    ----------
    formula, variable : str
        The series in plain text, and the letter that it uses for x.
    curve : pandas.DataFrame
        ``x``, then the columns of `CurieRegressor.explain`.
    listed : pandas.DataFrame
        ``x``, then the columns of `listed_compounds`, for the compounds on the line.
    ordered : list of (low, high)
        The stretches of x in which ferro- or ferrimagnetic order is more likely than not.
    crossings : pandas.DataFrame
        Each ``x`` at which the curve meets the target, with the ``formula``, ``status`` and
        ``p_ferro`` there. From ``x_low`` to ``x_high`` the interval holds the target. A stretch in
        which only the interval reaches it has a row too, with no ``x``.
    next_x : float or None
        The sample to make next; None if no sample in the range promises to help.
    target : float or None
    level : float
    """

    formula: str
    variable: str
    curve: pd.DataFrame
    listed: pd.DataFrame
    ordered: list[tuple[float, float]]
    crossings: pd.DataFrame
    next_x: float | None
    target: float | None
    level: float


def predict_series(
    model: Predictor,
    formula: str,
    x: tuple[float, float],
    *,
    target: float | None = None,
    step: float | None = None,
    level: float = 0.9,
) -> Series:
    """Predict Tc along a series, as ``curie series`` does.

    Parameters
    ----------
    model : CurieRegressor
    formula : str
        With x in its amounts, as in ``La1-xSrxMnO3``, ``(Fe1-xCox)2B`` or ``Fe-x wt.% Si``.
    x : (low, high)
    target : float, optional
        The Tc (K) that you want.
    step : float, optional
        Between two values of x. By default a round number that gives 40 to 100 steps.
    level : float
        The probability that an interval holds the measured value.
    """
    check_target(target)
    series = FormulaSeries(formula)
    formulas = members(series, x, step)
    curve = model.explain(formulas, level=level)
    curve.insert(0, "x", formulas.index)
    listed = _on_the_line(model, formulas)
    crossings = _crossings(series, curve, target)
    found = _ordered(curve), crossings, _next_sample(curve, listed, crossings, target)
    return Series(series.name, series.variable, curve, listed, *found, target, level)


def check_target(target: float | None) -> None:
    """Refuse a target that is no temperature."""
    if target is not None and not 0 < target < np.inf:
        raise ValueError(f"The target is {target:g}; give a temperature in kelvin, above 0.")


def members(series: FormulaSeries, x: tuple[float, float], step: float | None = None) -> pd.Series:
    """The formulas of a series at even steps, indexed by x. Both ends are among them."""
    low, high = x
    if not (np.isfinite(x).all() and high - low >= 1e-6):
        raise ValueError(f"x runs from {low:g} to {high:g}; give two numbers, the lower one first.")
    if series(low) == series(high):  # which also refuses a negative amount at the end that has it
        raise ValueError(f"The formula is the same for x = {low:g} and x = {high:g}.")
    if step is None:
        round_steps = 10 ** np.floor(np.log10((high - low) / 100)) * np.array([1, 2, 5, 10])
        step = float(round_steps[(high - low) / round_steps < 100.001][0])
    if not (high - low) / (MAX_POINTS - 1) * (1 - 1e-9) <= step < np.inf:
        raise ValueError(f"The step is {step:g}; give one that makes 2 to {MAX_POINTS:,} points.")
    values = np.unique(np.append(np.arange(low, high, step), high).round(10))
    return pd.Series(map(series, values), index=values)


def listed_compounds(model: Predictor, elements: Sequence[str]) -> pd.DataFrame:
    """All that `model` was told of the compounds that are made of `elements` alone.

    Returns
    -------
    pandas.DataFrame
        ``formula``, ``tc`` (K) and its ``source``. A substance that is no ferromagnet has no
        ``tc``, but a ``kind`` such as "antiferromagnet". A user's sample replaces other reports.
    """
    magnets = model.magnets_.assign(kind="")
    known = pd.concat([magnets, model.labels_[1]])[["formula", "tc", "kind", "source"]]
    known = known[made_of(known["formula"], elements)]
    yours = (known["source"] == YOURS).to_numpy()
    return known[yours | ~is_among(known["formula"], known["formula"][yours])].reset_index(
        drop=True
    )


def _on_the_line(model: Predictor, formulas: pd.Series) -> pd.DataFrame:
    """The listed compounds on the line that joins `formulas`, each with its x."""
    line = fraction_matrix(formulas)
    listed = listed_compounds(model, list(line))
    starts, steps = line.to_numpy()[:-1], np.diff(line, axis=0)
    lengths = np.linalg.norm(steps, axis=1).clip(1e-12)
    tolerance = min(ON_THE_LINE, lengths.sum() / 100)
    places = []
    for point in fraction_matrix(listed["formula"], list(line)).to_numpy():
        # Drop a perpendicular on each step of the line, and keep the shortest.
        along = (((point - starts) * steps).sum(axis=1) / lengths**2).clip(0, 1)
        gaps = np.linalg.norm(starts + along[:, None] * steps - point, axis=1)
        i = gaps.argmin()
        places.append(i + along[i] if gaps[i] <= tolerance else np.nan)
    listed.insert(0, "x", np.interp(places, np.arange(len(line)), formulas.index).round(8))
    return listed.dropna(subset="x").sort_values("x", kind="stable", ignore_index=True)


def _zeros(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Where the straight lines between the points (x, y) meet 0. A NaN breaks the line."""
    i = np.flatnonzero(y[:-1] * y[1:] < 0)
    return np.union1d(x[y == 0], x[i] + (x[i + 1] - x[i]) * y[i] / (y[i] - y[i + 1]))


def _ordered(curve: pd.DataFrame) -> list[tuple[float, float]]:
    """The first and last x of each run of probable ferromagnets."""
    orders = (curve["p_ferro"] >= 0.5) & curve["tc"].notna()
    runs = curve["x"][orders].groupby((~orders).cumsum())
    return list(zip(runs.min(), runs.max(), strict=True))


def _crossings(series: FormulaSeries, curve: pd.DataFrame, target: float | None) -> pd.DataFrame:
    columns = ["x", "x_low", "x_high", "formula", "status", "p_ferro"]
    if target is None:
        return pd.DataFrame(columns=columns)
    x = curve["x"].to_numpy()
    tc, low, high = (curve[name].to_numpy() - target for name in ("tc", "tc_low", "tc_high"))
    # The target enters or leaves the band only at the band's edges, or where the band ends.
    padded = np.pad(np.isnan(tc), 1, constant_values=True)
    edges = np.unique([*_zeros(x, low), *_zeros(x, high), *x[padded[:-2] | padded[2:]]])
    middles = (edges[:-1] + edges[1:]) / 2
    inside = np.interp(middles, x, low) * np.interp(middles, x, high) <= 0
    digits = 3 - int(np.ceil(np.log10(np.ptp(x) / 2.5)))  # about a thousandth of the range
    rows, met = [], _zeros(x, tc)
    for start, end in zip(edges[:-1][inside], edges[1:][inside], strict=True):
        for at in met[(start <= met) & (met <= end)].round(digits).tolist() or [np.nan]:
            near = curve.iloc[abs(x - ((start + end) / 2 if np.isnan(at) else at)).argmin()]
            formula = "" if np.isnan(at) else series(np.clip(at, x[0], x[-1]))
            bounds = round(start, digits), round(end, digits)
            rows.append((at, *bounds, formula, near["status"], near["p_ferro"]))
    return pd.DataFrame(rows, columns=columns)


def _next_sample(
    curve: pd.DataFrame, listed: pd.DataFrame, crossings: pd.DataFrame, target: float | None
) -> float | None:
    """The x, not yet listed, at which a measurement settles most.

    That is the one nearest to the least certain crossing. If there is none, it is where the
    interval reaches furthest to both sides of the target or, with no target, where it is widest.
    Crossings and samples count by their chance of being a ferromagnet.
    """
    x = curve[["x"]].to_numpy()
    new = curve[(abs(x - listed["x"].to_numpy()) > (x[1] - x[0]) / 100).all(axis=1)]
    if len(met := crossings.dropna()) and len(new):
        at = met["x"][((met["x_high"] - met["x_low"]) * met["p_ferro"]).idxmax()]
        return float(new["x"][(new["x"] - at).abs().idxmin()])
    low, high = new["tc_low"], new["tc_high"]
    doubt = high - low if target is None else np.minimum(high - target, target - low)
    worth = doubt * new["p_ferro"]
    return float(new["x"][worth.idxmax()]) if worth.max() > 0 else None
