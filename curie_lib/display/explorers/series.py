"""The explorer that follows a doping series."""

from curie_lib.display.explorers.answers import csv_download, listed_table
from curie_lib.display.explorers.controls import (
    UNSET,
    choice,
    menu,
    number,
    number_field,
    optional_number,
    text_field,
)
from curie_lib.display.explorers.frame import Answer, Explorer, as_text
from curie_lib.display.explorers.shared import SharedModel, shared
from curie_lib.display.series_text import findings
from curie_lib.display.system_plots import series_figure
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.series import predict_series

_WANTED = {"automatic": UNSET, "ferro- or ferrimagnet": "ferro", "antiferromagnet": "antiferro"}


def series_explorer(
    model: Predictor | SharedModel,
    formula: str = "La1-xSrxMnO3",
    x: tuple[float, float] = (0.1, 0.4),
    target: float | None = 295,
) -> Explorer:
    """Type a series, a range of x and a target (K), and see what `curie series` finds.

    Parameters
    ----------
    model : CurieRegressor or SharedModel
        With a `SharedModel`, the curve follows its samples.
    formula, x, target
        The inputs to start with, as in `predict_series`.

    Returns
    -------
    ipywidgets.Widget
        Show it as the last expression of a notebook's cell.

    Examples
    --------
    >>> from curie_lib import default_model
    >>> model = default_model("starter", progress=False)
    >>> explorer = series_explorer(model, "Ni1-xCux", (0, 0.4), target=295)
    """
    lab = shared(model)
    field = text_field("Series", formula, width=280)
    low, high = number_field("x from", x[0]), number_field("x to", x[1])
    wanted = number_field("Target (K)", target)
    order = menu("Wanted order", _WANTED)

    def answer() -> Answer:
        span, kelvin = (number(low), number(high)), optional_number(wanted)
        series = predict_series(lab.model, field.value, span, target=kelvin, order=choice(order))
        text = "<br>".join(map(as_text, findings(series)))
        listed = series.listed.rename(columns={"x": series.variable})
        downloads = [
            csv_download("the curve", "series", series.curve.round(6)),
            csv_download("the listed compounds", "series_listed", listed),
        ]
        return Answer(text, series_figure(series), listed_table(listed), downloads)

    return Explorer("series", [[field, low, high, wanted, order]], answer, follows=lab)
