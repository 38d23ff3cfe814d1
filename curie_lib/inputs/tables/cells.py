"""One cell of a user's table: its type, and what it holds."""

import re
from collections.abc import Iterable
from typing import Any, Self

from curie_lib.inputs.formulas import read_formula

#: A column name that announces formulas, and one that announces Curie temperatures.
FORMULA_NAME = re.compile(
    r"formula|formel|formule|composition|compound|stoichiometry|material|alloy|system|nominal"
    r"|legierung|zusammensetzung|verbindung|alliage",
    re.I,
)
TC_NAME = re.compile(
    r"(?<![a-z])t[\s_${\\]*(?:(?:math)?rm[ {]|<sub>)?c(?![hory]|el|al(?!c))|curie"
    r"|кюри|\b[tт]_?с\b|\bт_?c\b|居里|キュリー",
    re.I,
)
#: What stands in the place of a share that makes up the whole.
BALANCE = re.compile(r"(?:bal(?:ance)?|rest|rem(?:ainder)?|base)\.?", re.I)

_HEADING = re.compile(
    r"(?:# ?)?(?:(?:chemical|nominal|pretty|reduced|full)[ _]?)?"
    rf"(?:{FORMULA_NAME.pattern}|name|sample|input|t_?c|curie[ _]temp(?:erature)?)[es]?"
    r"(?: ?[(\[].*[)\]])?:?",
    re.I,
)
_NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
    r"|[1-9][0-9]{0,2}([,.' ])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?)"
)
_EITHER_MARK = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_PERCENT = re.compile(r" *(?:(?:wt|at)\.? ?)?%$")
# Typographic minus signs and spaces, and the full-width forms of East Asian keyboards.
_SIGNS = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '") | {
    code + 0xFEE0: code for code in range(0x21, 0x7F)
}


class Number(str):
    """A cell that the file stores as a number: its decimal mark is a point, beyond any doubt.

    The text has all the digits, and the percent sign or unit that the cell's format shows.

    Examples
    --------
    >>> Number.shown(0.36, "0.0%"), Number.shown(354.0, '0 "°C"'), Number.shown(1.875, "0.0")
    ('36%', '354 °C', '1.875')
    """

    __slots__ = ()

    @classmethod
    def shown(cls, value: float, form: str = "") -> Self:
        """Make the cell that holds `value` and has a spreadsheet's number format `form`."""
        if form in ("", "General"):
            return cls(repr(value).removesuffix(".0"))
        literal, form = r'"([^"]*)"|\\(.)|([°º][CF]|℃)', form.partition(";")[0]
        if "%" in re.sub(literal, "", form):
            return cls(f"{100 * value:.15g}%")
        unit = "".join(map("".join, re.findall(literal, form))).strip()
        is_unit = re.fullmatch(rf"{_PERCENT.pattern}|[°º]? ?[CFK]|℃", unit)
        return cls(f"{cls.shown(value)} {unit if is_unit else ''}".strip())


class Ambiguous(ValueError):
    """The file supports several readings. The message names them, and the option that chooses."""


def option(name: str) -> str:
    """Name an option for users of both the command and the library."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"


def name_controls(message: str, **controls: str) -> str:
    """Reword a message for a page that has controls in the place of options.

    Examples
    --------
    >>> name_controls(f"Choose with {option('sheet')}.", sheet="the Sheet menu")
    'Choose with the Sheet menu.'
    """
    for name, control in controls.items():
        message = message.replace(option(name), control)
    return message


def listed(names: Iterable[Any]) -> str:
    """Quote column names for a message."""
    quoted = [f"{name!r:.60}" for name in names]
    return ", ".join(quoted[:60]) + ", ..." * (len(quoted) > 60)


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey, except tabs and line feeds."""
    controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    return re.sub(controls, lambda match: ascii(match[0])[1:-1], text)


def plain_signs(cell: str) -> str:
    """Write the digits and signs of a cell in ASCII."""
    return cell if cell.isascii() else cell.translate(_SIGNS)


def _digits(cell: str) -> str:
    """A cell in ASCII, without a percent sign."""
    plain = plain_signs(cell).rstrip()
    return _PERCENT.sub("", plain) if plain.endswith("%") else plain


def is_heading(cell: str) -> bool:
    """Tell whether a cell is one of the usual column names, such as "Formula" or "Tc (K)"."""
    return len(cell) < 80 and bool(_HEADING.fullmatch(plain_signs(cell)))


def is_formula(cell: str) -> bool:
    """Tell whether a cell is, beyond doubt, a formula. Tc is taken for a name, not technetium."""
    try:
        return cell != "Tc" and bool(re.search("[A-Z]", cell)) and not read_formula(cell).doubt
    except ValueError:
        return False


def holds_formulas(cells: Iterable[str]) -> bool:
    """Tell whether most of the filled cells are formulas, and more than flags such as Y or N."""
    filled = [cell for cell in cells if cell]
    formulas = [cell for cell in filled if is_formula(cell)]
    return 2 * len(formulas) > len(filled) and any(len(cell) > 1 for cell in formulas)


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number or a percentage, with any decimal mark and grouping."""
    return bool(_NUMBER.fullmatch(_digits(cell)))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that the unambiguous numbers typed in `cells` agree on, if any.

    Examples
    --------
    >>> decimal_mark(["1,043", "627,5"]), decimal_mark(["1,043", "627", Number("2.5")])
    (',', None)
    """
    marks = {
        last[1]
        for cell in {_digits(c) for c in cells if not isinstance(c, Number)}
        if (last := re.search(r"([.,])[0-9]+(?:[eE][-+]?[0-9]+)?$", cell))
        and cell.count(last[1]) == 1
        and is_number(cell)
        and not _EITHER_MARK.fullmatch(cell)
    }
    return marks.pop() if len(marks) == 1 else None


def check_saved(cell: str) -> None:
    """Refuse a spreadsheet formula that stands in the place of its value."""
    if cell.startswith("="):
        raise ValueError(
            f"the formula {cell[:60]!r} has no saved value; open the file in a spreadsheet "
            "program and save it again"
        )


def number_readings(cell: str, mark: str | None = None) -> list[float]:
    """List the values that a cell may stand for: one, or two for "1,043" if no `mark` settles it.

    A percentage gives the number before its sign.

    Examples
    --------
    >>> number_readings("1 043,5"), number_readings("1,043", "."), number_readings("1,043")
    ([1043.5], [1043.0], [1.043, 1043.0])
    """
    check_saved(cell)
    text = _digits(cell)
    if not (number := _NUMBER.fullmatch(text)):
        raise ValueError(f"{cell[:60]!r} is not a number")
    groupings = [number[1]]
    if (either := _EITHER_MARK.fullmatch(text)) and not isinstance(cell, Number):
        groupings = [None] * (mark in (None, either[1])) + [either[1]] * (mark != either[1])
    return [float((text.replace(g, "") if g else text).replace(",", ".")) for g in groupings]


def only_number(cell: str, readings: list[float]) -> float:
    """Return the only one of a cell's `readings`, or ask which is meant."""
    if len(readings) > 1:
        raise Ambiguous(
            f"{cell!r} may be {readings[0]:g} or {readings[1]:g}; give the decimal mark, '.' or "
            f"',', with {option('decimal')}"
        )
    return readings[0]
