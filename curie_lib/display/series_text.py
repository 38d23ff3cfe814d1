"""What a series shows, in sentences for the terminal, a notebook or an explorer."""

import pandas as pd

from curie_lib.inputs.formulas.series import FormulaSeries
from curie_lib.inputs.reports import YOURS
from curie_lib.prediction.model.status import percent
from curie_lib.prediction.next_sample import (
    BY_LISTED,
    BY_THE_MODEL,
    BY_YOURS,
    DOUBTFUL,
    ORDERS,
    Stretches,
    best_first,
    branch,
)
from curie_lib.prediction.series import Series

_SUPPORT = {
    BY_YOURS: "Your samples lie to both sides of it.",
    BY_LISTED: "Listed values lie to both sides of it.",
    BY_THE_MODEL: "No listed values bracket it, so it rests on the model alone.",
}
_ORDER_NAMES = {"ferro": "ferro- or ferrimagnetic", "antiferro": "antiferromagnetic"}


def findings(series: Series) -> list[str]:
    """Say where each order lies, where the target is reached, and what to measure next.

    Parameters
    ----------
    series : Series
        From `predict_series`.

    Returns
    -------
    list of str
        The sentences that ``curie series`` prints under its table.

    Examples
    --------
    >>> from curie_lib import default_model, predict_series
    >>> model = default_model("starter", progress=False)
    >>> series = predict_series(model, "Ni1-xCux", (0, 0.4), target=295)
    >>> any("295 K" in sentence for sentence in findings(series))
    True
    """
    return [_order(series), *_target(series), *_advice(series)]


def listed_value(row: pd.Series) -> str:
    """What is listed for a row of ``series.listed``: its temperature or kind, and its form."""
    if row["tc"] > 0:
        value = f"{row['tc']:g} K"
    elif row["t_neel"] > 0:
        value = f"Néel point {row['t_neel']:g} K"
    else:
        value = row["kind"]
    if row["doubted"]:
        return f"{value}, doubted"
    return f"{value}, for {row['form']}" if row["form"] else value


def _spans(series: Series, stretches: Stretches) -> str:
    if stretches == [(series.curve["x"].min(), series.curve["x"].max())]:
        return "over the whole range"
    spans = [f"{low:g} to {high:g}" if high > low else f"{low:g}" for low, high in stretches]
    return f"only for {series.variable} = {', '.join(spans)}"


def _order(series: Series) -> str:
    sentence = "No member of this range is likely to be a ferro- or ferrimagnet."
    if series.ordered:
        sentence = f"Ferro- or ferrimagnetic order is probable {_spans(series, series.ordered)}."
    if series.antiferro:
        spans = _spans(series, series.antiferro).removeprefix("only ")
        sentence += f" Antiferromagnetic order is probable {spans}."
    return sentence


def _goal(series: Series) -> str:
    kelvin = f"{series.target:g} K"
    return kelvin if series.order == "ferro" else f"a Néel point of {kelvin}"


def _target(series: Series) -> list[str]:
    rows = branch(series.curve, series.order)
    if series.target is None or rows["t"].isna().all():
        return []
    stretches = best_first(series.crossings).groupby("x_low", sort=False)
    if lines := [_reached(series, crossings) for _, crossings in stretches]:
        return lines
    t = rows["t"][rows["probable"]] if rows["probable"].any() else rows["t"]
    missed = f"The curve misses {_goal(series)}: it runs from {t.min():.0f} to {t.max():.0f} K"
    credible = series.crossings[series.crossings["support"] != DOUBTFUL]
    if near := " and ".join(_stretch(series, row) for _, row in credible.iterrows()):
        missed += f", but the {100 * series.level:g}% interval holds the target {near}"
    return [f"{missed}."]


def _reached(series: Series, crossings: pd.DataFrame) -> str:
    """The crossings that share a stretch, in words that suit the best of them, which is first."""
    best, goal = crossings.iloc[0], _goal(series)
    places = " and ".join(
        f"{series.variable} = {row.x:g} ({row.formula})"
        for row in crossings[crossings["support"] == best["support"]].sort_values("x").itertuples()
    )
    if best["support"] == DOUBTFUL:
        chance = best[ORDERS[series.order][1]]
        reason = f"the chance of {_ORDER_NAMES[series.order]} order there is {percent(chance)}"
        if chance >= 0.5:
            reason = f"no listed values bracket it, the model is unsure, and {reason}"
        return f"Doubtful: the curve meets {goal} at {places}, but {reason}."
    return (
        f"{goal[0].upper()}{goal[1:]} is reached at {places}; the {100 * series.level:g}% interval "
        f"holds it {_stretch(series, best)}. {_SUPPORT[best['support']]}"
    )


def _stretch(series: Series, crossing: pd.Series) -> str:
    low, high, x = crossing["x_low"], crossing["x_high"], series.curve["x"]
    stretch = f"from {series.variable} = {low:g} to {high:g}"
    if low <= x.min() or high >= x.max():
        return f"{stretch} (and perhaps beyond the range)"
    return stretch


def _advice(series: Series) -> list[str]:
    if series.next_x is None:
        if series.target is None:
            return []
        return [f"No sample in this range is likely to reach {_goal(series)}."]
    met = series.crossings.dropna(subset="x")
    if series.target is None:
        why = "where the interval is widest"
    elif met.empty or not (met["x_low"].le(series.next_x) & met["x_high"].ge(series.next_x)).any():
        why = "where the curve comes nearest, though it may miss the target"
    elif (met["support"] == DOUBTFUL).all():
        why = "as a long shot"
    else:
        why = "to pin the target down"
    member = FormulaSeries(series.formula)(series.next_x)
    hits = _already_met(series)
    lead = "If you want one more sample" if hits else f"Measure next, {why}"
    return [*hits, f"{lead}: {series.variable} = {series.next_x:g} ({member})."]


def _already_met(series: Series) -> list[str]:
    """Name a sample of the user's that lies within a kelvin or two of the target."""
    if series.target is None:
        return []
    name = ORDERS[series.order][0]
    yours = series.listed[series.listed["source"] == YOURS]
    hits = yours[(yours[name] - series.target).abs() <= 2]
    return [
        f"Your sample at {series.variable} = {x:g} has {t:g} K already."
        for x, t in zip(hits["x"], hits[name], strict=True)
    ]
