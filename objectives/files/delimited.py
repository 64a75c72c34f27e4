"""From delimited text to its columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from objectives.errors import FewestError
from objectives.files.layout import Layout, Record, find_layout, records
from objectives.files.numbers import is_number
from objectives.files.text import Text


@dataclass(frozen=True, eq=False)
class Delimited:
    name: str
    data: bytes
    layout: Layout
    header: list[str]  # One for each column, empty where it has no name.
    columns: list[Text]
    notes: list[str]

    def lines(self, rows: Sequence[int]) -> list[int]:
        """The line on which each of these rows starts."""
        skipped = self.layout.skipped_lines
        line_count = self.data.count(b"\n") + (not self.data.endswith(b"\n"))
        if line_count == skipped + len(self.columns[0]):
            return [skipped + 1 + row for row in rows]
        body = islice(_body(self.data, self.name, self.layout), max(rows) + 1)
        starts = [record.line for record in body]
        return [starts[row] for row in rows]


def read(data: bytes, name: str, expected: Collection[str]) -> Delimited:
    data, notes = _tidy(data), []
    layout = find_layout(data, name, expected)
    cells = _read_cells(data, name, layout)
    header = layout.header or [""] * layout.width
    if layout.title_lines:
        notes.append(f"{name}: skipped {layout.title_lines} title line(s) above the table.")
    if any(map(is_number, header)):
        notes.append(f"{name}: line {layout.skipped_lines} was read as the columns' names.")
    if len(header) == layout.width - 1 and _is_empty(cells[-1]):  # Rows end in a separator.
        header = [*header, ""]
    elif len(header) == layout.width - 1:
        header = ["", *header]
        notes.append(
            f"{name}: the header lacks one name, so its names were moved right, as R's row names "
            f"need: {header[1]!r} is the second column. If that is wrong, add the missing name."
        )
    if len(header) < layout.width or any(header[layout.width :]):
        raise FewestError(
            f"{name}, line {layout.skipped_lines}: the header has {len(header)} fields, "
            f"but the rows have {layout.width}."
        )
    header = header[: layout.width]
    for edge in (0, -1):  # Margins. An empty column between others holds its place.
        while not header[edge] and _is_empty(cells[edge]):
            del header[edge], cells[edge]
    return Delimited(name, data, layout, header, list(map(Text, cells)), notes)


def _tidy(data: bytes) -> bytes:
    """Rewrite the forms that the parser cannot read, keeping each row on its line."""
    head = data[: 1 << 16]
    if not re.search(rb"[,;\t|]", head):  # Columns lined up with spaces.
        return re.sub(rb"(?<=\S) +(?=\S)", b"\t", data)
    # Two tabs are an empty cell, unless the lines agree better when a run of them is one.
    if b"\t\t" in head and _lines_alike(head, rb"\t+") > _lines_alike(head, rb"\t"):
        return re.sub(rb"\t+", b"\t", data)
    return re.sub(rb'([,;]) +"', rb'\1"', data) if re.search(rb'[,;] +"', head) else data


def _lines_alike(text: bytes, separator: bytes) -> int:
    lines = (line for line in text.splitlines() if b"\t" in line.strip())
    return max(Counter(len(re.findall(separator, line)) for line in lines).values(), default=0)


def _read_cells(data: bytes, name: str, layout: Layout) -> list[pa.ChunkedArray]:
    if next(_body(data, name, layout), None) is None:
        raise FewestError(f"{name} has no rows of data.")
    line_ends = islice(re.finditer(rb"\r\n?|\n", data), layout.skipped_lines)
    start = max((match.end() for match in line_ends), default=0)
    keys, quoted = [str(i) for i in range(layout.width)], data.find(b'"', start) >= 0
    blank = " \t\u00a0" + layout.separator
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=max(1 << 20, layout.width << 14),
                column_names=keys,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=quoted,
                invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(keys, pa.string())
            ),
        ).columns
    except pa.ArrowInvalid as error:
        _refuse_ragged_rows(data, name, layout)
        raise FewestError(f"Cannot read {name}: {error}") from None
    if quoted and any(pc.any(pc.match_substring(cells, "\n")).as_py() for cells in columns):
        _refuse_ragged_rows(data, name, layout)  # A stray quotation mark swallows later rows.
    spaces = {" ", "\t", "\u00a0"} - {layout.separator}
    if any(data.find(space.encode(), start) >= 0 for space in spaces):
        columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
    filled = pc.not_equal(columns[0], "")
    for cells in columns[1:]:
        if pc.all(filled).as_py():
            return list(columns)
        filled = pc.or_(filled, pc.not_equal(cells, ""))
    return [cells.filter(filled) for cells in columns]


def _is_empty(column: pa.ChunkedArray) -> bool:
    return not pc.max(pc.binary_length(column)).as_py()


def _body(data: bytes, name: str, layout: Layout, strict: bool = False) -> Iterator[Record]:
    rows = records(data, name, layout.separator, strict)
    return (row for row in rows if row.line > layout.skipped_lines)


def _refuse_ragged_rows(data: bytes, name: str, layout: Layout) -> None:
    for row in _body(data, name, layout, strict=True):
        if len(row.cells) != layout.width:
            raise FewestError(
                f"{name}, line {row.line}: {len(row.cells)} field(s), "
                f"where other rows have {layout.width}."
            )
