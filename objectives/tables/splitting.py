"""Deciding which of a table's rows belong together, and which are held out."""

from dataclasses import dataclass

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.errors import FewestError
from objectives.folds import (
    DEFAULT_FOLDS,
    STORED_REPEATS,
    deal,
    hold_out,
    hold_out_groups,
)
from objectives.options import DataOptions
from objectives.tables.looking import order_effect


@dataclass(frozen=True, eq=False)
class Plan:
    """`held` marks the table's rows. The other arrays are the challenge's, for those it leaves."""

    held: Array
    ordered: bool
    folds: int
    groups: Array | None
    copies: Array | None
    fold_numbers: Array
    notes: list[str]


def plan_splits(
    rows: Rows, subjects: Array | None, copies: Array | None, options: DataOptions
) -> Plan:
    """`subjects` numbers the values of the --group column, and `copies` the distinct rows."""
    notes, ordered = [], options.split == "ordered"
    if copies is not None:
        notes.append(
            f"{len(rows) - copies.max() - 1:,} rows are copies of earlier rows. "
            "No row is scored by a network that was trained on its copy."
        )
    if subjects is not None:
        notes.append(
            f"Each of the {len(np.unique(subjects)):,} groups stays on one side of a split."
        )
    elif options.split is None and (effect := order_effect(rows, copies)):
        ordered = True
        notes.append(
            f"Row order matters: a quick model scores {effect[0]:.1%} on shuffled folds, but "
            f"{effect[1]:.1%} on folds in the file's order, so splits follow that order. "
            "If the rows are independent, pass --split random."
        )
    groups = copies if subjects is None else subjects
    if options.has("test"):
        held = np.zeros(len(rows), bool)
    else:
        held = _held_out(rows, subjects, copies, ordered, options.folds or DEFAULT_FOLDS)
        notes.append(_held_note(held, ordered, subjects is not None))
    y, groups = rows.y[~held], None if groups is None else groups[~held]
    units = len(y if groups is None else np.unique(groups))
    if units < 2:
        raise _too_few(rows, subjects)
    folds = options.folds or min(DEFAULT_FOLDS, units)
    dealt = [deal(y, groups, ordered, folds, repeat) for repeat in range(STORED_REPEATS)]
    parted = None if subjects is None or copies is None else copies[~held]
    return Plan(held, ordered, folds, groups, parted, np.stack(dealt), notes)


def _held_out(
    rows: Rows, subjects: Array | None, copies: Array | None, ordered: bool, folds: int
) -> Array:
    if subjects is None:
        for keep in (folds, 2):  # A tiny table cannot give every fold each class.
            if (held := hold_out(rows.y, keep, copies, ordered)).any():
                return held
    elif np.ptp(subjects):
        return hold_out_groups(rows.y, subjects, ordered)
    raise _too_few(rows, subjects)


def _held_note(held: Array, ordered: bool, grouped: bool) -> str:
    count = f"{held.sum():,} of the {len(held):,} rows are held out"
    if grouped:
        return f"With no --test, {count}, in whole groups."
    if ordered:
        return f"With no --test, {count}: the last of each class."
    return f"With no --test, a stratified {count}."


def _too_few(rows: Rows, subjects: Array | None) -> FewestError:
    what = "distinct rows" if subjects is None else "groups"
    return FewestError(
        f"{rows.source} has too few {what} both to hold some out and to cross-validate on the "
        "rest. Add rows, or give --test."
    )
