"""Figures for kernel ridge regression, the subset search and the relevance tests."""

import re
from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import FuncNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from curie_lib.display.plots import letter_panels, parity_plot
from curie_lib.display.style import CMAP, COLORS, METAL_COLORS, METAL_MARKERS
from curie_lib.selection.descriptors import LABELS
from curie_lib.selection.kernel_ridge import GAMMAS, LAMBDAS, Score
from curie_lib.selection.relevance import THRESHOLD

R2 = "$R^2$"
_CURVE_COLORS = [COLORS[name] for name in ("black", "red", "blue", "green", "orange", "purple")]
_CURVE_MARKERS = "osD^vP"
# A scale that is logarithmic in 1 - R², and so spreads out the good models: there and back.
_STRETCH = (lambda r2: -np.log(1 - np.minimum(r2, 1 - 1e-9)), lambda x: 1 - np.exp(-x))
_R2_TICKS = [0, 0.5, 0.8, 0.9, 0.95, 0.98]


def in_symbols(text: str) -> str:
    """Set the names of descriptors in a text as mathematical symbols.

    Examples
    --------
    >>> in_symbols("any without Z_R, C_T")
    'any without $Z_R$, $C_T$'
    """
    return re.sub(r"\w+", lambda word: LABELS.get(word[0], word[0]), text)


def grid_plot(score: Score, *, ax: Axes) -> Axes:
    """Cross-validated R² on the default grid of γ and λ, with the best point outlined.

    The colours are logarithmic in 1 - R², so that good points differ as well as bad ones.
    """
    sns.heatmap(
        score.grid,
        ax=ax,
        annot=True,
        fmt=".3f",
        cmap=CMAP,
        norm=FuncNorm(_STRETCH, vmin=score.grid.min(), vmax=score.r2),
        xticklabels=[f"$10^{{{np.log10(lam):g}}}$" for lam in LAMBDAS],
        yticklabels=[f"{gamma:g}" for gamma in GAMMAS],
        cbar_kws={"label": f"Cross-validated {R2}", "ticks": _R2_TICKS, "format": "{x:g}"},
    )
    for text in ax.texts:
        text.set_text(text.get_text().replace("-", "−"))
    x, y = LAMBDAS.index(score.lam), GAMMAS.index(score.gamma)
    outline = [x, x + 1, x + 1, x, x], [y, y, y + 1, y + 1, y]
    ax.plot(*outline, color=COLORS["red"], lw=2, clip_on=False)
    ax.invert_yaxis()
    ax.tick_params(rotation=0)
    ax.set(xlabel=r"Penalty $\lambda$", ylabel=r"$\gamma = 1/(2\sigma^2)$")
    return ax


def metal_parity_plot(table: pd.DataFrame, predictions: np.ndarray, *, ax: Axes) -> Axes:
    """Predicted against measured Tc (K) for the compounds of ``table``, by transition metal.

    ``predictions`` is one value per compound, or one such row per repeat. Points are the means,
    and bars one standard deviation between repeats.
    """
    repeats = np.atleast_2d(predictions)
    mean, spread = repeats.mean(axis=0), repeats.std(axis=0)
    ax.errorbar(table["tc"], mean, spread, fmt="none", ecolor=COLORS["grey"], lw=0.9, zorder=0.5)
    for metal, color in METAL_COLORS.items():
        rows = (table["T"] == metal).to_numpy()
        style = {"color": color, "marker": METAL_MARKERS[metal], "label": metal}
        parity_plot(table["tc"][rows], mean[rows], ax=ax, **style)
    ax.legend(loc="upper left", handletextpad=0.1)
    return ax


def parity_row(table: pd.DataFrame, panels: Mapping[str, np.ndarray]) -> Figure:
    """A `metal_parity_plot` for each title and its predictions, on one scale, with their MAE."""
    fig = plt.figure(figsize=(2.2 * len(panels) + 0.6, 3))
    axes = fig.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for ax, (title, predictions) in zip(axes, panels.items(), strict=True):
        mae = np.abs(predictions - table["tc"].to_numpy()).mean()
        metal_parity_plot(table, predictions, ax=ax).set_title(f"{title}\nMAE {mae:.0f} K")
        ax.label_outer()
        ax.legend(loc="upper left", handletextpad=0.1).set_visible(ax is axes[0])
    limits = np.array([ax.dataLim.get_points() for ax in axes])
    top = limits.max() + 50
    axes[0].set(xlim=(-40, top), ylim=(min(limits.min(), 0) - 40, top))
    letter_panels(axes)
    return fig


