"""How far each input wanders along a file whose order matters."""

import numpy as np

from objectives.arrays import Array

_STRETCHES = 5


def drift_of(x: Array, y: Array) -> Array:
    """The spread of each input's mean from one stretch of a class's rows to another.

    `x` is (inputs, rows), in the file's order. What chance alone would give is taken off.
    """
    variance = np.zeros(len(x))
    for number in np.flatnonzero(np.bincount(y) >= 2 * _STRETCHES):
        own = x[:, y == number]
        stretches = np.array_split(own, _STRETCHES, axis=1)
        between = np.var([each.mean(axis=1) for each in stretches], axis=0, ddof=1)
        by_chance = np.mean([each.var(axis=1) / each.shape[1] for each in stretches], axis=0)
        variance += (between - by_chance) * own.shape[1] / len(y)
    steps = np.diff(x, axis=1)
    variance[(steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)] = 0  # The file is sorted by it.
    return np.asarray(np.sqrt(variance.clip(0)), np.float32)
