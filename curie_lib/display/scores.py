"""A user's table beside its predictions: as rows, as a sentence and as a plot."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from curie_lib.display.plots import parity_plot
from curie_lib.display.style import COLORS, TC
from curie_lib.prediction.model.status import SUREST
from curie_lib.prediction.own_data import summarise_scores

_UNITS = {"K": ("K", 0.0), "C": ("°C", 273.15)}  # each with its symbol, and its zero in K
_TEMPERATURES = {
    "your_tc": "your Tc",
    "tc": "predicted Tc",
    "tc_low": "90% from",
    "tc_high": "90% to",
    "measured": "listed Tc",
}
_ORDER = [
    *["input", "formula", "your_tc", "tc", "tc_low", "tc_high", "error", "group", "p_ferro"],
    *["status", "measured", "source", "note", "not_scored", "nearest"],
]


def labelled_rows(rows: pd.DataFrame, unit: str = "K") -> pd.DataFrame:
    """Our columns of `explain`, `predict_table` or `score_table`, rounded and named for a reader.

    Temperatures are in `unit`, "K" or "C", and their headings say so.
    """
    symbol, zero = _UNITS[unit]
    shown = rows.filter(_ORDER).assign(p_ferro=100 * rows["p_ferro"].clip(upper=SUREST))
    if "your_tc" in shown:  # 0 K stands for "no ferromagnet", which is no temperature
        shown["your_tc"] = shown["your_tc"].where(shown["your_tc"] > 0)
    for name in shown.select_dtypes("number"):
        shown[name] = (shown[name] - zero * (name in _TEMPERATURES)).round().astype("Int64")
    names = {name: f"{label} ({symbol})" for name, label in _TEMPERATURES.items()}
    names |= {"formula": "read as", "error": "error (K)", "p_ferro": "chance of order (%)"}
    return shown.rename(columns=names | {"not_scored": "not scored"})


def score_sentences(rows: pd.DataFrame) -> str:
    """Sum up the result of `score_table`, for new and for known compounds apart."""
    parts = []
    for group, n, mae, _, bias, coverage, _ in summarise_scores(rows).itertuples():
        parts.append(
            f"On {n:,} {group} compound{'s' * (n > 1)} the mean absolute error is {mae:.0f} K and "
            f"the mean error {bias:+.0f} K, and the intervals hold {coverage:.0%} of your values."
            if n
            else f"No {group} compound was scored."
        )
    left_out = int(rows["error"].isna().sum())
    return " ".join(parts) + f" Rows not scored: {left_out:,}." * bool(left_out)


def score_plot(rows: pd.DataFrame, unit: str = "K", *, ax: Axes | None = None) -> Axes:
    """The result of `score_table`: predictions, with their intervals, against the user's values."""
    ax = ax or plt.gca()
    symbol, zero = _UNITS[unit]
    scored = rows.dropna(subset="error")
    for group, marker, color in [("known", "s", COLORS["orange"]), ("new", "o", COLORS["blue"])]:
        part = scored.loc[scored["group"] == group, ["your_tc", "tc", "tc_low", "tc_high"]] - zero
        if part.empty:
            continue
        if len(scored) <= 300:
            ax.vlines(part["your_tc"], part["tc_low"], part["tc_high"], color=color, lw=0.7)
        look = {"marker": marker, "facecolors": "none", "edgecolors": color, "linewidths": 1.2}
        parity_plot(part["your_tc"], part["tc"], ax=ax, label=f"{group} ({len(part):,})", **look)
    if len(scored):
        worst = scored.iloc[scored["error"].abs().argmax()]
        place = (worst["your_tc"] - zero, worst["tc"] - zero)
        ax.annotate(worst["formula"], place, (5, -3), textcoords="offset points", fontsize=8)
        ax.legend(loc="upper left")
    ax.set(xlabel=f"Your {TC} ({symbol})", ylabel=f"Predicted {TC} ({symbol})")
    return ax
