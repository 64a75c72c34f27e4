"""The columns of a NumPy array or a DataFrame. Numbers never pass through text.

An array needs only NumPy, unless it holds numbers that are written as text.
"""

from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files.numbers import Parsed

if TYPE_CHECKING:
    import pandas as pd

_SCALARS = (int, float, str, np.generic)
_TYPES = {"b": "bool", "i": "int", "u": "int", "f": "float"}


@dataclass(frozen=True, eq=False)
class Values:
    """Numbers, booleans, dates or durations."""

    values: Array

    @property
    def kind(self) -> str:
        return {"b": "category", "M": "date"}.get(self.values.dtype.kind, "")

    @property
    def type(self) -> str:
        return _TYPES.get(self.values.dtype.kind, "str")

    def __len__(self) -> int:
        return len(self.values)

    def cell(self, row: int) -> str:
        return _written(self.values[row])

    def words(self) -> tuple[list[str], Array]:
        distinct, codes = np.unique(self.values, return_inverse=True)
        return list(map(_written, distinct)), codes

    def parse(self, mark: str | None) -> Parsed:
        values = self.values
        if values.dtype.kind == "M":
            values = values - np.datetime64(0, "s")
        if values.dtype.kind == "m":
            values = values / np.timedelta64(1, "s")
        return Parsed(values.astype(float, copy=False), np.empty(0, int))


@dataclass(frozen=True, eq=False)
class Words:
    """Text: the distinct cells, and each row's index into them."""

    distinct: list[str]
    codes: Array
    type: str
    kind: str = ""

    def __len__(self) -> int:
        return len(self.codes)

    def cell(self, row: int) -> str:
        return self.distinct[int(self.codes[row])]

    def words(self) -> tuple[list[str], Array]:
        return self.distinct, self.codes

    def parse(self, mark: str | None) -> Parsed:
        from objectives.files.text import Text

        parsed = Text.of(self.distinct).parse(mark)
        text = np.flatnonzero(np.isin(self.codes, parsed.text))
        return parsed._replace(values=parsed.values[self.codes], text=text)


def array_column(values: Array) -> Values | Words:
    if values.dtype.kind in "biufMm":
        return Values(values)
    if values.dtype.kind in "cV":
        raise FewestError(f"Cells must be real numbers, text or dates, not {values.dtype}.")
    cells = values.tolist()
    types = set(map(type, cells)) - {type(None)}
    if bool not in types and all(issubclass(each, Real) for each in types):
        numbers = np.array(cells)  # Whole numbers stay whole, for they may be long ids.
        return Values(numbers.astype(float) if numbers.dtype == object else numbers)
    return _words(cells)


def frame_column(series: "pd.Series[Any]") -> Values | Words:
    import pandas as pd

    dtype = series.dtype
    if dtype.kind == "M":
        return array_column(pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy())
    if isinstance(dtype, np.dtype) or dtype.kind in "iufm":  # <NA> among numbers gives NaN.
        return array_column(series.to_numpy())
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    words = _words(list(distinct))
    kind = "category" if isinstance(dtype, pd.CategoricalDtype) else ""
    return replace(words, codes=words.codes[codes], kind=kind)


def _words(cells: list[Any]) -> Words:
    places: dict[str, int] = {}
    codes = [places.setdefault(_written(cell), len(places)) for cell in cells]
    kinds = {np.dtype(each).kind for each in set(map(type, cells)) if issubclass(each, _SCALARS)}
    cell_type = _TYPES.get(kinds.pop(), "str") if len(kinds) == 1 else "str"
    return Words(list(places), np.array(codes, np.int32), cell_type)


def _written(cell: object) -> str:
    if isinstance(cell, str | bytes):
        return str(cell) if isinstance(cell, str) else cell.decode(errors="replace")
    text = str(cell).removesuffix(".0")
    return "" if text in ("None", "nan", "NaT", "<NA>") else text
