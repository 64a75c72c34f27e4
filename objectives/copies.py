"""Telling a row that was copied from one that repeats by nature.

Three yes/no columns have eight possible rows, and the next row will be one of those again. Twelve
measurements that agree to the last digit are a copy, on which a network would be tested by memory.
"""

import numpy as np

from objectives.arrays import Array, row_numbers

_COMMON_SHARE, _COMMON_ROWS = 0.05, 20


def repeat_by_nature(x: Array, columns: Array, rows: int) -> Array:
    """Whether each row of `x` would be expected again among `rows` rows.

    It would if columns drawn independently would make it, or if it is a large part of the table.
    `columns` names or numbers the column behind each input.
    """
    expected = np.full(len(x), float(rows))
    for column in np.unique(columns):
        expected *= _share(x[:, columns == column])
        if expected.max() < 1:
            break
    common = _share(x) > max(_COMMON_SHARE, _COMMON_ROWS / len(x))
    return np.asarray((expected >= 1) | common)


def copy_numbers(x: Array, columns: Array) -> Array | None:
    """A number for each row, which only its copies share. None if no row is a copy."""
    numbers = row_numbers(x)
    if numbers.max() + 1 < len(x):
        own = len(x) + np.arange(len(x))
        numbers = row_numbers(np.where(repeat_by_nature(x, columns, len(x)), own, numbers)[:, None])
    return numbers if numbers.max() + 1 < len(x) else None


def _share(x: Array) -> Array:
    numbers = row_numbers(x)
    return np.asarray(np.bincount(numbers)[numbers] / len(x))
