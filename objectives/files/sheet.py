"""The one reader of users' files. Cells stay text until a caller asks for numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files import limits, numbers
from objectives.files.layout import Layout, Record, find_layout, name_key, records
from objectives.files.opening import File, open_text

FAULTS_SHOWN = 5
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|index|idx)|row|rowid|no\.?|#|unnamed: 0)|.*[a-z]I[dD]")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's columns by name. Those that the file does not name are `column 1` and so on."""

    name: str
    columns: dict[str, pa.ChunkedArray]
    notes: tuple[str, ...]
    layout: Layout
    data: bytes

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def has_header(self) -> bool:
        return self.layout.header is not None

    def find(self, name: str) -> str | None:
        """The file's spelling of a column's name."""
        if name in self.columns:
            return name
        matches = self._names_by_key.get(name_key(name), [])
        return matches[0] if len(matches) == 1 else None

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(name_key(name), []).append(name)
        return names

    def choose(self, wanted: str, option: str) -> str:
        """The column that a user means by a name, or by a position from 1 (-1 is the last)."""
        names = list(self.columns)
        if found := self.find(wanted):
            return found
        if re.fullmatch(r"-?[0-9]{1,9}", wanted) and 0 < abs(int(wanted)) <= len(names):
            return names[int(wanted) - (int(wanted) > 0)]
        known = f"one of {listed(names)}, or " if self.has_header else ""
        raise FewestError(
            f"{option}: {self.name} has no column {wanted!r}. "
            f"Give {known}a position from 1 to {len(names)} (-1 is the last)."
        )

    def cell(self, column: str, row: int) -> str:
        return str(self.columns[column][int(row)].as_py())

    def words(self, column: str) -> tuple[list[str], Array]:
        """A column's distinct cells, and each row's index into them."""
        coded = self.columns[column].combine_chunks().dictionary_encode()
        return coded.dictionary.to_pylist(), coded.indices.to_numpy()

    def parse(self, column: str) -> tuple[Array, Array]:
        """A column's values, NaN where there is none, and the rows that hold other text."""
        return numbers.parse(self.columns[column], self.layout.decimal)

    def numbers(self, column: str) -> Array:
        """A column that must hold only numbers and empty cells."""
        return self.checked(column, *self.parse(column))

    def checked(self, column: str, values: Array, text: Array, advice: str = "") -> Array:
        """The values that `parse` gave, unless it found a fault."""
        faults = text if len(text) else np.flatnonzero(np.abs(values) > limits.MAGNITUDE)
        if not len(faults):
            return values

        def cause(cell: str) -> str:
            if not len(text):
                problem = f"past the limit of {limits.MAGNITUDE:g}"
            elif numbers.is_number(cell):
                problem = "unclear: write numbers with one decimal mark and no thousands mark"
            else:
                problem = "not a number"
            return f"{cell[:60]!r} in {column!r} is {problem}"

        causes = {row: cause(self.cell(column, row)) for row in faults[:FAULTS_SHOWN]}
        raise self.refusal(causes, len(faults), advice)

    def is_named_as_id(self, column: str) -> bool:
        unnamed_first = self.has_header and column == "column 1"
        return unnamed_first or bool(_ID_NAME.fullmatch(column))

    def refusal(self, causes: Mapping[int, str], total: int, advice: str = "") -> FewestError:
        """An error that names the line of each row in `causes`, out of `total` faulty rows."""
        rows = enumerate(islice(_body(self.data, self.name, self.layout), max(causes) + 1))
        lines = {record.line: causes[row] for row, record in rows if row in causes}
        return _refusal(self.name, lines, total, advice)


def listed(names: Collection[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in islice(names, most)) + more


def read_sheet(path: File, expected: Collection[str] = ()) -> Sheet:
    """Read a table. `expected` holds column names that the caller knows of, if any."""
    name = path.name
    data, notes = open_text(path)
    data = _tidy(data)
    layout = find_layout(data, name, expected)
    cells = _read_cells(data, name, layout)
    if layout.title_lines:
        notes.append(f"{name}: skipped {layout.title_lines} title line(s) above the table.")
    if layout.header and any(map(numbers.is_number, layout.header)):
        notes.append(f"{name}: line {layout.skipped_lines} was read as the columns' names.")
    return Sheet(name, _name_columns(cells, name, layout), tuple(notes), layout, data)


def _tidy(data: bytes) -> bytes:
    """Rewrite the two forms that the parser cannot read, keeping each row on its line."""
    head = data[: 1 << 16]
    if not re.search(rb"[,;\t|]", head):  # Columns lined up with spaces.
        return re.sub(rb"(?<=\S) +(?=\S)", b"\t", data)
    return re.sub(rb'([,;]) +"', rb'\1"', data) if re.search(rb'[,;] +"', head) else data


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


def _name_columns(
    cells: list[pa.ChunkedArray], name: str, layout: Layout
) -> dict[str, pa.ChunkedArray]:
    def is_empty(column: pa.ChunkedArray) -> bool:
        return not pc.max(pc.binary_length(column)).as_py()

    header = [" ".join(word.split()) for word in layout.header or [""] * layout.width]
    if len(header) == layout.width - 1:  # Rows end in a separator, or start with R's row names.
        header = [*header, ""] if is_empty(cells[-1]) else ["", *header]
    if len(header) < layout.width or any(header[layout.width :]):
        cause = f"the header has {len(header)} fields, but the rows have {layout.width}"
        raise _refusal(name, {layout.skipped_lines: cause}, 1)
    kept = list(zip(header, cells, strict=False))
    for edge in (0, -1):  # Margins. An empty column between others holds its place.
        while not kept[edge][0] and is_empty(kept[edge][1]):
            del kept[edge]
    names = [word or f"column {i}" for i, (word, _) in enumerate(kept, 1)]
    if repeated := [word for word, count in Counter(names).items() if count > 1]:
        cause = f"more than one column is named {listed(repeated)}"
        raise _refusal(name, {layout.skipped_lines: cause}, 1)
    return {word: column for word, (_, column) in zip(names, kept, strict=True)}


def _body(data: bytes, name: str, layout: Layout, strict: bool = False) -> Iterator[Record]:
    rows = records(data, name, layout.separator, strict)
    return (row for row in rows if row.line > layout.skipped_lines)


def _refuse_ragged_rows(data: bytes, name: str, layout: Layout) -> None:
    for row in _body(data, name, layout, strict=True):
        if len(row.cells) != layout.width:
            cause = f"{len(row.cells)} field(s), where other rows have {layout.width}"
            raise _refusal(name, {row.line: cause}, 1)


def _refusal(name: str, causes: Mapping[int, str], total: int, advice: str = "") -> FewestError:
    shown = "; ".join(f"line {line}: {cause}" for line, cause in causes.items())
    more = f"; and {total - len(causes):,} more" if total > len(causes) else ""
    return FewestError(f"{name}, {shown}{more}. {advice}".strip())
