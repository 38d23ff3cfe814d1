"""Tell a sheet's data from its title, header, notes, comments and summary rows."""

import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from curie_lib.inputs.formulas import percent_bases
from curie_lib.inputs.formulas.misspellings import is_missing
from curie_lib.inputs.formulas.typography import SYMBOLS
from curie_lib.inputs.tables.cells import (
    BALANCE,
    holds_formulas,
    is_formula,
    is_heading,
    is_number,
    number_readings,
    option,
)
from curie_lib.inputs.tables.sheets import Rows, Sheet

MAX_TITLE_ROWS = 50

_VALUE = re.compile(rf"[-+−<>≤≥~≈]? ?[.,]?\d.{{0,10}}|=.*[\d(].*|#N/A|{BALANCE.pattern}", re.I)
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)|//|[%!](?=.)")
_UNIT = re.compile(r"K|[°º] ?C|℃|deg ?C|(?:at|wt)\.? ?%|%|[(\[].*[)\]]")
_SUMMARY = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|count"
    r"|min(?:imum)?|max(?:imum)?|s\.?d|st(?:andar)?d?\.? ?dev(?:iation)?|std|sem|variance|[σΣ∑])"
    r"(?: values?| of .*| ?\(.*\))?[.:]?",
    re.I,
)


class Layout(NamedTuple):
    """The parts of a sheet."""

    #: For each column, the cells of the header's rows that name it, from the top.
    header: list[list[str]]
    body: Rows
    #: The text above the header, and that of notes and comments below it.
    remarks: list[str]
    #: The numbers of the rows that are neither data nor header, by reason.
    left_out: dict[str, list[int]]


def find_layout(sheet: Sheet, header_row: int | None) -> Layout:
    """Split a sheet at `header_row`, which is found if it is None, and absent if it is 0."""
    rows = sheet.rows
    if header_row and header_row not in rows:
        raise ValueError(f"row {header_row} is empty or absent, so it cannot be the header")
    top = bottom = _find_header(rows) if header_row is None else header_row
    if top and header_row is None and _names_groups(rows.get(top - 1, []), rows[top]):
        top -= 1
    while top and bottom < top + 3 and _continues_header(sheet, top, bottom + 1):
        bottom += 1
    lines = [rows[number] for number in range(top, bottom + 1) if top]
    body = {number: row for number, row in rows.items() if number > bottom}
    left_out = {"title": [number for number in rows if number < top]}
    for reason, numbers in _not_data(body, lines, sheet.hidden_rows):
        left_out[reason] = numbers
        for number in numbers:
            del body[number]
    if not body:
        raise ValueError("it has no rows of data")
    remarks = [
        " ".join(filter(None, rows[number]))
        for reason in ("title", "comment", "note")
        for number in left_out[reason]
    ]
    return Layout(_header(lines), body, remarks, {r: n for r, n in left_out.items() if n})


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell)) and not cell.startswith("1/") or is_number(cell)


def _find_header(rows: Rows) -> int:
    """Return the number of the row that best names the columns before the data begin, or 0."""
    sample = dict(islice(rows.items(), 2 * MAX_TITLE_ROWS))
    filled = {number: [cell for cell in row if cell] for number, row in sample.items()}
    width = statistics.median_high([len(cells) for cells in filled.values()] or [0])
    merit = {}
    for number, row in islice(sample.items(), MAX_TITLE_ROWS + 1):
        cells = filled[number]
        headings, values = sum(map(is_heading, cells)), sum(map(_is_value, cells))
        columns = (
            [other[j] for other in sample.values() if any(other[j : j + 1])]
            for j, cell in enumerate(row)
            if is_formula(cell)
        )
        if not headings and (
            any(holds_formulas(column) and (len(column) > 1 or values) for column in columns)
            or (len(cells) >= width and 2 * values > len(cells))
        ):
            break
        # Split at its spaces, a comment has as many cells as words.
        fits = len(cells) == width or not cells[0].startswith("#")
        if (headings and not cells[0].endswith(":")) or 1 < len(cells) > 4 * values:
            wide = 2 * len(cells) > width
            merit[number] = (wide, not values, fits, headings, len(cells), number + 1 in rows)
        elif headings and len(cells) == 1:
            merit[number] = (width == 1, True, fits, headings, 1, False)
    return max(merit, key=merit.__getitem__, default=0)


def _names_groups(row: list[str], header: list[str]) -> bool:
    """Tell whether the row above the header belongs to it, as "Tc (K)" above "exp" and "calc"."""
    filled = [cell for cell in row if cell]
    if not filled or any(map(_is_value, filled)) or re.search("^#|:$", filled[0]):
        return False
    merged = any(cell and cell == below for cell, below in zip(row, header, strict=False))
    return any(map(is_heading, row[1:])) or (merged and len(filled) > 1)


def _continues_header(sheet: Sheet, top: int, number: int) -> bool:
    """Tell whether a row holds units or further names: it has words where the data has numbers."""
    row, above = sheet.rows.get(number, []), sheet.rows[number - 1]
    below = [sheet.rows[n] for n in range(number + 1, number + 30) if n in sheet.rows]
    if any(map(_is_value, row)) or (sheet.separator == " " and len(row) != len(above)):
        return False
    words = "-" in row and len(above) > 1  # a quantity without a unit
    for j, cell in enumerate(row):
        if is_missing(cell) or [cell] == sheet.rows[top][j : j + 1]:
            continue
        if any(_is_value(other[j]) for other in below if j < len(other)):
            words |= not cell.startswith("#") or len(row) == len(above) and all(row)
        elif _UNIT.fullmatch(cell.lstrip("# ")) and len(above) > 1:
            words = True
        elif any(above[j : j + 1]) and not is_heading(cell):
            return False
    return words