def size_plot(curves: Mapping[str, pd.Series], *, ax: Axes, ylabel: str = f"Best {R2}") -> Axes:
    """Up to six labelled curves, each a Series indexed by the number of descriptors."""
    for k, (label, curve) in enumerate(curves.items()):
        style: dict = {"color": _CURVE_COLORS[k], "marker": _CURVE_MARKERS[k], "lw": 1}
        style |= {"mfc": "none", "ms": 5} if k else {"zorder": 3, "ms": 3.2}
        ax.plot(curve.sort_index(), label=label, **style)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 4, 10]))
    ax.set(xlabel="Number of descriptors", ylabel=ylabel)
    ax.legend()
    return ax


def change_plot(change: pd.Series, error: pd.Series, *, ax: Axes, xlabel: str) -> Axes:
    """Differences in R², by descriptor, with bars of `THRESHOLD` standard errors."""
    places = np.arange(len(change))
    clear = (change > THRESHOLD * error).to_numpy()
    for rows, color, marker, label in (
        (clear, COLORS["blue"], "o", "Clear of zero"),
        (~clear, COLORS["grey"], "x", "Not clear of zero"),
    ):
        style: dict = {"color": color, "fmt": marker, "ms": 4, "lw": 1, "label": label}
        ax.errorbar(change[rows], places[rows], xerr=THRESHOLD * error[rows], **style)
    ax.axvline(0, color=COLORS["black"], lw=0.6)
    ax.set_yticks(places, [LABELS[name] for name in change.index])
    ax.set(xlabel=xlabel, ylim=(len(change) - 0.4, -0.6))
    return ax


def add_one_in_plot(rows: pd.DataFrame, *, ax: Axes) -> Axes:
    """One group of `table_2`: our R² beside the published one, in both variants.

    `rows` also needs the standard ``error`` of each ``r2``. The axis is logarithmic in 1 - R².
    """
    rows = rows.reset_index()
    added = list(rows["added"].unique())
    for variant, color, shift in (("unrestricted", "blue", -0.16), ("physical", "red", 0.16)):
        part = rows[rows["variant"] == variant]
        places = part["added"].map(added.index) + shift
        style: dict = {"color": COLORS[color], "lw": 0.9, "label": f"Here, {variant}"}
        ax.errorbar(part["r2"], places, xerr=part["error"], fmt="o", **style)
        style |= {"mfc": "none", "label": f"Published, {variant}"}
        ax.plot(part["published"], places, "s", **style)
    ax.set_yticks(range(len(added)), map(in_symbols, added))
    ax.set_xscale("function", functions=_STRETCH)
    ax.set_xticks(_R2_TICKS, map(str, _R2_TICKS))
    ax.grid(axis="x", lw=0.4)
    ax.set(xlabel=f"{R2} (logarithmic in 1 − {R2})")
    ax.set(xlim=(-0.2, 0.99), ylim=(len(added) - 0.5, -0.5))
    return ax


def stability_plot(samples: pd.DataFrame, *, ax: Axes) -> Axes:
    """The drop in prediction ability in each sample of `resampled_relevance`, by size limit."""
    offset = 0.5 * (samples["sample"] / max(samples["sample"].max(), 1) - 0.5)
    places, sizes = pd.factorize(samples["max_size"])
    for strong, color, marker, label in (
        (True, COLORS["blue"], "o", "Strong"),
        (False, COLORS["grey"], "x", "Not strong"),
    ):
        rows = samples["strong"] == strong
        ax.plot((places + offset)[rows], samples["drop"][rows], marker, color=color, label=label)
    ax.axhline(0, color=COLORS["black"], lw=0.6, zorder=0)
    ax.set_xticks(range(len(sizes)), [f"At most {size}" for size in sizes])
    ax.set(xlabel="Number of descriptors", ylabel="Drop in prediction ability")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
