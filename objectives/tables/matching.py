"""Reading further rows, to test or to classify, as the training rows were read."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Inputs, Rows
from objectives.errors import FewestError
from objectives.files import limits
from objectives.files.sheet import Sheet, listed, read_sheet
from objectives.files.source import Source
from objectives.tables.encoding import Encoding, each_input, encode
from objectives.tables.labels import given_classes
from objectives.tables.rereading import Rereader


def read_inputs(
    source: Source,
    encoding: Encoding,
    classes: Sequence[str],
    needed: Collection[str] | None = None,
) -> Inputs:
    """Rows to classify. If `needed` names the columns that matter, no others are read."""
    sheet, y = read_sheet(source, encoding["file_columns"]), None
    names = match_columns(sheet, encoding, needed)
    x, notes = encode_sheet(sheet, encoding, names, needed)
    if label := names.get(encoding["label"]):
        y, class_notes = given_classes(sheet, label, classes, required=False)
        notes += class_notes
    used = {label, *(names.get(column["name"]) for column in encoding["inputs"])}
    spare = [name for name in sheet.columns if name not in used and sheet.is_named_as_id(name)]
    if not spare:
        return Inputs(x, y, None, (*sheet.notes, *notes))
    ids = next((name for name in spare if name.lower() == "id"), spare[-1])
    heading = "id" if ids == "column 1" else ids
    return Inputs(x, y, sheet.texts(ids), (*sheet.notes, *notes), heading)


def read_labelled(
    source: Source, encoding: Encoding, classes: Sequence[str]
) -> tuple[Rows, list[str]]:
    """Rows that must all have their class, and notes for the user."""
    sheet = read_sheet(source, encoding["file_columns"])
    names = match_columns(sheet, encoding)
    if encoding["label"] not in names:
        raise FewestError(f"{sheet.name} lacks the class column {encoding['label']!r}.")
    x, notes = encode_sheet(sheet, encoding, names)
    y, class_notes = given_classes(sheet, names[encoding["label"]], classes, required=True)
    assert y is not None
    return Rows(x, y, sheet.name), [*sheet.notes, *notes, *class_notes]


def match_columns(
    sheet: Sheet, encoding: Encoding, needed: Collection[str] | None = None
) -> dict[str, str]:
    """The sheet's name for each training column that it has. Without names, order decides."""
    label, columns = encoding["label"], encoding["file_columns"]
    read = {column["name"] for column in encoding["inputs"]}
    inputs = [name for name in columns if name in read]
    wanted = [name for name in inputs if needed is None or name in needed]
    if sheet.has_header and encoding["header"]:
        found = {name: match for name in columns if (match := sheet.find(name))}
        if missing := [name for name in wanted if name not in found]:
            raise FewestError(f"{sheet.name} lacks the training column(s) {listed(missing)}.")
        return found
    unlabelled = [name for name in columns if name != label]
    ungrouped = [name for name in unlabelled if name != encoding.get("group")]
    used = [name for name in columns if name == label or name in read]
    # A row one field short is taken to lack its class, not a column that was left out.
    for order in (columns, unlabelled, ungrouped, used, inputs, wanted):
        if len(order) == len(sheet.columns):
            return dict(zip(order, sheet.columns, strict=True))
    raise FewestError(
        f"{sheet.name} has {len(sheet.columns)} columns, and the training file has {len(columns)}. "
        "Unless both have a header, their columns must be the same and in the same order."
    )


def encode_sheet(
    sheet: Sheet, encoding: Encoding, names: dict[str, str], needed: Collection[str] | None = None
) -> tuple[Array, list[str]]:
    """The network's inputs for each row, and notes on the cells that needed a decision."""
    check_size(sheet, encoding)
    reader = Rereader(sheet)
    if (x := _encode_matrix(sheet, encoding, names, reader)) is not None:
        return x, reader.notes()
    cells = [
        reader.read(names[column["name"]], column)
        if needed is None or column["name"] in needed
        else np.full(len(sheet), -1 if "categories" in column else np.nan)
        for column in encoding["inputs"]
    ]
    return encode(cells, encoding), reader.notes()


def _encode_matrix(
    sheet: Sheet, encoding: Encoding, names: dict[str, str], reader: Rereader
) -> Array | None:
    """Plain numbers in memory go in all at once, which is many times faster than by column."""
    inputs, matrix = encoding["inputs"], sheet.matrix
    are_plain = all(
        c["name"] in names and "categories" not in c and "date" not in c for c in inputs
    )
    if matrix is None or not are_plain:
        return None
    position = {name: place for place, name in enumerate(sheet.columns)}
    places = [position[names[column["name"]]] for column in inputs]
    if places != list(position.values()):
        matrix = matrix[:, places]
    fills, offsets = (np.array([column[part] for column in inputs]) for part in ("fill", "offset"))
    with np.errstate(over="ignore"):
        x = (matrix - offsets if offsets.any() else matrix).astype(np.float32, copy=False)
    has_empty: Any = np.zeros(len(inputs), bool)
    if np.isnan(least := x.min()):
        empty = np.isnan(x)
        x, has_empty = np.where(empty, (fills - offsets).astype(np.float32), x), empty.any(axis=0)
        least = x.min()
    if max(-least, x.max()) > limits.MAGNITUDE:
        return None  # Reading by column names the cell.
    for place, column in enumerate(inputs):
        reader.review(column, matrix[:, place], bool(has_empty[place]))
    return x


def check_size(sheet: Sheet, encoding: Encoding) -> None:
    inputs = len(each_input(encoding))
    limits.check(sheet.name, inputs, limits.COLUMNS, "inputs (each category is one)")
    limits.check(sheet.name, len(sheet) * inputs, limits.VALUES, "values (rows times inputs)")
