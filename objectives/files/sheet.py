"""The one reader of users' rows. A file's cells stay text until a caller asks for numbers."""

import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files import limits
from objectives.files.dates import Dates, parse_dates
from objectives.files.layout import name_key
from objectives.files.memory import array_column, frame_column
from objectives.files.numbers import Parsed, is_number
from objectives.files.source import File, Source

if TYPE_CHECKING:
    import pandas as pd

FAULTS_SHOWN = 5
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|index|idx)|row|rowid|no\.?|#|unnamed: 0)|.*[a-z]I[dD]")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")
_FORMULA_ERRORS = frozenset(
    ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
)


class Column(Protocol):
    @property
    def kind(self) -> str:
        """`category` or `date` where the column's own type says so."""

    @property
    def type(self) -> str | None:
        """`bool`, `int`, `float` or `str`. The cells of a text file have none."""

    def __len__(self) -> int: ...
    def cell(self, row: int) -> str: ...
    def words(self) -> tuple[list[str], Array]: ...
    def parse(self, mark: str | None) -> Parsed: ...


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table's columns by name. Those that it does not name are `column 1` and so on."""

    name: str
    columns: Mapping[str, Column]
    has_header: bool
    notes: tuple[str, ...] = ()
    decimal: str | None = None  # The mark that the file's numbers prove.
    usual_decimal: str | None = None  # Failing that, the one that goes with its separator.
    lines: Callable[[Sequence[int]], list[int]] | None = None  # Where rows are in a text.
    matrix: Array | None = None  # All the columns at once, where they are numbers in memory.

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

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

    def is_named_as_id(self, column: str) -> bool:
        unnamed_first = self.has_header and column == "column 1"
        return unnamed_first or bool(_ID_NAME.fullmatch(column))

    def cell(self, column: str, row: int) -> str:
        return self.columns[column].cell(int(row))

    def texts(self, column: str) -> Array:
        words, codes = self.columns[column].words()
        return np.asarray(np.array(words, object)[codes])

    def words(self, column: str) -> tuple[list[str], Array]:
        """A column's distinct cells, and each row's index into them."""
        words, codes = self.columns[column].words()
        if errors := _FORMULA_ERRORS.intersection(words):
            rows = np.flatnonzero(np.isin(codes, [words.index(error) for error in errors]))
            raise self.refuse_cells(column, rows, "is a formula's error", "Correct or clear it.")
        return words, codes

    def parse(self, column: str, mark: str | None = None) -> Parsed:
        """A column's numbers. `mark` is the decimal mark, unless its own cells prove the other."""
        return self.columns[column].parse(mark or self.decimal or self.usual_decimal)

    def numbers(self, column: str) -> Array:
        """A column that must hold only numbers and empty cells."""
        return self.checked(column, self.parse(column))

    def checked(self, column: str, parsed: Parsed, advice: str = "") -> Array:
        """The values that `parse` gave, unless it found a fault."""
        if len(text := parsed.text):
            problem = "is not a number"
            if all(is_number(self.cell(column, row)) for row in text[:FAULTS_SHOWN]):
                problem = "is unclear: write numbers with one decimal mark and no thousands mark"
            raise self.refuse_cells(column, text, problem, advice)
        if len(huge := np.flatnonzero(np.abs(parsed.values) > limits.MAGNITUDE)):
            problem = f"is past the limit of {limits.MAGNITUDE:g}"
            raise self.refuse_cells(column, huge, problem, advice)
        return parsed.values

    def dates(self, column: str, day_first: bool | None = None) -> Dates:
        if self.columns[column].kind == "date":
            return Dates(*self.parse(column)[:2])
        return parse_dates(*self.words(column), day_first)

    def checked_dates(self, column: str, found: Dates, advice: str = "") -> Array:
        """The seconds that `dates` gave, unless it found a fault."""
        if len(found.text):
            raise self.refuse_cells(column, found.text, "is not a date", advice)
        if found.unclear:
            rows = np.flatnonzero(np.abs(self.dates(column, True).values - found.values) > 0)
            problem = "could have its day or its month first"
            raise self.refuse_cells(column, rows, problem, "Write dates as 2024-01-31.")
        return found.values

    def places(self, rows: Sequence[int]) -> list[str]:
        """Where a user finds each of these rows."""
        if self.lines:
            return [f"line {line}" for line in self.lines(rows)]
        return [f"row {row + 1}" for row in rows]

    def refusal(self, causes: Mapping[int, str], total: int, advice: str = "") -> FewestError:
        """An error that names the place of each row in `causes`, out of `total` faulty rows."""
        faults = zip(self.places(list(causes)), causes.values(), strict=True)
        shown = "; ".join(f"{place}: {cause}" for place, cause in faults)
        more = f"; and {total - len(causes):,} more" if total > len(causes) else ""
        return FewestError(f"{self.name}, {shown}{more}. {advice}".strip())

    def refuse_cells(self, column: str, rows: Array, problem: str, advice: str = "") -> FewestError:
        causes = {row: f"{self.quote(column, row)} {problem}" for row in rows[:FAULTS_SHOWN]}
        return self.refusal(causes, len(rows), advice)

    def quote(self, column: str, row: int) -> str:
        return f"{self.cell(column, row)[:60]!r} in {column!r}"


