"""Interactive explorers for the notebooks. Leave one as a cell's last expression to show it."""

from collections.abc import Sequence

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import mean_absolute_error, r2_score

from curie_lib.display.selection_plots import metal_parity_plot
from curie_lib.display.series_text import findings
from curie_lib.display.system_plots import series_figure, ternary_figure
from curie_lib.display.table_explorer import table_explorer
from curie_lib.display.widgets import Answer, Explorer, as_text, html_table
from curie_lib.inputs.compositions import fraction_matrix, is_among, made_of
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.model.status import listed_value, percent
from curie_lib.prediction.series import listed_compounds, predict_series
from curie_lib.prediction.sweeps import grid_formulas, ternary_grid
from curie_lib.selection.descriptors import GROUPS, MEANINGS, PAPER_EIGHT
from curie_lib.selection.folds import make_folds
from curie_lib.selection.kernel_ridge import cv_predictions, scale_columns, score_subset

__all__ = [
    "composition_explorer",
    "descriptor_explorer",
    "formula_explorer",
    "kernel_explorer",
    "series_explorer",
    "table_explorer",
]

_HEADINGS = {"T": "The 3d metal, T", "R": "The rare earth, R", "S": "The structure"}


def _fit_answer(table: pd.DataFrame, predictions: np.ndarray, gamma: float, lam: float) -> Answer:
    """Cross-validated predictions, of shape (n_repeats, n_rows), as scores and a parity plot."""
    truth = np.broadcast_to(table["tc"], predictions.shape)
    r2, mae = r2_score(truth.T, predictions.T), mean_absolute_error(truth, predictions)
    figure = Figure(figsize=(4.2, 4), layout="constrained")
    metal_parity_plot(table, predictions, ax=figure.subplots())
    scores = f"<b>R² = {r2:.3f}</b>, MAE = {mae:.0f} K"
    point = f"σ = {(2 * gamma) ** -0.5:.3g}, λ = {lam:.2g}"
    return Answer(f"{scores} at {point} ({len(predictions)} × 10-fold cross-validation)", figure)


def descriptor_explorer(table: pd.DataFrame) -> Explorer:
    """Tick descriptors of the rare-earth `table` and see the best kernel ridge fit with them."""
    # A checkbox shows its description on hover, whatever its tooltip, so the meaning goes there.
    look = {"indent": False, "layout": {"width": "auto", "height": "22px"}}
    boxes = {
        name: ipywidgets.Checkbox(name in PAPER_EIGHT, description=f"{name}: {meaning}", **look)
        for name, meaning in MEANINGS.items()
    }
    y = table["tc"]
    folds = make_folds(None, table, y)

    def answer() -> Answer:
        ticked = [name for name, box in boxes.items() if box.value]
        if not ticked:
            raise ValueError("Tick at least one descriptor.")
        X = scale_columns(table[ticked])
        best = score_subset(X, y, cv=folds)
        predictions = cv_predictions(X, y, gamma=best.gamma, lam=best.lam, cv=folds)
        return _fit_answer(table, predictions, best.gamma, best.lam)

    def button(label: str, names: Sequence[str], value: bool) -> ipywidgets.Button:
        def tick(_: ipywidgets.Button) -> None:
            with explorer.at_once():
                for name in names:
                    boxes[name].value = value

        made = ipywidgets.Button(description=label, layout={"width": "auto"})
        made.on_click(tick)
        return made

    groups = []
    for group, names in GROUPS.items():
        heading = ipywidgets.HTML(f"<b>{_HEADINGS[group]}</b>", layout={"align_self": "center"})
        top = ipywidgets.HBox([heading, button("All", names, True), button("None", names, False)])
        column = [top, *(boxes[name] for name in names)]
        groups.append(ipywidgets.VBox(column, layout={"flex": "1 1 auto", "overflow": "hidden"}))
    everything = [button("Tick all", list(boxes), True), button("Clear all", list(boxes), False)]
    explorer = Explorer("descriptors", [groups, everything], answer)
    return explorer


def kernel_explorer(table: pd.DataFrame, subset: Sequence[str]) -> Explorer:
    """Move the kernel's width σ and the penalty λ for the descriptors `subset` of `table`."""
    look = {"step": 0.1, "continuous_update": False, "readout_format": ".2g"}
    sigma = ipywidgets.FloatLogSlider(1, min=-2, max=2, description="σ", **look)
    lam = ipywidgets.FloatLogSlider(0.001, min=-6, max=2, description="λ", **look)
    X, y = scale_columns(table[list(subset)]), table["tc"]
    folds = make_folds(None, X, y)

    def answer() -> Answer:
        gamma = 0.5 / sigma.value**2
        predictions = cv_predictions(X, y, gamma=gamma, lam=lam.value, cv=folds)
        return _fit_answer(table, predictions, gamma, lam.value)

    return Explorer("kernel", [[sigma, lam]], answer)


