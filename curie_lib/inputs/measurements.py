"""Find the measured Curie temperatures in a user's table, and the compounds that have none."""

import math
import re
from functools import lru_cache
from typing import Any

import pandas as pd

from curie_lib.inputs.formulas import read_formula
from curie_lib.inputs.formulas.misspellings import is_missing
from curie_lib.inputs.tables.cells import (
    TC_NAME,
    Ambiguous,
    Number,
    check_saved,
    is_number,
    listed,
    number_readings,
    only_number,
    option,
    plain_signs,
)
from curie_lib.inputs.tables.columns import column_mark, find_column, sampled, text_column
from curie_lib.inputs.tables.compounds import read_compounds
from curie_lib.inputs.tables.orders import FERROMAGNET, calculated_rows, order_columns, orders_in

#: No known magnet orders above about 1,400 K.
MAX_TC = 2000.0

_UNITS = {
    "K": r"[°º]? ?[K\u212aК]|kelvins?",
    "C": r"(?:[°º˚o∘]|\^o|deg\.?|degrees?)?[ _]?[CС](?:elsius)?|℃",
}
_ANY_UNIT = "|".join(_UNITS.values())
_FOOTNOTE = r"(?:(?<!\b10)\^[a-z0-9,*]+|[*†‡]+| ?\[[0-9, -]+\])?"
_TEMPERATURE = re.compile(
    r"(?:T_?[CN] ?= ?)?(?:[~≈∼]|ca\.?|approx\.?|about)? ?"
    r"(?P<number>[-+]?[0-9][0-9.,' ]*?(?:e[-+]?[0-9]+)?)"
    rf"(?: ?(?:±|\+/-) ?[0-9.,]+| ?\([0-9]{{1,2}}\))?{_FOOTNOTE} ?(?P<unit>{_ANY_UNIT})?{_FOOTNOTE}"
    r"(?: ?\((?P<remark>[^()0-9]+)\))?[.,;]?",
    re.I,
)
# An error, or the value once more: 293 K ± 1 K, 1043 K (770 °C).
_AFTER_UNIT = re.compile(r"(?<=[KC]) ?± ?[0-9.,]+ ?(?:K|°C)?$|(?<=K) \(-?[0-9.,]+ ?°C\)$")
_ORDERING = re.compile(r"ordering[ _]temp", re.I)
# Columns that are named after Tc but hold something else, and those that may.
_OTHER_QUANTITY = re.compile(
    r"(?<!f)err|(?<![a-z])unc|std|sigma|[±Δθ]|delta|theta|weiss|para|const|supercon"
    r"|pred|calc|theo|dft|simul|model|estim|(?<![a-z])(?:sd|cw|ml|mfa?|mc|rpa|sim|fit|est)(?![a-z])"
    r"|_(?:low|high|min|max)$|[/×*] ?10|[0-9] ?/ ?t|shift|change|electric|\b(?:log|ln)",
    re.I,
)
_NEEL = re.compile(r"n[ée]el|(?<![a-z])t[_${]*n(?![a-z])", re.I)
_CITATION = re.compile(r"ref|source|doi|method|unit|note|year", re.I)


def read_measurements(
    table: pd.DataFrame, *, tc_column: str | None = None, unit: str | None = None, **columns: Any
) -> pd.DataFrame:
    """Give each row's composition and measured Curie temperature.

    The options are those of `read_temperatures` and `read_compounds`.

    Returns
    -------
    pandas.DataFrame
        The result of `read_compounds` with ``tc``, ``order`` and ``t_neel`` of `read_temperatures`,
        and ``not_usable``: "", or why the row can neither score nor train a model. A formula whose
        reading is in doubt is not usable. ``attrs["unit"]`` is that of `read_temperatures`.
    """
    compounds = read_compounds(table, **columns)
    temperatures = read_temperatures(table, tc_column=tc_column, unit=unit)
    rows = zip(compounds["input"], compounds["problem"], temperatures["problem"], strict=True)
    reasons = [
        row_problem or _objection(text) or tc_problem for text, row_problem, tc_problem in rows
    ]
    compounds.attrs["source"] += f"; {temperatures.attrs['source']}"
    compounds.attrs["unit"] = temperatures.attrs["unit"]
    measured = {name: temperatures[name].to_numpy() for name in ("tc", "order", "t_neel")}
    return compounds.assign(**measured, not_usable=reasons)


def _objection(text: str) -> str:
    try:
        return read_formula(text).doubt
    except ValueError as error:
        return str(error)


