"""Stratified splits. Their seeds are fixed, so that every trial and every resume sees the same."""

from collections.abc import Sequence

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.errors import FewestError

DEFAULT_FOLDS = 5
HELD_OUT_SHARE = 0.2


def hold_out(y: Array, keep: int) -> Array:
    """Mark a share of each class's rows as held out, leaving it at least `keep` if it has them."""
    order = np.random.RandomState(0).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    held = np.zeros(len(y), bool)
    for rows in np.split(order, np.cumsum(np.bincount(y))[:-1]):
        held[rows[: max(0, min(round(HELD_OUT_SHARE * len(rows)), len(rows) - keep))]] = True
    return held


def rare_classes(y: Array, classes: Sequence[str], folds: int) -> str:
    """Name the classes that cannot be in every fold. Empty if there are none."""
    counts = zip(np.bincount(y, minlength=len(classes)), classes, strict=True)
    rare = [f"{name!r} has {count}" for count, name in sorted(counts) if 0 < count < folds]
    more = f" and {len(rare) - 5} more classes are as rare" if len(rare) > 5 else ""
    return ", ".join(rare[:5]) + more


def split(rows: Rows, folds: int) -> list[tuple[Rows, Rows]]:
    """Each fold's training rows and validation rows."""
    return [(rows.select(fit), rows.select(check)) for fit, check in fold_indices(rows.y, folds)]


def fold_indices(y: Array, folds: int) -> list[tuple[Array, Array]]:
    import warnings

    from sklearn.model_selection import StratifiedKFold

    if not 2 <= folds <= (most := np.bincount(y).max()):
        raise FewestError(f"--folds must be from 2 to {most:,}, the size of the largest class.")
    with warnings.catch_warnings(action="ignore"):  # Callers name the rare classes themselves.
        return list(StratifiedKFold(folds, shuffle=True, random_state=0).split(y, y))
