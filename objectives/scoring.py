"""Counting a network's errors."""

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.network import NO_CLASS, Network


def count_errors(network: Network, rows: Rows) -> int:
    return int((network.predict(rows.x) != rows.y).sum())


def confusion(true: Array, predicted: Array, classes: int) -> Array:
    """Counts by (true, predicted) class. Rows with NO_CLASS fall in no column."""
    cells = (true.astype(np.int64) * classes + predicted)[predicted != NO_CLASS]
    return np.bincount(cells, minlength=classes * classes).reshape(classes, classes)


def recalls(true: Array, predicted: Array, classes: int) -> list[float | None]:
    """The share of each class's rows that are right. None for a class with no rows."""
    rows = np.bincount(true, minlength=classes).tolist()
    right = np.bincount(true[true == predicted], minlength=classes).tolist()
    return [hits / total if total else None for hits, total in zip(right, rows, strict=True)]