def read_temperatures(
    table: pd.DataFrame, *, tc_column: str | None = None, unit: str | None = None
) -> pd.DataFrame:
    """Give each row's measured Curie temperature in kelvin, or the reason why it has none.

    Parameters
    ----------
    table : pandas.DataFrame
    tc_column : str, optional
        Needed unless exactly one column is named like a measured Curie temperature and holds one.
    unit : {"K", "C"}, optional
        Needed unless the cells, a column of units, the header or the title give it.

    Returns
    -------
    pandas.DataFrame
        ``tc`` (K), and ``problem``, which says why ``tc`` is NaN. Ranges and bounds are no values.
        A row that says that it is no ferromagnet has ``tc`` 0 and its ``order``: "antiferromagnet"
        (with ``t_neel`` in K, if given), "paramagnet", "diamagnet", "spin glass", "superconductor"
        or "non-magnetic". Otherwise ``order`` is "". ``attrs["unit"]`` is the unit of most rows,
        "K" or "C".

    Examples
    --------
    >>> table = pd.DataFrame({"Tc (°C)": ["770", "627 K", ">300", "AFM"]})
    >>> read_temperatures(table)["tc"].tolist()
    [1043.15, 627.0, nan, 0.0]
    """
    sample = sampled(table)
    column = find_column(table, tc_column) if tc_column else _find_tc(sample)
    cells = text_column(table, column)
    units, origin = _row_units(table, sample, column, unit)
    kinds = order_columns(table, [name for name in sample if name != column])
    for name in sample:
        if _NEEL.search(str(name)) and name != column and not _OTHER_QUANTITY.search(str(name)):
            kinds |= _take_neel_points(table, name, cells, units)
    if not (tc_column or kinds or any(map(orders_in, sample[column]))):
        _check_curie_points(table, column)
    calculated = set() if tc_column else calculated_rows(table)
    matches = list(map(_match, cells))
    typed = (m["number"] for c, m in zip(cells, matches, strict=True) if m and type(c) is str)
    mark = column_mark(table, typed)
    units = [(m and m["unit"]) or other for m, other in zip(matches, units, strict=True)]
    rows: list[tuple[float, str, float, str]] = []
    for number, cell, match, written, *stated in zip(
        table.index, cells, matches, units, *kinds.values(), strict=True
    ):
        if not match or match["remark"] or cell[0] in "Tt":
            stated.append(orders_in(match and match["remark"] or cell))
        try:
            if len(rows) in calculated:
                raise ValueError(f"Tc is calculated; to use it anyway, give {option('tc_column')}")
            rows.append((*_measurement(cell, match, written, mark, set().union(*stated)), ""))
        except Ambiguous as error:
            raise Ambiguous(f"Column {column!r}, row {number}: {error}.") from None
        except ValueError as error:
            rows.append((math.nan, "", math.nan, str(error)))
    result = pd.DataFrame(rows, columns=["tc", "order", "t_neel", "problem"], index=table.index)
    used = [_unit(text) for text, m in zip(units, matches, strict=True) if m and _unit(text)]
    names = " and ".join(name for name in ("K", "°C") if name[-1] in used)
    result.attrs["unit"] = max("KC", key=used.count)
    result.attrs["source"] = (
        f"Tc from column {column!r}"
        + f", in {names}{origin}" * bool(used)
        + f"; the kind of order from {listed(kinds)}" * bool(kinds)
    )
    return result


def _match(cell: str) -> re.Match[str] | None:
    if len(cell) >= 60:
        return None
    match = _TEMPERATURE.fullmatch(_AFTER_UNIT.sub("", " ".join(plain_signs(cell).split())))
    return match if match and (not match["remark"] or orders_in(match["remark"])) else None


@lru_cache
def _unit(text: str) -> str | None:
    return next((unit for unit, forms in _UNITS.items() if re.fullmatch(forms, text, re.I)), None)


def _header_unit(column: str) -> str | None:
    name = re.sub(TC_NAME, "Tc", plain_signs(str(column)), count=1)
    found = re.search(
        rf"[(\[](?:in )?({_ANY_UNIT})[)\],;]|(?<![0-9])(?:[ _/,]|(?=[°º℃]))({_ANY_UNIT})$"
        rf"|(?:Tc|temperature)[ _/,.]*({_ANY_UNIT})(?:\.?$|[ _](?:exp|meas|obs))",
        name,
        re.I,
    )
    return _unit(found[1] or found[2] or found[3]) if found else None


def _find_tc(sample: dict[str, list[str]]) -> str:
    """Return the only column that may hold measured Curie temperatures."""
    named = [name for name in sample if TC_NAME.search(str(name))]
    ordering = [name for name in sample if _ORDERING.search(str(name))]
    measured = [name for name in named if not _OTHER_QUANTITY.search(str(name))] or [
        name for name in ordering if not _OTHER_QUANTITY.search(str(name))
    ]
    found = [name for name in measured if any(re.search(r"\d", cell) for cell in sample[name])]
    found = [n for n in found if _header_unit(n) or not _CITATION.search(str(n))] or found
    if not found:  # every row will carry its reason
        found = [name for name in measured if _header_unit(name) or TC_NAME.fullmatch(str(name))]
    by_unit = {_header_unit(name): name for name in found}
    if len(found) == 2 and set(by_unit) == {"K", "C"}:
        same = all(map(_same_temperature, sample[by_unit["K"]], sample[by_unit["C"]]))
        found = [by_unit["K"]] if same else found
    if len(found) != 1:
        which = "Several columns are" if found else "No column is"
        raise Ambiguous(
            f"{which} named like a measured Curie temperature: {listed(found or sample)}. "
            f"Choose with {option('tc_column')}."
        )
    return found[0]


