"""How a table's columns become a network's inputs. Needs only NumPy.

`encoding["inputs"]` lists the columns that are read, in order. Each is one of:

- `{"name", "fill", "offset"}`: one input, the number (`fill` if the cell is empty) minus `offset`,
  subtracted in double precision. With `"date"`, the number is seconds since 1970.
- `{"name", "categories"}`: one input for each category, 1 where the cell is that category and 0
  elsewhere, so that an unseen category gives all zeros.
- `{"name", "categories": [one], "other", "fill"}`: a column of two values. One input: 1 for the
  category, 0 for the other, and `fill` for anything else.

A number may also say how training wrote it, which settles how another file is read: `range`,
`whole`, `decimal`, `percent` and `day_first`. Encodings from version 0.1 have none of these.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from objectives.arrays import Array
from objectives.tables.categories import places_among

Encoding = dict[str, Any]
Column = dict[str, Any]
_ROWS_PER_CHUNK = 1 << 13  # Writing a column at a time is fast only within the processor's cache.


class Input(NamedTuple):
    """One network input: a raw number, or `fill` for NaN, minus `offset`."""

    column: str
    category: str | None = None  # If set, the raw number is 1 for this category and 0 for others.
    fill: float = 0.0
    offset: float = 0.0
    is_date: bool = False


def each_input(encoding: Encoding | None, columns: Sequence[str] = ()) -> list[Input]:
    """With no encoding, as in poker, the `columns` go in as they are."""
    if not encoding:
        return [Input(name) for name in columns]
    return [
        Input(c["name"], category, c.get("fill", 0.0), c.get("offset", 0.0), "date" in c)
        for c in encoding["inputs"]
        for category in c.get("categories", [None])
    ]


def category_places(words: Sequence[str], column: Column) -> tuple[Array, Array]:
    """The input that each word sets to 1 (-1 for none), and whether training knew the word."""
    if "other" not in column:
        places = places_among(words, column["categories"])
        return places, places >= 0
    places = places_among(words, [column["other"], *column["categories"]])
    return np.where(places < 0, int(column["fill"]), places) - 1, places >= 0


def encode(cells: Sequence[Array], encoding: Encoding) -> Array:
    """The inputs, from each column's numbers or, for categories, each row's place."""
    columns = [
        (values, len(column["categories"]))
        if "categories" in column
        else (_centred(values, column), 0)
        for values, column in zip(cells, encoding["inputs"], strict=True)
    ]
    numbers = [values for values, categories in columns if not categories]
    dtype = _narrowest(numbers) if len(numbers) < len(columns) else np.float32
    x = np.zeros((len(cells[0]), len(each_input(encoding))), dtype)
    for start in range(0, len(x), _ROWS_PER_CHUNK):
        rows, first = slice(start, start + _ROWS_PER_CHUNK), 0
        for values, categories in columns:
            chunk = values[rows, None]
            width = categories or 1
            x[rows, first : first + width] = chunk == np.arange(width) if categories else chunk
            first += width
    return x


def _centred(values: Array, column: Column) -> Array:
    filled = np.where(np.isnan(values), column["fill"], values)
    return np.asarray(filled - column["offset"], np.float32)


def _narrowest(numbers: list[Array]) -> Any:
    """Categories multiply a row's width, so such rows take the least room that loses nothing."""
    with np.errstate(invalid="ignore"):
        for dtype in (np.int8, np.int16):
            if all((values.astype(dtype) == values).all() for values in numbers):
                return dtype
    return np.float32


def decode(
    x: Array, encoding: Encoding | None, columns: Sequence[str] = ()
) -> dict[str, list[str]]:
    """Each column's cells as text, for showing a few rows."""
    inputs, cells = iter(x.T.astype(float)), {}
    plain: list[Column] = [{"name": name, "offset": 0} for name in columns]
    for column in encoding["inputs"] if encoding else plain:
        if names := column.get("categories"):
            marks, other = np.array([next(inputs) for _ in names]).T, column.get("other", "")
            cells[column["name"]] = [names[row.argmax()] if row.any() else other for row in marks]
        else:
            cells[column["name"]] = [_written(value, column) for value in next(inputs)]
    return cells


def _written(value: float, column: Column) -> str:
    offset = column["offset"]
    if "date" in column:
        moment = str(np.datetime64(round(value + offset), "s"))
        return moment.removesuffix("T00:00:00").removeprefix("1970-01-01T").replace("T", " ")
    # Float32 holds seven digits, past any offset.
    return f"{float(f'{value:.7g}') + offset:{'.12g' if offset else '.7g'}}"


def describe(column: Column) -> str:
    """What a raw row holds for this column."""
    if "other" in column:
        return f"1 for {column['categories'][0]!r} and 0 for {column['other']!r}"
    if "categories" in column:
        return "one input for each of " + ", ".join(map(repr, column["categories"]))
    kind = "a date, in seconds since 1970" if "date" in column else "a number"
    share = " (7% is 0.07)" if column.get("percent") else ""
    return f"{kind}{share}; {column['fill']:.12g} if empty"


def typed_labels(encoding: Encoding, classes: Sequence[str]) -> Array:
    """The classes as the user's own labels. From a file, they are whole numbers or else text."""
    are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in classes)
    kind = encoding.get("label_type") or ("int" if are_whole else "str")
    names = np.array(classes)
    return np.asarray(names == "True") if kind == "bool" else names.astype(kind)
