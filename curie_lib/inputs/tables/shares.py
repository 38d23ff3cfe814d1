"""Read compositions that have one column for each element."""

import re
import statistics
from collections.abc import Sequence
from functools import lru_cache

from curie_lib.inputs.formulas.misspellings import is_missing
from curie_lib.inputs.formulas.typography import SYMBOLS
from curie_lib.inputs.tables.bases import bases_in
from curie_lib.inputs.tables.cells import (
    BALANCE,
    Ambiguous,
    is_number,
    listed,
    number_readings,
    option,
    plain_signs,
)

#: Shares may miss their total by this part of it, or by less if a cell beside them is empty.
TOLERANCE, TOLERANCE_WITH_GAP = 0.02, 0.005

_ELEMENT_NAMES = """
    hydrogen helium lithium beryllium boron carbon nitrogen oxygen fluorine neon sodium magnesium
    aluminium silicon phosphorus sulfur chlorine argon potassium calcium scandium titanium vanadium
    chromium manganese iron cobalt nickel copper zinc gallium germanium arsenic selenium bromine
    krypton rubidium strontium yttrium zirconium niobium molybdenum technetium ruthenium rhodium
    palladium silver cadmium indium tin antimony tellurium iodine xenon caesium barium lanthanum
    cerium praseodymium neodymium promethium samarium europium gadolinium terbium dysprosium holmium
    erbium thulium ytterbium lutetium hafnium tantalum tungsten rhenium osmium iridium platinum gold
    mercury thallium lead bismuth
"""
# Tc, No, RE (rare earth) and the like mean other things above a column.
_ELEMENTS = (
    {symbol.lower(): symbol for symbol, z in SYMBOLS.items() if z < 95 and symbol != "Tc"}
    | dict(zip(_ELEMENT_NAMES.split(), SYMBOLS, strict=False))
    | {"aluminum": "Al", "sulphur": "S", "cesium": "Cs", "uranium": "U"}
)
_FILLER = re.compile(
    r"\^\S+|(?-i:^[wx](?=[A-Z]))"
    r"|(?<![a-z])(?:x|(?-i:at|AT|w)|at(?=\.? ?%)|w/w|atom(?:ic)?|wt|weight|masse?|mole?|gew"
    r"|pct|per ?cent|frac(?:tion)?|content|share|amount|conc(?:entration)?|of|by|(?-i:in)|nominal"
    r"|chemical|compositions?|elements?)(?![a-z])",
    re.I,
)
_OTHER_SHARE = re.compile(r"other|impurit|sonstig|autres|otros|stoff$|^carbon|^(?:RE|Mm)$", re.I)

#: Each cell of a row as a number or a percentage, or None for the balance; or else the problem.
_Row = list[tuple[float, bool] | None] | str


def element_of(name: object) -> str | None:
    """Return the element that a column is named after.

    Examples
    --------
    >>> [element_of(name) for name in ("x_Fe", "Carbon (wt.%)", "Br (T)", "Tc")]
    ['Fe', 'C', None, None]
    """
    words = re.findall(r"[^\W_]+", _FILLER.sub(" ", plain_signs(str(name))))
    return _ELEMENTS.get(words[0].lower()) if len(words) == 1 and words != ["RE"] else None


@lru_cache(maxsize=2**14)
def _share(cell: str) -> tuple[float, bool] | None:
    if BALANCE.fullmatch(cell):
        return None
    # No share reaches a thousand, so 1,875 has one reading.
    value = 0.0 if is_missing(cell) and cell != "?" else number_readings(cell)[0]
    if value < 0:
        raise ValueError(f"the share {cell} is negative")
    return value, cell.endswith("%")


def _row(cells: Sequence[str]) -> _Row:
    try:
        return list(map(_share, cells))
    except ValueError as error:
        return str(error)


def _values(row: list[tuple[float, bool] | None], whole: float) -> list[float]:
    return [x * whole / 100 if percent else x for x, percent in (s or (0.0, False) for s in row)]


