"""The upload button, and a control for each choice that a table's file may leave open."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import ipywidgets
import pandas as pd

from curie_lib.display.explorers.controls import UNSET, WHOLE_LABEL, choice, folded, menu
from curie_lib.display.explorers.files import File, Upload
from curie_lib.display.explorers.frame import wrapping
from curie_lib.inputs import tables
from curie_lib.inputs.measurements import read_measurements
from curie_lib.inputs.tables.compounds import read_compounds

MAX_ROWS = 20_000  # so that one visitor's table holds up nobody else for long
_ENCODINGS = ["utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "gb18030", "shift_jis", "euc_kr"]
_NEEL_ORDERS = {"antiferromagnets": "antiferro", "ferrimagnets": "ferri"}

#: The readers' options, each with the label of its menu and the choices that every file has.
_MENUS: dict[str, tuple[str, dict[str, Any]]] = {
    "sheet": ("Sheet", {}),
    "formula_column": ("Formula column", {}),
    "tc_column": ("Tc column", {}),
    "unit": ("Unit", {"K": "K", "°C": "C", "°F": "F"}),
    "basis": ("Percentages", {"atomic": "atomic", "by weight": "weight"}),
    "share_total": ("Shares add up to", {"100": 100, "1": 1}),
    "order_column": ("Order column", {}),
    "neel_order": ("Néel points are of", _NEEL_ORDERS),
    "sum_row": ("A row of sums is", {"data": "data", "a summary": "summary"}),
    "header_row": ("Header row", {"none": 0} | {str(row): row for row in range(1, 101)}),
    "separator": ("Separator", {"comma": ",", "semicolon": ";", "tab": "tab", "space": " "}),
    "decimal": ("Decimal mark", {"point": ".", "comma": ","}),
    "encoding": ("Encoding", {name: name for name in _ENCODINGS}),
}
_IN_SIGHT = 4  # the other menus are folded away
_OF_THE_FILE = ["sheet", "header_row", "separator", "decimal", "encoding", "sum_row"]
_OF_COMPOUNDS = ["formula_column", "share_columns", "basis", "share_total"]
_OF_TEMPERATURES = ["tc_column", "unit", "order_column", "neel_order"]


class TableForm:
    """Reads an uploaded table as its menus say. They appear once there is a table.

    Attributes
    ----------
    upload : Upload
    rows : list of lists of widgets
        For an `Explorer`.
    """

    def __init__(self, label: str) -> None:
        self.upload = Upload(label)
        self._controls = {
            name: menu(title, _choices(fixed)) for name, (title, fixed) in _MENUS.items()
        }
        self._controls["share_columns"] = ipywidgets.SelectMultiple(
            description="Share columns", rows=4, layout={"width": "auto"}, **WHOLE_LABEL
        )
        controls = list(self._controls.values())
        self._more = folded(controls[_IN_SIGHT:])
        self._menus = ipywidgets.VBox(
            [wrapping(controls[:_IN_SIGHT]), self._more],
            layout={"width": "100%", "display": "none"},
        )
        self.rows = [[self.upload], [self._menus]]
        self.upload.observe(self._hide_menus, names="value")
        self._file: File | None = None
        self._sheet: str | None = None

    def table(self, file: File) -> pd.DataFrame:
        """Read the file, and offer its sheets and columns in the menus."""
        content = file.read()
        self._menus.layout.display = None
        if file is not self._file:
            self._forget(self._controls)
            self._offer(["sheet"], [])
            with suppress(ValueError):  # `read_table` says what is wrong, and names the file
                self._offer(["sheet"], tables.sheet_names(content))
        elif self._controls["sheet"].value != self._sheet:
            self._forget(self._controls.keys() - {"sheet"})
        self._file, self._sheet = file, self._controls["sheet"].value
        table = tables.read_table(content, name=file.name, **self._chosen(_OF_THE_FILE))
        self._offer(["formula_column", "tc_column", "share_columns"], list(table))
        self._offer(["order_column"], [*table, "none"])
        if len(table) > MAX_ROWS:
            raise ValueError(
                f"{file.name} has {len(table):,} rows, and this page takes {MAX_ROWS:,}. "
                "Upload it in parts."
            )
        return table

    def compounds(self, table: pd.DataFrame) -> pd.DataFrame:
        """`read_compounds`, as the menus say."""
        return read_compounds(table, **self._chosen(_OF_COMPOUNDS))

    def measurements(self, table: pd.DataFrame) -> pd.DataFrame:
        """`read_measurements`, as the menus say."""
        return read_measurements(table, **self._chosen(_OF_COMPOUNDS + _OF_TEMPERATURES))

    def reworded(self, message: object) -> str:
        """The reader's words, with our menus in the place of its options, and in sight."""
        menus = {name: f"the menu '{menu.description}'" for name, menu in self._controls.items()}
        text = tables.name_controls(str(message), **menus)
        if any(words in text for words in list(menus.values())[_IN_SIGHT:]):
            self._more.selected_index = 0
        return text

    def _chosen(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: choice(self._controls[name]) for name in names}

    def _forget(self, names: Iterable[str]) -> None:
        """Undo choices that were made for another file or sheet."""
        for name in names:
            self._controls[name].index = 0 if name in _MENUS else ()

    def _offer(self, names: Iterable[str], choices: list[str]) -> None:
        for name in names:
            options = _choices({c: c for c in choices}) if name in _MENUS else tuple(choices)
            if self._controls[name].options != options:
                self._forget([name])
                self._controls[name].options = options

    def _hide_menus(self, change: object) -> None:
        self._menus.layout.display = "none"


def _choices(named: dict[str, Any]) -> tuple[tuple[str, Any], ...]:
    return (("automatic", UNSET), *named.items())