def listed(names: Collection[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in islice(names, most)) + more


def read_sheet(source: Source, expected: Collection[str] = ()) -> Sheet:
    """Read a table. `expected` holds column names that the caller knows of, if any."""
    if isinstance(source, zipfile.Path):
        return _of_file(source, expected)
    if isinstance(source, str | PathLike):
        return _of_file(Path(source), expected)
    if isinstance(source, np.ndarray):
        return _of_array(source)
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        return _of_frame(source, "DataFrame")
    raise FewestError(
        f"Rows must be a file's path, a DataFrame or a NumPy array, not {type(source).__name__}."
    )


def _of_file(path: File, expected: Collection[str]) -> Sheet:
    from objectives.files import delimited, opening

    content, notes = opening.open_table(path)
    if not isinstance(content, bytes):
        return _of_frame(content, path.name)
    table = delimited.read(content, path.name, expected)
    layout = table.layout
    columns = _named(f"{path.name}, line {layout.skipped_lines}", table.header, table.columns)
    sheet = Sheet(
        path.name,
        columns,
        has_header=layout.header is not None,
        notes=(*notes, *table.notes),
        decimal=layout.decimal,
        usual_decimal=layout.usual_decimal,
        lines=table.lines,
    )
    _refuse_units_and_totals(sheet)
    return sheet


def _refuse_units_and_totals(sheet: Sheet) -> None:
    """The rows that spreadsheets put around the data, which would pass for data."""
    first, last = next(iter(sheet.columns)), len(sheet) - 1
    if sheet.has_header and all(sheet.cell(name, 0) in ("", "-") for name in sheet.columns):
        raise sheet.refusal({0: "this row holds no values"}, 1, "Remove it.")
    word = sheet.cell(first, last)
    if last and _TOTAL.fullmatch(word) and (sheet.texts(first) == word).sum() == 1:
        raise sheet.refusal({last: f"{word!r} starts a row of totals"}, 1, "Remove it.")


def _of_array(array: Array) -> Sheet:
    _check_shape("The array", array.shape)
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(array), np.array(None), array.data)
    array = np.asarray(array)
    columns = _named("array", [""] * array.shape[1], [array_column(cells) for cells in array.T])
    return Sheet("array", columns, False, matrix=array if array.dtype.kind in "iuf" else None)


def _of_frame(frame: "pd.DataFrame", name: str) -> Sheet:
    _check_shape(name, frame.shape)
    cells = [frame_column(series) for _, series in frame.items()]
    columns = _named(name, [str(title) for title in frame.columns], cells)
    sheet = Sheet(name, columns, has_header=all(isinstance(t, str) for t in frame.columns))
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        return replace(sheet, matrix=frame.to_numpy())
    return sheet


def _check_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise FewestError(f"{name} must have rows and columns, but its shape is {shape}.")
    limits.check(name, shape[1], limits.COLUMNS, "columns")


def _named(where: str, header: list[str], columns: Sequence[Column]) -> dict[str, Column]:
    names = [" ".join(word.split()) or f"column {i}" for i, word in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise FewestError(f"{where}: more than one column is named {listed(repeated)}.")
    return dict(zip(names, columns, strict=True))
