"""Counting a network's errors."""

import math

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


def accuracy_interval(errors: int, rows: int) -> tuple[float, float]:
    """The 95% Wilson interval of an accuracy."""
    z, accuracy = 1.96, 1 - errors / rows
    centre = accuracy + z * z / (2 * rows)
    radius = z * math.sqrt(accuracy * (1 - accuracy) / rows + z * z / (4 * rows * rows))
    scale = 1 + z * z / rows
    return max(0.0, (centre - radius) / scale), min(1.0, (centre + radius) / scale)