def _same_temperature(kelvin: str, celsius: str) -> bool:
    if not (is_number(kelvin) and is_number(celsius)):
        return is_missing(celsius)
    return abs(number_readings(kelvin)[-1] - number_readings(celsius)[-1] - 273.15) <= 1


def _check_curie_points(table: pd.DataFrame, column: str) -> None:
    """Ask if the header or a title announces other transitions, and no row says which it has."""
    titles = (re.match("(?i)superconduct|antiferro", text) for text in table.attrs.get("title", []))
    if _NEEL.search(str(column)) or any(titles):
        raise Ambiguous(
            f"Column {column!r} may hold other transitions than Curie points. Add a column on the "
            f"kind of order (FM, AFM, SC), or confirm with {option('tc_column')}."
        )


def _take_neel_points(
    table: pd.DataFrame, name: str, cells: list[str], units: list[str]
) -> dict[str, list[set[str]]]:
    """Fill the gaps in `cells` and `units` from a column of Néel points, and mark those rows."""
    header = _header_unit(name) or ""
    marks: list[set[str]] = [set() for _ in cells]
    for i, cell in enumerate(text_column(table, name)):
        match = is_missing(cells[i]) and _match(cell)
        if match and (match["unit"] or header) and match["number"].strip("0.,"):
            cells[i], units[i], marks[i] = cell, header, {"antiferromagnet"}
    return {name: marks} if any(marks) else {}


def _row_units(
    table: pd.DataFrame, sample: dict[str, list[str]], column: str, given: str | None
) -> tuple[list[str], str]:
    """The unit of each row whose cell has none ("" if unknown), and in words where it is from."""
    header = _header_unit(column)
    if given and (not _unit(given) or header not in (None, _unit(given))):
        raise ValueError(f"The unit {given!r} is not K or C, or is not that of column {column!r}.")
    title = re.findall(
        rf"(?:temperatures?|\bT_?c) (?:[a-z]+ ){{0,3}}?in ({_ANY_UNIT})(?![a-z])",
        " ".join(table.attrs.get("title", [])) * (not re.search(r"[(\[/°º]", str(column))),
        re.I,
    )
    default = header or given or (title[0] if len(set(title)) == 1 else "")
    quantity = None  # a column of units belongs to the last column of numbers before it
    for name, cells in sample.items():
        if name == column or any(map(is_number, cells)):
            quantity = name
        elif re.fullmatch(
            r"(?:(t_?c|temp\w*)[ _])?(?:units?|einheit(?:en)?|unité|unidad)", str(name), re.I
        ) and (quantity in (column, None) or TC_NAME.match(str(name))):
            units = [cell or default for cell in text_column(table, name)]
            if not header:
                return units, f" as column {name!r} says"
            if not given and {_unit(cell) for cell in units} - {header, None}:
                raise Ambiguous(
                    f"Columns {column!r} and {name!r} state different units. Mend the header, or "
                    f"confirm it with {option('unit')}."
                )
    return [default] * len(table), ""


def _measurement(
    cell: str, match: re.Match[str] | None, written: str, mark: str | None, orders: set[str]
) -> tuple[float, str, float]:
    """Return one row's Tc, its order if it is no ferromagnet, and its Néel point."""
    if len(orders) > 1:
        raise ValueError(f"the kind of order is unclear: {' or '.join(sorted(orders))}")
    order = next(iter(orders), "")
    if order not in ("", FERROMAGNET) and not match:
        return 0.0, order, math.nan
    kelvin = _kelvin(cell, match, written, mark)
    if order in ("", FERROMAGNET) and kelvin:
        return kelvin, "", math.nan
    if order == FERROMAGNET or (kelvin and order in ("paramagnet", "diamagnet", "non-magnetic")):
        raise ValueError(f"Tc {cell!r} contradicts the mark {order!r}")
    t_neel = kelvin if kelvin and order == "antiferromagnet" else math.nan
    return 0.0, order or "non-magnetic", t_neel


def _kelvin(cell: str, match: re.Match[str] | None, written: str, mark: str | None) -> float:
    check_saved(cell)
    if is_missing(cell):
        raise ValueError("no measured Tc")
    if not match and re.search(r"[<>≤≥]|above|below|[0-9KC] ?(?:[-–—~+…]|to\b|\.\.)", cell, re.I):
        raise ValueError(f"Tc {cell[:60]!r} is a range or a bound, not a value")
    if match and not written:
        raise Ambiguous(
            f"{cell!r} may be in K or in °C; put the unit in the header, or give K or C with "
            f"{option('unit')}"
        )
    if not match or not (unit := _unit(written)):
        raise ValueError(f"Tc {cell[:60]!r} is not one temperature in K or °C")
    zero = 273.15 if unit == "C" else 0
    readings = number_readings(match["number"], "." if isinstance(cell, Number) else mark)
    if not (possible := [value for value in readings if 0 <= value + zero <= MAX_TC]):
        raise ValueError(f"Tc {cell!r} is outside 0 to {MAX_TC:.0f} K")
    return round(only_number(cell, possible) + zero, 9)
