"""What a series shows, in sentences for the terminal, a notebook or an explorer."""

import pandas as pd

from curie_lib.inputs.formulas.series import FormulaSeries
from curie_lib.prediction.model.status import percent
from curie_lib.prediction.series import Series


def findings(series: Series) -> list[str]:
    """Where the ferromagnets lie, where the target is reached, and what to measure next."""
    lines = [_order(series), *_target(series)]
    if series.next_x is not None:
        why = "where the interval is wide" if series.target is None else "to pin the target down"
        member = FormulaSeries(series.formula)(series.next_x)
        lines.append(f"Measure next, {why}: {series.variable} = {series.next_x:g} ({member}).")
    return lines


def _order(series: Series) -> str:
    if not series.ordered:
        return "No member of this range is likely to be a ferro- or ferrimagnet."
    if series.ordered == [(series.curve["x"].min(), series.curve["x"].max())]:
        return "Ferro- or ferrimagnetic order is probable over the whole range."
    spans = ", ".join(f"{low:g}" + f" to {high:g}" * (high > low) for low, high in series.ordered)
    return f"Ferro- or ferrimagnetic order is probable only for {series.variable} = {spans}."


def _target(series: Series) -> list[str]:
    tc, name = series.curve["tc"], series.variable
    if series.target is None or tc.isna().all():
        return []
    interval, lines = f"the {100 * series.level:g}% interval", []
    for _, rows in series.crossings.dropna().groupby("x_low"):
        places = " and ".join(f"{name} = {row.x:g} ({row.formula})" for row in rows.itertuples())
        reached = f"{series.target:g} K is reached at {places}"
        lines.append(f"{reached}; {interval} holds it {_stretch(series, rows)}.")
    if lines:
        return lines
    missed = (
        f"The curve misses {series.target:g} K: it runs from {tc.min():.0f} to {tc.max():.0f} K"
    )
    near = " and ".join(_stretch(series, rows) for _, rows in series.crossings.groupby("x_low"))
    return [missed + f", but {interval} holds the target {near}" * bool(near) + "."]


def _stretch(series: Series, crossings: pd.DataFrame) -> str:
    """The stretch of x that some crossings share, with any reason to doubt it."""
    low, high, x = crossings["x_low"].min(), crossings["x_high"].max(), series.curve["x"]
    doubts = ["and perhaps beyond the range"] * bool(low <= x.min() or high >= x.max())
    if (crossings["status"] != "ok").any():
        doubts.append(f"unfamiliar, {percent(crossings['p_ferro'].min())} chance of order")
    stretch = f"from {series.variable} = {low:g} to {high:g}"
    return f"{stretch} ({'; '.join(doubts)})" if doubts else stretch
