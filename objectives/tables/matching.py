"""Reading a further file, to test or to classify, as the training file was read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from objectives.arrays import Array
from objectives.challenge import Inputs
from objectives.errors import FewestError
from objectives.files import limits
from objectives.files.sheet import Sheet, listed, read_sheet
from objectives.tables.encoding import category_key, encode
from objectives.tables.fitting import categories_of, input_names
from objectives.tables.labels import NO_LABEL, class_numbers


def read_inputs(path: Path, encoding: dict[str, Any], classes: Sequence[str]) -> Inputs:
    sheet, y = read_sheet(path, encoding["file_columns"]), None
    names = match_columns(sheet, encoding)
    x, notes = encode_sheet(sheet, encoding, names)
    if label := names.get(encoding["label"]):
        unlabelled = [word.lower() in NO_LABEL for word in sheet.words(label)[0]]
        if not any(unlabelled):
            y = class_numbers(sheet, label, classes)
        elif not all(unlabelled):
            notes.append(f"{sheet.name}: some rows have no class, so none is scored.")
    used = {label, *(names[column["name"]] for column in encoding["inputs"])}
    spare = [name for name in sheet.columns if name not in used and sheet.is_named_as_id(name)]
    ids = sheet.columns[spare[-1]].to_numpy() if spare else None
    return Inputs(x, y, ids, (*sheet.notes, *notes))


def match_columns(sheet: Sheet, encoding: dict[str, Any]) -> dict[str, str]:
    """The sheet's name for each training column that it has. Without names, order decides."""
    needed = [column["name"] for column in encoding["inputs"]]
    label, columns = encoding["label"], encoding["file_columns"]
    if sheet.has_header and encoding["header"]:
        found = {name: match for name in columns if (match := sheet.find(name))}
        if missing := [name for name in needed if name not in found]:
            raise FewestError(f"{sheet.name} lacks the training column(s) {listed(missing)}.")
        return found
    unlabelled = [name for name in columns if name != label]
    used = [name for name in columns if name in needed or name == label]
    # A row one field short is taken to lack its class, not a column that was left out.
    for order in (columns, unlabelled, used, needed):
        if len(order) == len(sheet.columns):
            return dict(zip(order, sheet.columns, strict=True))
    raise FewestError(
        f"{sheet.name} has {len(sheet.columns)} columns, and the training file has {len(columns)}. "
        "Unless both have a header, their columns must be the same and in the same order."
    )


def encode_sheet(
    sheet: Sheet, encoding: dict[str, Any], names: dict[str, str]
) -> tuple[Array, list[str]]:
    """The network's inputs for each row, and notes on the cells that needed a stand-in."""
    check_size(sheet, encoding)
    cells: dict[str, Any] = {}
    empty, unseen = [], []
    for column in encoding["inputs"]:
        name = column["name"]
        if "categories" in column:
            cells[name] = categories_of(sheet, names[name])
            if set(map(category_key, cells[name].categories)) - set(column["categories"]):
                unseen.append(name)
        else:
            cells[name] = sheet.numbers(names[name])
            if np.isnan(cells[name]).any():
                empty.append(name)
    treated = {
        "empty cells take the training rows' median": empty,
        "categories not seen in training count as none of the known ones": unseen,
    }
    notes = [f"{sheet.name}: {how} in {listed(which)}." for how, which in treated.items() if which]
    return encode(pd.DataFrame(cells, copy=False), encoding), notes


def check_size(sheet: Sheet, encoding: dict[str, Any]) -> None:
    inputs = len(input_names(encoding["inputs"]))
    limits.check(sheet.name, inputs, limits.COLUMNS, "inputs (each category is one)")
    limits.check(sheet.name, len(sheet) * inputs, limits.VALUES, "values (rows times inputs)")