def _header(lines: list[list[str]]) -> list[list[str]]:
    """Gather each column's names. One without a name in the top row is in the group to its left."""
    header: list[list[str]] = []
    group = ""
    for first, *rest in zip_longest(*lines, fillvalue=""):
        group = first or group
        parts = [group if any(rest) and not is_heading(rest[0]) else first, *rest]
        names = (" ".join(re.sub("^# ?(?=.)", "", part).split()) for part in parts)
        header.append(list(dict.fromkeys(name for name in names if name.strip("-–()[]"))))
    return header


def _not_data(
    body: Rows, header: list[list[str]], hidden: set[int]
) -> Iterator[tuple[str, list[int]]]:
    """Name the rows to leave out, one reason at a time; the caller removes them in between."""
    yield "hidden", [number for number in body if number in hidden]
    starts = {number: next(filter(None, row)) for number, row in body.items()}
    marked = {number: cell for number, cell in starts.items() if _COMMENT.match(cell)}
    numbered = [n for n, cell in marked.items() if re.fullmatch(r"# ?[0-9]+[a-z]?", cell)]
    samples = set(numbered if 2 * len(numbered) >= len(body) else [])  # #1, #2, ... are names
    yield "comment", [number for number in marked if number not in samples]
    wordy = {n: row for n, row in body.items() if not any(map(_is_value, row))}
    folded = [[cell.casefold() for cell in line if cell] for line in header]
    yield "repeated header", [n for n in wordy if [c.casefold() for c in body[n] if c] in folded]
    width = max(map(len, header), default=0)
    notes = []
    for number in reversed(body):
        cells = [cell for cell in body[number] if cell]
        if width < 2 or len(cells) > 1 or not re.search(r"[a-z]{3}.* .* |^\*|[a-z]: ", cells[0]):
            break
        notes.append(number)
    yield "note", notes[::-1] if len(notes) < len(body) else []
    for number, row in wordy.items():
        if number in body and width > 1 and _starts_block(row, header[0]):
            raise ValueError(
                f"row {number} ({' '.join(filter(None, row))[:60]!r}) starts another table; save "
                f"each in a file of its own, or read the last with {option('header_row')}"
            )
    yield "summary", _summaries(body) if header else []


def _starts_block(row: list[str], header: list[str]) -> bool:
    """Tell whether a row without numbers is a second header, or announces other units or order."""
    cells = [cell for cell in row if cell]
    if len(cells) == 1 and not is_formula(cells[0]):
        if re.fullmatch(r"(?:anti-?ferro|para|dia|non-?)magnet\w*(?: \w+)?:?", cells[0], re.I):
            return True
        worded = re.search("[a-z]{4}", cells[0]) or _UNIT.fullmatch(cells[0])
        return bool(worded and (percent_bases(cells[0]) or re.search(r"°C|℃|\bK\b", cells[0])))
    alike = [
        cell == name or is_heading(cell) or (cell in SYMBOLS and name in SYMBOLS)
        for cell, name in zip(row, header, strict=False)
        if cell
    ]
    return len(cells) > 1 and any(alike) or "°C" in cells


def _summaries(body: Rows) -> list[int]:
    """Find the rows that are labelled as a sum, a mean or the like, or that are one."""
    labels = {n: next(cell for cell in row if cell) for n, row in body.items()}
    found = {
        number
        for number, row in body.items()
        if _SUMMARY.fullmatch(labels[number]) or _SUMMARY.fullmatch(row[-1])
        if any(map(_is_value, row))
        if sum(not is_number(cell) and not is_missing(cell) and cell[0] != "=" for cell in row) == 1
    }
    found = found if 2 * len(found) < len(body) else set()  # else they are values of a category
    rest = [number for number in body if number not in found]
    for start in range(max(2, len(rest) - 4), len(rest)):
        last = [body[number] for number in rest[start:]]
        if not any(is_formula(cell) for row in last for cell in row) and _sums_up(
            last[0], [body[number] for number in rest[:start]]
        ):
            return sorted(found.union(rest[start:]))
    return sorted(found)


def _sums_up(row: list[str], above: Sequence[list[str]]) -> bool:
    """Tell whether most numbers of a row are the sums, means or deviations of those above."""
    # Where no gap marks the row, a mean or a sum of few rows may be chance.
    gap = any(a and not b for a, b in zip_longest(above[-1], row))
    places = [j for j, cell in enumerate(row) if is_number(cell)]
    if not places or (not gap and (len(above) < 5 or len(places) < 3)):
        return False
    hits = np.zeros(4)
    for j in places[:12]:
        cells = [other[j] for other in [*above, row] if j < len(other) and is_number(other[j])]
        *values, value = (number_readings(cell)[0] for cell in cells)
        if len(set(values)) > 1 and max(map(abs, values)) < 1e100:
            summaries = [sum(values), np.mean(values), np.std(values), np.std(values, ddof=1)]
            hits += np.isclose(value, summaries, rtol=0.005, atol=0)
    return 3 * hits.max() >= 2 * len(places[:12])
