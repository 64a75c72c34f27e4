"""Where the table is in a text: its separator, title lines, header and decimal mark."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from objectives.errors import FewestError
from objectives.files import limits
from objectives.files.numbers import decimal_mark, is_missing, is_number

_SEPARATORS = "\t;|,"  # Commas come last because they are also found inside numbers.
_QUOTED_CELL = re.compile(rf'(?<![^{_SEPARATORS}\n])("[^"]*")+')  # It may span lines.
_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 5_000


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
    decimal: str | None  # The mark that the numbers prove.
    usual_decimal: str | None  # The one that goes with the separator.


def records(data: bytes, name: str, separator: str, strict: bool = False) -> Iterator[Record]:
    """The rows that hold anything. Slow: for the first rows, and for naming a fault's line."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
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
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name)).casefold()


def find_layout(data: bytes, name: str, expected: Collection[str]) -> Layout:
    """`expected` holds column names that would prove a line to be the header."""
    separator, width = _find_separator(data, name)
    sample = islice(records(data, name, separator), min(_SAMPLE_ROWS, 40 + _SAMPLE_CELLS // width))
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in sample]
    if not rows:
        raise FewestError(f"{name} is empty.")
    start = _first_full_row(rows, width)
    if _is_header(rows[start].cells, [row.cells for row in rows[start + 1 :]], expected):
        header, skipped = rows[start].cells, rows[start].last_line
    else:
        start = next(i for i, row in enumerate(rows) if i == start or not _is_title(row, width))
        header, skipped = None, rows[start].line - 1
    body = rows[start + (header is not None) :]
    cells = [cell for row in body for cell in row.cells][:_SAMPLE_CELLS]
    commas = separator == ";" and any("," in cell and is_number(cell) for cell in cells)
    usual = "," if commas else None
    return Layout(separator, width, header, start, skipped, decimal_mark(cells), usual)


def _find_separator(data: bytes, name: str) -> tuple[str, int]:
    """The separator that splits the most lines alike, and into how many fields."""
    lines = filter(str.strip, io.TextIOWrapper(io.BytesIO(data), "utf-8"))
    sample = _QUOTED_CELL.sub("", "".join(islice(lines, _SAMPLE_ROWS))).split("\n")
    separator, best = ",", 0
    for candidate in _SEPARATORS:
        counts = Counter(line.count(candidate) for line in sample if candidate in line)
        if (alike := max(counts.values(), default=0)) > 1.2 * best:
            separator, best = candidate, alike
    fields = 1 + max((line.count(separator) for line in sample), default=0)
    limits.check(name, fields, limits.COLUMNS, "columns")
    rows = islice(records(data, name, separator), _SAMPLE_ROWS)
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1 or not best)
    return separator, max(widths, key=lambda width: (widths[width], width), default=1)


def _first_full_row(rows: list[Record], width: int) -> int:
    """Spreadsheets pad a title to the table's width, so its filled cells are what tell."""
    wide = [i for i, row in enumerate(rows) if len(row.cells) >= width - 1] or [0]
    usual = sorted(_filled(rows[i]) for i in wide)[len(wide) // 2]
    for i in wide:
        following = [row.cells for row in rows[i + 1 :]]
        above_header = (
            following
            and _filled(rows[i]) < _filled(rows[i + 1])
            and not any(map(is_number, following[0]))
            and _words_above_numbers(following[0], following[1:])
        )
        if 2 * _filled(rows[i]) > usual and not above_header:
            return i
    return 0


def _filled(row: Record) -> int:
    return sum(map(bool, row.cells))


def _is_title(row: Record, width: int) -> bool:
    """Words, or a line of counts such as `5000,10`: not a row with a field missing."""
    return 2 * len(row.cells) < width or not any(map(is_number, row.cells))


def _is_header(first: list[str], below: list[list[str]], expected: Collection[str]) -> bool:
    named = [(cell, _column(below, i)) for i, cell in enumerate(first) if _has_value(cell)]
    words = [cell for cell, _ in named if not is_number(cell)]
    fresh = [cell for cell, column in named if cell not in column and not is_number(cell)]
    if set(map(name_key, fresh)) & set(map(name_key, expected)):
        return True
    numbers = [cell for cell, _ in named if is_number(cell)]
    above_numbers = _words_above_numbers(first, below)
    if not numbers:
        return above_numbers > 0 or 2 * len(fresh) >= len(words)
    if len(fresh) < len(words):
        return False
    if len(numbers) > 2 and numbers == [str(i) for i in range(len(numbers))]:
        return True  # The names that pandas gives.
    # Names can be numbers, such as years or wavelengths, but then they come in order.
    ordered = len(numbers) > 2 and all((len(a), a) < (len(b), b) for a, b in pairwise(numbers))
    return above_numbers > (0 if ordered else len(numbers))


def _words_above_numbers(first: list[str], below: list[list[str]]) -> int:
    words = [i for i, cell in enumerate(first) if _has_value(cell) and not is_number(cell)]
    columns = (_column(below[:20], i) for i in words)
    return sum(2 * sum(map(is_number, column)) > len(column) for column in columns)


def _column(rows: list[list[str]], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and _has_value(row[index])]


def _has_value(cell: str) -> bool:
    return not is_missing(cell)
