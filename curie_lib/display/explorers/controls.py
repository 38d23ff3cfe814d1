"""Fields and menus that several explorers have."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from curie_lib.display.explorers.frame import wrapping

WHOLE_LABEL: dict[str, Any] = {"style": {"description_width": "initial"}}
UNSET = ""  # the value of a choice such as "automatic"; with None, ipywidgets blanks the menu


def text_field(label: str, value: str = "", *, width: int = 320, hint: str = "") -> ipywidgets.Text:
    """A field that answers on Enter, or when it is left. `width` is in pixels, with the label."""
    layout = {"width": f"{width}px", "max_width": "98%"}
    look = {"placeholder": hint, "layout": layout, "continuous_update": False, **WHOLE_LABEL}
    return ipywidgets.Text(value, description=label, **look)


def number_field(label: str, value: float | None = None) -> ipywidgets.Text:
    """A field for `number` to read. The browser's own would turn a decimal comma into 0."""
    return text_field(label, "" if value is None else f"{value:g}", width=105 + 7 * len(label))


def menu(label: str, options: Any) -> ipywidgets.Dropdown:
    """A menu that is as wide as its label and options."""
    layout = {"width": "auto", "max_width": "98%"}
    return ipywidgets.Dropdown(options=options, description=label, layout=layout, **WHOLE_LABEL)


def choice(control: ipywidgets.ValueWidget) -> Any:
    """A menu's value, with None for `UNSET`."""
    return None if control.value == UNSET else control.value


def tick_box(label: str) -> ipywidgets.Checkbox:
    """A box that is not ticked at first."""
    layout = {"width": "auto", "margin": "2px 8px"}
    return ipywidgets.Checkbox(description=label, indent=False, layout=layout)


def folded(controls: Sequence[ipywidgets.Widget]) -> ipywidgets.Accordion:
    """Controls that are seldom needed, folded away under "More choices"."""
    size = {"flex": "1 1 100%", "min_width": "0"}
    return ipywidgets.Accordion([wrapping(controls)], titles=["More choices"], layout=size)


def button(label: str, act: Callable[[], object], style: str = "") -> ipywidgets.Button:
    """A button that calls `act`."""
    made = ipywidgets.Button(description=label, button_style=style, layout={"width": "auto"})
    made.on_click(lambda _: act())
    return made


def number(field: ipywidgets.Text) -> float:
    """The number in a field, with a decimal point or comma."""
    text = field.value.strip().replace("−", "-")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"'{field.description}' needs a number, not {field.value!r}.")
    whole, comma, decimals = text.partition(",")
    if comma and len(decimals) == 3 and whole.strip("-0"):
        raise ValueError(
            f"In '{field.description}', write {whole}{decimals} or {whole}.{decimals}: "
            f"{text} could mean either."
        )
    return value


def optional_number(field: ipywidgets.Text) -> float | None:
    """The number in a field, or None if it is empty."""
    return number(field) if field.value.strip() else None


def percentage(field: ipywidgets.Text) -> float:
    """The percentage in a field, as a fraction of 1."""
    if not 0 <= (value := number(field)) <= 100:
        raise ValueError(f"'{field.description}' needs a number from 0 to 100.")
    return value / 100


def element_menus(elements: Sequence[str], start: Sequence[str]) -> list[ipywidgets.Dropdown]:
    """Three menus, of which the last may be left at "none". They open at `start`, if they can."""
    symbols = sorted(elements)
    menus = [menu("First", symbols), menu("Second", symbols), menu("Third", ["none", *symbols])]
    for picker, symbol in zip(menus, start if {*start} <= {*symbols} else symbols, strict=False):
        picker.value = symbol
    return menus


def picked_system(menus: Sequence[ipywidgets.Dropdown]) -> list[str]:
    """The two or three elements that `element_menus` show."""
    system = [picker.value for picker in menus if picker.value != "none"]
    if len(set(system)) < len(system):
        raise ValueError("Pick different elements.")
    return system
