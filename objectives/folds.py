"""Folds and held-out rows. Seeds are fixed, so that every trial and every resume sees the same.

Rows that share a number in `groups` stay on one side. `ordered` cuts each class's rows into
stretches in the file's order, so that a file which is only sorted by class loses nothing.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from objectives.arrays import Array, row_numbers
from objectives.challenge import Challenge
from objectives.errors import FewestError

DEFAULT_FOLDS = 5
HELD_OUT_SHARE = 0.2
STORED_REPEATS = 4  # Later repeats, and other counts of folds, import scikit-learn.
_SHIFT = 0.382  # Of a fold. Its multiples never put a cut back where one was.


def fold_indices(
    challenge: Challenge, count: int | None = None, repeat: int = 0
) -> list[tuple[Array, Array]]:
    """Each fold's rows to fit on and to check on, as indices into the training rows.

    Every row is checked once, and only trainable rows are fitted on. Each `repeat` deals afresh.
    """
    count = (challenge.folds or DEFAULT_FOLDS) if count is None else count
    stored = challenge.fold_numbers
    if stored is not None and count == challenge.folds and repeat < len(stored):
        numbers = stored[repeat]
    else:
        numbers = deal(challenge.train.y, challenge.groups, challenge.is_ordered, count, repeat)
    folds = [(fit[challenge.may_train[fit]], check) for fit, check in sides(numbers)]
    if (copies := challenge.copies) is not None:
        folds = [(fit[~np.isin(copies[fit], copies[check])], check) for fit, check in folds]
    if not all(len(fit) for fit, _ in folds):
        raise FewestError(
            f"{challenge.train.source} has too few rows of its own to cross-validate: "
            "the others are copies of test rows, or of another group's rows."
        )
    return folds


def sides(numbers: Array) -> list[tuple[Array, Array]]:
    """The rows outside each fold, and those in it."""
    return [
        (np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in np.unique(numbers)
    ]


def deal(y: Array, groups: Array | None, ordered: bool, count: int, repeat: int = 0) -> Array:
    """The number of the fold that checks each row."""
    from sklearn.model_selection import StratifiedKFold

    units, strata = _units(y, groups)
    if not 2 <= count <= len(strata):
        what = "rows" if groups is None else "groups or distinct rows"
        raise FewestError(f"--folds must be from 2 to {len(strata):,}, the number of {what}.")
    if np.bincount(strata).max() < count:  # Too few to share each class out.
        strata = np.zeros_like(strata)
    order = np.arange(len(strata))
    if ordered:
        order = np.roll(order, round(repeat * _SHIFT * len(order) / count))
    splitter = StratifiedKFold(count, shuffle=not ordered, random_state=None if ordered else repeat)
    numbers = np.empty(len(strata), np.min_scalar_type(count))
    with warnings.catch_warnings(action="ignore"):  # Callers name the rare classes themselves.
        for fold, (_, check) in enumerate(splitter.split(order, strata[order])):
            numbers[order[check]] = fold
    return np.asarray(numbers[units])


def hold_out(y: Array, keep: int, groups: Array | None = None, ordered: bool = False) -> Array:
    """Mark a share of each class as held out, leaving it at least `keep` if it has them."""
    units, strata = _units(y, groups)
    shuffled = np.random.RandomState(0).permutation(len(strata))
    order = np.arange(len(strata))[::-1] if ordered else shuffled
    order = order[np.argsort(strata[order], kind="stable")]
    held = np.zeros(len(strata), bool)
    for rows in np.split(order, np.cumsum(np.bincount(strata))[:-1]):
        held[rows[: max(0, min(round(HELD_OUT_SHARE * len(rows)), len(rows) - keep))]] = True
    return np.asarray(held[units])


def hold_out_groups(y: Array, groups: Array, ordered: bool) -> Array:
    """As `hold_out`, for groups that may be few and unequal: the last fold, or the fittest."""
    numbers = deal(y, groups, ordered, min(round(1 / HELD_OUT_SHARE), len(np.unique(groups))))
    fittest = np.abs(np.bincount(numbers) / len(y) - HELD_OUT_SHARE).argmin()
    return np.asarray(numbers == (numbers.max() if ordered else fittest))


def rare_classes(y: Array, classes: Sequence[str], folds: int) -> str:
    """Name the classes that cannot be in every fold. Empty if there are none."""
    counts = zip(np.bincount(y, minlength=len(classes)), classes, strict=True)
    rare = [f"{name!r} has {count}" for count, name in sorted(counts) if 0 < count < folds]
    more = f" and {len(rare) - 5} more classes are as rare" if len(rare) > 5 else ""
    return ", ".join(rare[:5]) + more


def _units(y: Array, groups: Array | None) -> tuple[Array, Array]:
    """What is dealt: each row's unit, in the file's order, and the rarest class in each unit."""
    if groups is None:
        return np.arange(len(y)), y
    units = row_numbers(groups[:, None])
    rarest_first = np.lexsort((y, np.bincount(y)[y]))
    return units, y[rarest_first][np.unique(units[rarest_first], return_index=True)[1]]