def supported_totals(columns: Sequence[list[str]]) -> list[float]:
    """List the totals, of 100 and 1, that the usual row of these shares may have."""
    rows = [row for row in map(_row, zip(*columns, strict=True)) if isinstance(row, list)]
    plain = any(share and share[0] and not share[1] for row in rows for share in row)
    found = []
    for whole in (100.0, 1.0) if plain else (100.0,):
        complete = [t for row in rows if None not in row and (t := sum(_values(row, whole)))]
        others = [sum(_values(row, whole)) for row in rows if None in row]
        near = [abs(total / whole - 1) <= TOLERANCE for total in complete]
        fitting = sum(near) + sum(total <= whole for total in others)
        if 2 * fitting >= len(near) + len(others) > 0 and (
            whole > 1 or max(others, default=0) <= 1
        ):
            found.append((any(near), whole))
    return [whole for proved, whole in found if proved == max(found)[0]]


def check_complete(sample: dict[str, list[str]], columns: list[str]) -> None:
    """Ask about another column that seems to hold a share: by its name, its place or the sums."""

    def gap(names: list[str]) -> float:
        rows = map(_row, zip(*(sample[name] for name in names), strict=True))
        totals = [sum(_values(r, 100)) for r in rows if isinstance(r, list) and None not in r]
        return statistics.fmean([min(abs(t / 100 - 1), abs(t - 1)) for t in totals] or [1])

    if (short := gap(columns)) < 1e-4:
        return
    names = list(sample)
    between = names[names.index(columns[0]) : names.index(columns[-1])]
    for name, cells in sample.items():
        numeric = any(is_number(cell) and number_readings(cell)[0] for cell in cells)
        twin = element_of(name) in map(element_of, columns)  # itself, or on the other basis
        if not numeric or twin or re.search("(?i)total|sum|ppm", str(name)):
            continue
        labelled = bases_in(name) or _OTHER_SHARE.search(str(name))
        if labelled or name in between or gap([*columns, name]) < short / 10:
            raise Ambiguous(
                f"Column {name!r} seems to hold a share, but is not named after an element. Rename "
                f"it, or leave it out by giving {listed(columns)} with {option('share_columns')}."
            )


def from_shares(
    table: dict[str, list[str]], bases: Sequence[str | None], whole: float | None
) -> list[tuple[str, str]]:
    """Give each row's composition as text, and its problem if it has one.

    Parameters
    ----------
    table : dict
        The cells of each column of shares.
    bases : sequence of {"atomic", "weight", None}
        For each row.
    whole : {100, 1, None}
        What a row adds up to. None takes the numbers for counts of atoms.
    """
    symbols = [element_of(name) for name in table]
    if None in symbols or len(set(symbols)) < len(symbols):
        raise Ambiguous(
            f"Each of {listed(table)} must be named after a different element, as in 'Fe' or "
            f"'Fe (wt.%)'. Choose with {option('share_columns')}."
        )

    def compound(cells: Sequence[str], basis: str | None) -> tuple[str, str]:
        if isinstance(row := _row(cells), str):
            return "", row
        values = _values(row, full := whole or 100)
        if row.count(None) > 1 or (None in row and sum(values) > full):
            return "", "the balance cannot be worked out from the other shares"
        if None in row:
            values[row.index(None)] = round(full - sum(values), 12)
        if not (total := sum(values)):
            return "", "no shares are given"
        fits = not whole or abs(total / whole - 1) <= (
            TOLERANCE_WITH_GAP if any(map(is_missing, cells)) else TOLERANCE
        )
        scale = 100 / total if basis == "weight" and fits else 1
        text = "".join(f"{s}{x * scale:.10g}" for s, x in zip(symbols, values, strict=True) if x)
        if not fits:
            return text, f"the shares add up to {total:g}, not {whole:g}; is an element missing?"
        return text + " (wt.%)" * (basis == "weight"), ""

    return list(map(compound, zip(*table.values(), strict=True), bases))
