"""A table's class column."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from objectives.arrays import Array
from objectives.files import limits
from objectives.files.numbers import is_number
from objectives.files.sheet import FAULTS_SHOWN, Sheet, listed
from objectives.tables.encoding import category_key, encode_classes

NO_LABEL = ("", "?", "nan", "#n/a")  # "None" and "NA" are often real classes.


def find_classes(sheet: Sheet, label: str) -> tuple[tuple[str, ...], list[str]]:
    """The classes in order, each under its commonest spelling, and notes for the user."""
    words, codes = sheet.words(label)
    advice = f"Is {label!r} the class column?"
    limits.check(sheet.name, len(words), limits.CLASSES, "classes", advice)
    letters = all(len(word) <= 1 for word in words)  # Then `a` and `A` may well be two classes.
    spellings = defaultdict(list)
    for _, word in sorted(zip(-np.bincount(codes), words, strict=True)):
        if word.lower() not in NO_LABEL:
            spellings[word if letters else category_key(word)].append(word)
    classes = [key if is_number(key) else same[0] for key, same in spellings.items()]
    notes = [
        f"Read as one class: {listed(same)}."
        for key, same in spellings.items()
        if len(same) > 1 and not is_number(key)
    ]
    return tuple(sorted(classes, key=_order)), notes


def class_numbers(sheet: Sheet, label: str, classes: Sequence[str]) -> Array:
    words, codes = sheet.words(label)
    y = encode_classes(words, classes)[codes]
    if len(unknown := np.flatnonzero(y < 0)):
        cells = {row: sheet.cell(label, row) for row in unknown[:FAULTS_SHOWN]}
        causes = {
            row: f"no class is given in {label!r}"
            if cell.lower() in NO_LABEL
            else f"the training rows have no class {cell[:60]!r}"
            for row, cell in cells.items()
        }
        raise sheet.refusal(causes, len(unknown), "Correct or remove such rows.")
    return np.asarray(y)


def _order(name: str) -> tuple[float, str, str]:
    return int(name) if name.removeprefix("-").isdecimal() else np.inf, name.lower(), name
