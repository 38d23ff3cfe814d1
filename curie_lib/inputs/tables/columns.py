"""Look up the columns of a table, from `read_table` or any other DataFrame."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import count
from numbers import Real

import pandas as pd

from curie_lib.inputs.formulas.misspellings import is_missing
from curie_lib.inputs.tables.cells import (
    Number,
    decimal_mark,
    listed,
    number_readings,
    only_number,
    plain_signs,
)

MISALIGNED = (
    "the row has more cells than the header, or a gap between spaces; quote any cell that holds "
    "the separator, and fill gaps with 'n/a'"
)


def unique_names(names: Sequence[str]) -> list[str]:
    """Number the repeats among column names.

    Examples
    --------
    >>> unique_names(["Tc", "Ms", "Tc"])
    ['Tc', 'Ms', 'Tc (2)']
    """
    unique: dict[str, None] = {}
    for name in names:
        repeats = (f"{name} ({n})" for n in count(2))
        free = (other for other in repeats if other not in unique and other not in names)
        unique[next(free) if name in unique else name] = None
    return list(unique)


def find_column(table: pd.DataFrame, name: str) -> str:
    """Return the column called `name`, in any letter case and with or without its unit."""
    if name in table.columns:
        return name
    wanted = plain_signs(" ".join(name.split())).casefold()
    names = {column: plain_signs(str(column)).casefold() for column in table.columns}
    found = [column for column in names if names[column] == wanted] or [
        column for column in names if re.sub(r" ?[(\[].*[)\]]$", "", names[column]) == wanted
    ]
    if len(found) != 1:
        raise ValueError(f"There is no column {name!r}. The columns are {listed(names)}.")
    return found[0]


def text_column(table: pd.DataFrame, column: str) -> list[str]:
    """Return a column's cells as text, in which a number is a `Number`."""

    def text(cell: object) -> str:
        if isinstance(cell, str):
            return cell if isinstance(cell, Number) else cell.strip()
        is_real = isinstance(cell, Real) and not isinstance(cell, bool)
        return Number(str(cell).removesuffix(".0")) if is_real else str(cell)

    cells = table[column]
    return list(map(text, cells.astype(object).where(cells.notna(), "").tolist()))


def sampled(table: pd.DataFrame) -> dict[str, list[str]]:
    """Return up to 200 evenly spaced cells of each column, which show what the column holds."""
    sample = table.iloc[:: len(table) // 200 + 1]
    return {name: text_column(sample, name) for name in table.columns}


def column_mark(table: pd.DataFrame, cells: Iterable[str]) -> str | None:
    """Find the decimal mark of `cells`: as given, from themselves or from the rest of the table."""
    others = (cell for cell in table.head(200).to_numpy().flat if isinstance(cell, str))
    return table.attrs.get("decimal") or decimal_mark(cells) or decimal_mark(others)


def numeric_column(table: pd.DataFrame, column: str) -> pd.Series:
    """Return a column as numbers, with NaN for empty cells and marks such as "n/a".

    Raises
    ------
    ValueError
        If a cell holds anything else, or a number that can be read in two ways. It names the row.
    """
    column = find_column(table, column)
    cells = text_column(table, column)
    mark, misaligned = column_mark(table, cells), table.attrs.get("misaligned", ())
    filled = [cell for cell in cells if not is_missing(cell)]
    if not mark and table.attrs.get("separator") == ",":
        # Between commas a point is a decimal point, unless whole numbers such as 627 cast doubt.
        mark = None if any(re.search("^[1-9][0-9]{1,2}$|,", cell) for cell in filled) else "."
    mixed = len({cell.endswith("%") for cell in filled if cell != "0"}) > 1
    numbers = []
    for row, cell in zip(table.index, cells, strict=True):
        try:
            if row in misaligned:
                raise ValueError(MISALIGNED)
            if mixed and cell.endswith("%"):
                raise ValueError(f"{cell!r} is a percentage, and other cells are not")
            readings = [math.nan] if is_missing(cell) else number_readings(cell, mark)
            numbers.append(only_number(cell, readings))
        except ValueError as error:
            raise ValueError(f"Column {column!r}, row {row}: {error}.") from None
    return pd.Series(numbers, index=table.index, name=column, dtype=float)
