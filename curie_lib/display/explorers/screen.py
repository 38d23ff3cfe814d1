"""The explorer that lists candidates to make."""

import re
from typing import Any

import ipywidgets

from curie_lib.display.explorers.answers import csv_download
from curie_lib.display.explorers.controls import (
    UNSET,
    choice,
    folded,
    menu,
    number,
    number_field,
    optional_number,
    percentage,
    text_field,
    tick_box,
)
from curie_lib.display.explorers.frame import Answer, Explorer, as_text, html_table
from curie_lib.display.explorers.shared import SharedModel, shared
from curie_lib.display.screen_views import candidate_table, legend
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.screen import Constraints, screen
from curie_lib.prediction.screen.constraints import USUAL_ORIGINS

_CANDIDATES = {
    "all that exist, and substitutions": USUAL_ORIGINS,
    "with a listed Tc": ("measured", "compiled"),
    "made, but with no listed Tc": ("made",),
    "substitutions": ("substitution",),
}


def screen_explorer(model: Predictor | SharedModel, *, data: str = "auto") -> Explorer:
    """Say what you want of a magnet, and see the list that `curie screen` gives.

    `data` is as in `screen`.
    """
    lab, form = shared(model), _Form()

    def answer() -> Answer:
        wishes = form.constraints()
        rows = screen(lab.model, data=data, **form.lengths(), **wishes)
        first, *remarks = map(as_text, legend(rows, Constraints(**wishes)))
        table = html_table(candidate_table(rows), "Candidates")
        table += f"<small>{'<br>'.join(remarks)}</small>"
        return Answer(first, table=table, downloads=[csv_download("the list", "screen", rows)])

    return Explorer("screen", form.rows, answer, follows=lab)


class _Form:
    """A control for each of the usual constraints."""

    def __init__(self) -> None:
        self.aim = menu("Tc", {"above": "above", "near": "target_tc"})
        self.kelvin = number_field("Temperature (K)")
        self.kelvin.placeholder = "automatic"
        self.price = number_field("Maximum price (USD/kg)")
        self.parent = text_field("Substitute in", width=260, hint="such as SmFe11Ti")
        self.elements = {
            "require": text_field("With", width=170, hint="such as Fe B"),
            "exclude": text_field("Without", width=190),
            "elements": text_field("Only", width=190),
        }
        self.flags = {
            "rare_earth_free": tick_box("No rare earths"),
            "cobalt_free": tick_box("No cobalt"),
            "new_only": tick_box("New compositions only"),
            "allow_unfamiliar": tick_box("Allow unfamiliar candidates"),
            "allow_radioactive": tick_box("Allow radioactive elements"),
        }
        self.main_element = text_field("Rich in", width=120)
        self.main_share = number_field("with at least (at.%)", 50)
        self.window = number_field("Near means within (K)", 25)
        self.origins = menu("Candidates", _CANDIDATES)
        self.top = menu("Rows", [20, 50, 100])
        self.per_family = menu("Rows per family", {"2": 2, "1": 1, "5": 5, "any": UNSET})
        self.chance = number_field("Minimum chance (%)")
        flags = list(self.flags.values())
        more = [self.main_element, self.main_share, self.window, self.origins, self.top]
        more += [self.per_family, self.chance, *flags[2:]]
        self.rows = [
            [self.aim, self.kelvin, self.price, self.parent],
            [*self.elements.values(), *flags[:2]],
            [folded(more)],
        ]

    def constraints(self) -> dict[str, Any]:
        """The keywords of `Constraints`."""
        wishes: dict[str, Any] = {name: box.value for name, box in self.flags.items()}
        for name, field in self.elements.items():
            if symbols := _symbols(field):
                wishes[name] = symbols
        if self.aim.value == "target_tc":
            wishes |= {"target_tc": number(self.kelvin), "window": number(self.window)}
        else:
            wishes["above"] = optional_number(self.kelvin)
        if parent := self.parent.value.strip():
            wishes["parent"] = parent
        else:
            wishes["origins"] = self.origins.value
        wishes["shares"] = {
            symbol: (percentage(self.main_share), 1) for symbol in _symbols(self.main_element)
        }
        return wishes | {"max_price": optional_number(self.price)}

    def lengths(self) -> dict[str, Any]:
        """The keywords of `screen` that say where the list ends."""
        least = percentage(self.chance) if self.chance.value.strip() else None
        return {"top": self.top.value, "per_family": choice(self.per_family), "min_chance": least}


def _symbols(field: ipywidgets.Text) -> list[str]:
    """The element symbols in a field, in any letter case and with any punctuation between them."""
    return [word.capitalize() for word in re.findall(r"\w+", field.value)]