def composition_explorer(model: Predictor, table: pd.DataFrame | None = None) -> Explorer:
    """Pick two or three elements and see `model` across them, with the compounds that it lists.

    The magnets of `table`, which has ``formula`` and ``tc`` (K), are shown too.
    """
    look = {"layout": {"width": "170px"}}
    pickers = [
        ipywidgets.Dropdown(options=model.elements_, value="Fe", description="First", **look),
        ipywidgets.Dropdown(options=model.elements_, value="Co", description="Second", **look),
        ipywidgets.Dropdown(options=["none", *model.elements_], description="Third", **look),
    ]

    def answer() -> Answer:
        system = [picker.value for picker in pickers if picker.value != "none"]
        if len(set(system)) < len(system):
            raise ValueError("Pick different elements.")
        listed = _listed(model, table, system)
        if len(system) == 2:
            series = predict_series(model, "{}100-x{}x".format(*system), (0, 100))
            listed = listed.assign(x=100 * fraction_matrix(listed["formula"], system)[system[1]])
            rows, figure = series.curve, series_figure(series._replace(listed=listed, next_x=None))
            figure.axes[1].set_xlabel(f"{system[1]} (at.%)")
        else:
            shares = ternary_grid(0.05)
            rows = model.explain(grid_formulas(system, shares))
            figure = ternary_figure(system, shares, rows, listed)
        if rows["tc"].isna().all():
            raise ValueError(f"No Curie point is expected anywhere in {'–'.join(system)}.")
        best = rows.loc[rows["tc"].idxmax()]
        summary = (
            f"<b>{'–'.join(system)}</b>: hottest at {best['formula']}, {_estimate(best)}. "
            f"Listed magnets: {listed['tc'].count()}. Every value assumes that the phase exists "
            "and is ferro- or ferrimagnetic; gaps have no Curie point."
        )
        return Answer(summary, figure, _listed_table(listed.drop(columns="x", errors="ignore")))

    return Explorer("compositions", [pickers], answer)


def _listed(model: Predictor, table: pd.DataFrame | None, system: list[str]) -> pd.DataFrame:
    """The model's compounds in a system and the table's other magnets, fullest formulas first."""
    listed = listed_compounds(model, system)
    if table is not None:
        more = table[(table["tc"] > 0) & made_of(table["formula"], system)]
        more = more[~is_among(more["formula"], listed["formula"])]
        listed = pd.concat([listed, more.filter(list(listed))]).fillna({"kind": "", "source": ""})
    shares = fraction_matrix(listed["formula"], system).to_numpy()
    order = np.lexsort([*shares.T[::-1], -(shares > 0).sum(axis=1)])
    return listed.iloc[order].reset_index(drop=True)


def _listed_table(listed: pd.DataFrame) -> str:
    shown = listed.assign(kind=listed["kind"].replace("", "ferro- or ferrimagnet"))
    return html_table(shown, "Listed compounds")


def series_explorer(
    model: Predictor,
    formula: str = "La1-xSrxMnO3",
    x: tuple[float, float] = (0.1, 0.4),
    target: float | None = 295,
) -> Explorer:
    """Type a series, a range of x and a target Tc (K), and see what `curie series` finds."""
    look = {"continuous_update": False, "style": {"description_width": "initial"}}
    field = ipywidgets.Text(formula, description="Series", **look)
    numbers = [
        ipywidgets.Text(f"{value:g}" if value is not None else "", description=label, **look)
        for label, value in {"x from": x[0], "x to": x[1], "Target (K)": target}.items()
    ]
    for box in numbers:
        box.layout.width = "140px"

    def answer() -> Answer:
        low, high = map(_number, numbers[:2])
        wanted = _number(numbers[2]) if numbers[2].value.strip() else None
        series = predict_series(model, field.value, (low, high), target=wanted)
        text = "<br>".join(map(as_text, findings(series)))
        listed = series.listed.rename(columns={"x": series.variable})
        return Answer(text, series_figure(series), _listed_table(listed))

    return Explorer("series", [[field, *numbers]], answer)


def _number(box: ipywidgets.Text) -> float:
    try:
        return float(box.value.replace(",", "."))
    except ValueError:
        raise ValueError(f"'{box.description}' needs a number, not {box.value!r}.") from None


def _estimate(row: pd.Series) -> str:
    """One row of `CurieRegressor.explain` in words."""
    if pd.isna(row["tc"]):
        return f"no Curie point ({row['status']})"
    bounds = f"90% interval {row['tc_low']:.0f} to {row['tc_high']:.0f} K"
    order = f"{percent(row['p_ferro'])} chance of ferro- or ferrimagnetic order"
    return f"{row['tc']:.0f} K ({bounds}; {order}; {row['status']})"


def formula_explorer(model: Predictor) -> Explorer:
    """Type a formula and see what `model` makes of it."""
    field = ipywidgets.Text("Nd2Fe14B", description="Formula")

    def answer() -> Answer:
        row = model.explain([field.value]).iloc[0]
        if row["status"] == "unreadable":
            raise ValueError(row["note"])
        lines = [row["note"]]
        if pd.notna(row["measured"]):
            lines.append(f"Listed: {listed_value(row)}")
        if pd.notna(row["tc"]):
            lines.append(f"Nearest listed magnets: {row['nearest']}")
        heading = f"<b>{row['formula']}: {_estimate(row)}</b>"
        return Answer("<br>".join([heading, *map(as_text, lines)]))

    return Explorer("formula", [[field]], answer)
