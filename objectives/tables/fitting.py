"""Deciding, from the training rows, how each column is read or why it is left out."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files.sheet import Sheet, listed
from objectives.tables.encoding import category_key

MAX_CATEGORIES = 100
_CONSTANT = "Left out, as constant or empty"
_IDS = "Left out, as ids or free text"
_FILLED = "Empty cells take the training rows' median"
_RARE = f"Only the {MAX_CATEGORIES} commonest categories are told apart"
Column = dict[str, Any]


def fit_inputs(
    sheet: Sheet, label: str, ignore: tuple[str, ...], training: Array
) -> tuple[list[Column], pd.DataFrame, list[str]]:
    """The inputs' encodings, all the sheet's rows ready for `encode`, and notes for the user."""
    inputs, cells, treated = [], {}, defaultdict(list)
    unused = {label, *(sheet.choose(name, "--ignore") for name in ignore)}
    for name in (name for name in sheet.columns if name not in unused):
        values, text = sheet.parse(name)
        if _is_numeric(values, text) and not (len(text) and sheet.is_named_as_id(name)):
            advice = "Correct it, or leave the column out with --ignore."
            content: Any = sheet.checked(name, values, text, advice)
            column, treatment = _fit_number(content, training, sheet.is_named_as_id(name))
        else:
            content = categories_of(sheet, name)
            column, treatment = _fit_category(content[training])
        if treatment:
            treated[treatment].append(name)
        if column:
            inputs.append({"name": name} | column)
            cells[name] = content
    notes = [f"{treatment}: {listed(columns)}." for treatment, columns in treated.items()]
    if not inputs:
        raise FewestError(" ".join([f"{sheet.name} has no column to learn from.", *notes]))
    return inputs, pd.DataFrame(cells, copy=False), notes


def categories_of(sheet: Sheet, name: str) -> "pd.Categorical[Any]":
    words, codes = sheet.words(name)
    return pd.Categorical.from_codes(codes, pd.Index(words))


def input_names(inputs: list[Column]) -> tuple[str, ...]:
    return tuple(
        column["name"] + ("" if category is None else f"={category}")
        for column in inputs
        for category in column.get("categories", [None])
    )


def _is_numeric(values: Array, text: Array) -> bool:
    """Numbers with a few words among them are faulty numbers; `2, 4, more` are categories."""
    if not len(text):
        return True
    numbers = values[~np.isnan(values)]
    return len(numbers) >= 9 * len(text) or len(np.unique(numbers)) > 20


def _fit_number(values: Array, training: Array, named_as_id: bool) -> tuple[Column | None, str]:
    known = values[training]
    known = known[~np.isnan(known)]
    if not len(known) or known.min() == known.max():
        return None, _CONSTANT
    if _is_id(values, named_as_id):
        return None, _IDS
    median = float(np.median(known[:: 1 + len(known) // 100_000]))
    # Float32 keeps seven digits, which a timestamp would spend on the part that never changes.
    offset = median if abs(median) > 100 * known.std() else 0.0
    return {"fill": median, "offset": offset}, _FILLED * bool(np.isnan(values).any())


def _is_id(values: Array, named_as_id: bool) -> bool:
    """Whole numbers that count the rows or, under a name such as `id`, seldom repeat."""
    counts_rows = len(values) >= 20 and np.ptp(values) == len(values) - 1
    if not (named_as_id or counts_rows) or (values % 1 > 0).any():
        return False
    distinct = len(pd.unique(values))
    return 2 * distinct > len(values) if named_as_id else distinct == len(values)


def _fit_category(cells: "pd.Categorical[Any]") -> tuple[Column | None, str]:
    by_word = np.bincount(cells.codes, minlength=len(cells.categories))
    if np.count_nonzero(by_word) > max(len(cells) / 2, 10):
        return None, _IDS
    counts = Counter[str]()
    for word, count in zip(cells.categories, by_word, strict=True):
        counts[category_key(word)] += count
    commonest = sorted(+counts, key=lambda key: (-counts[key], key))
    if len(commonest) == 1:
        return None, _CONSTANT
    kept = sorted(commonest[:MAX_CATEGORIES])
    return {"categories": kept}, _RARE * (len(commonest) > MAX_CATEGORIES)
