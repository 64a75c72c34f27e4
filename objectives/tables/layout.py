"""Where the table is in a text: its separator, title lines, header and decimal mark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from objectives.errors import FewestError
from objectives.tables import limits
from objectives.tables.numbers import MISSING, decimal_mark, is_number

_SEPARATORS = "\t;|,"  # Commas come last because they are also found inside numbers.
_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 20_000


class Record(NamedTuple):
    line: int
    last_line: int  # A quoted cell can span lines.
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    header: list[str] | None
    title_lines: int
    skipped_lines: int  # All that come before the first row, the header included.
    decimal: str | None


def records(data: bytes, name: str, separator: str, strict: bool = False) -> Iterator[Record]:
    """The rows that hold anything. Slow: for the first rows, and for naming a fault's line."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    reader, line = csv.reader(text, delimiter=separator, strict=strict), 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Record(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise FewestError(
            f"{name}, line {line}: a quotation mark is not closed, or a cell is far too long."
        ) from None


def name_key(name: str) -> str:
    """Column names match whatever their letter case, spaces and underscores."""
    return re.sub(r"[\s_]", "", name).casefold()


def find_layout(data: bytes, name: str, expected: Collection[str]) -> Layout:
    """`expected` holds column names that would prove a line to be the header."""
    separator, width = _find_separator(data, name)
    limits.check(name, width, limits.COLUMNS, "columns")
    sample = islice(records(data, name, separator), min(_SAMPLE_ROWS, 20 + _SAMPLE_CELLS // width))
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in sample]
    if not rows:
        raise FewestError(f"{name} is empty.")
    usual = sorted(_filled(row) for row in rows)[len(rows) // 2]
    full = [len(row.cells) >= width - 1 and 2 * _filled(row) > usual for row in rows]
    start = full.index(True) if any(full) else 0
    if _is_header(rows[start].cells, [row.cells for row in rows[start + 1 :]], expected):
        header, skipped = rows[start].cells, rows[start].last_line
    else:
        start = next(i for i, row in enumerate(rows) if i == start or not _is_title(row, width))
        header, skipped = None, rows[start].line - 1
    decimal = decimal_mark((cell for row in rows[start:] for cell in row.cells), separator)
    return Layout(separator, width, header, start, skipped, decimal)


def _find_separator(data: bytes, name: str) -> tuple[str, int]:
    """The separator that splits the most lines alike, and into how many fields."""
    lines = islice(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig"), 10_000)
    sample = [line[:100_000] for line in islice(filter(str.strip, lines), 50)]
    best = (0, ",", 1)
    for separator in _SEPARATORS:
        widths = Counter(re.sub('"[^"]*"', "", line).count(separator) + 1 for line in sample)
        del widths[1]
        if widths and max(widths.values()) > best[0]:
            best = (max(widths.values()), separator, 0)
    separator = best[1]
    widths = Counter(len(row.cells) for row in islice(records(data, name, separator), 50))
    return separator, max(widths, key=lambda width: (widths[width], width), default=1)


def _filled(row: Record) -> int:
    return sum(map(bool, row.cells))


def _is_title(row: Record, width: int) -> bool:
    """Words, or a line of counts such as `5000,10`: not a row with a field missing."""
    return 2 * len(row.cells) < width or not any(map(is_number, row.cells))


def _is_header(first: list[str], below: list[list[str]], expected: Collection[str]) -> bool:
    words = [
        (cell, [row[i] for row in below if i < len(row) and row[i].casefold() not in MISSING])
        for i, cell in enumerate(first)
        if cell.casefold() not in MISSING and not is_number(cell)
    ]
    fresh = [cell for cell, column in words if cell not in column]
    if set(map(name_key, fresh)) & set(map(name_key, expected)):
        return True
    numbers = [cell for cell in first if is_number(cell)]
    if not numbers:
        return 2 * len(fresh) >= len(words)
    if len(numbers) > 2 and numbers == [str(i) for i in range(len(numbers))]:
        return len(fresh) == len(words)  # The names that pandas gives.
    # Names can be numbers, such as years or wavelengths, but then they come in order.
    ordered = all((len(a), a) < (len(b), b) for a, b in pairwise(numbers))
    above_numbers = sum(2 * sum(map(is_number, column)) > len(column) for _, column in words)
    return above_numbers > (0 if ordered else len(numbers))
