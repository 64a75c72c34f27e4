"""A table's class column."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files import limits
from objectives.files.numbers import is_missing, is_number
from objectives.files.sheet import FAULTS_SHOWN, Sheet, listed
from objectives.tables.categories import are_truths, category_key, category_stem, places_among


def find_classes(sheet: Sheet, label: str) -> tuple[tuple[str, ...], list[str]]:
    """The classes in order, each under its commonest spelling, and notes for the user."""
    words, codes = sheet.words(label)
    _refuse_quantity(sheet, label, len(words))
    advice = f"Is {label!r} the class column?"
    limits.check(sheet.name, len(words), limits.CLASSES, "classes", advice)
    if sheet.columns[label].type:  # A program chose these labels, so each means itself.
        return tuple(sorted(filter(None, words), key=_order)), []
    unknown = _words_for_no_class(words)
    # Among single letters, `a` and `A` may well be two classes.
    letters = all(len(word) == 1 for word in words if word not in unknown)
    spellings = defaultdict(list)
    for _, word in sorted(zip(-np.bincount(codes), words, strict=True)):
        if word not in unknown:
            spellings[word if letters else category_stem(word)].append(word)
    classes = [key if is_number(key) else same[0] for key, same in spellings.items()]
    notes = [
        f"Read as one class: {listed(same)}."
        for key, same in spellings.items()
        if len(same) > 1 and not is_number(key)
    ]
    return tuple(sorted(classes, key=_order)), notes


def class_numbers(sheet: Sheet, label: str, classes: Sequence[str]) -> Array:
    words, codes = sheet.words(label)
    y = _places(words, classes)[codes]
    if len(unknown := np.flatnonzero(y < 0)):
        cells = {row: sheet.cell(label, row) for row in unknown[:FAULTS_SHOWN]}
        causes = {
            row: f"no class is given in {label!r}" + (f", only {cell!r}" if cell else "")
            if is_missing(cell)
            else f"the training rows have no class {cell[:60]!r}"
            for row, cell in cells.items()
        }
        raise sheet.refusal(causes, len(unknown), "Correct or remove such rows.")
    return np.asarray(y)


def given_classes(
    sheet: Sheet, label: str, classes: Sequence[str], required: bool
) -> tuple[Array | None, list[str]]:
    """A further file's class numbers, if it gives them all, and notes for the user."""
    words = sheet.words(label)[0]
    places = dict(zip(words, _places(words, classes), strict=True))
    absent = [word for word, place in places.items() if place < 0 and is_missing(word)]
    if absent and not required:
        note = f"{sheet.name}: some rows have no class, so none is scored."
        return None, [note] if len(absent) < len(words) else []
    y = class_numbers(sheet, label, classes)
    respelled = [
        f"{word!r} as {classes[place]!r}"
        for word, place in places.items()
        if category_key(word) != category_key(classes[place])
    ]
    note = f"{sheet.name}: classes were matched to training's: {', '.join(respelled[:5])}."
    return y, [note] if respelled else []


def _places(words: list[str], classes: Sequence[str]) -> Array:
    """A class may be called `None`, but an empty cell is not that class."""
    keys = set(map(category_key, classes))
    absent = [is_missing(word) and category_key(word) not in keys for word in words]
    return np.where(absent, np.int16(-1), places_among(words, classes))


def _words_for_no_class(words: list[str]) -> set[str]:
    """`None` is a class beside `mild`, `-` beside `+`, `NA` beside `EU`; not beside 0 and 1."""
    others = [word for word in words if not is_missing(word)]
    classes: set[str] = set()
    if not (all(map(is_number, others)) or are_truths(others)):
        are_codes = all(word.isupper() or (len(word) < 3 and word.istitle()) for word in others)
        classes = {"none", "-", "--", "nat"} | ({"na"} if are_codes else set())
    return {word for word in words if is_missing(word) and word.lower() not in classes}


def _refuse_quantity(sheet: Sheet, label: str, distinct: int) -> None:
    if distinct <= 20 or sheet.columns[label].kind == "category":
        return
    values, text, *_ = sheet.parse(label)
    has_fractions = distinct > 50 and (values > np.floor(values)).any()
    if not len(text) and (has_fractions or distinct > min(len(sheet) / 2, limits.CLASSES)):
        raise FewestError(
            f"{sheet.name}: {label!r} holds {distinct:,} different numbers, so it is a quantity. "
            "Fewest classifies, and does not do regression. Check --label, or cut the values "
            "into a few ranges."
        )


def _order(name: str) -> tuple[float, str, str]:
    is_plain_number = name.removeprefix("-").replace(".", "", 1).isdecimal()
    return float(name) if is_plain_number else np.inf, name.lower(), name
