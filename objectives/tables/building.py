"""From a user's table to a challenge."""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array, mask_to_text
from objectives.challenge import Challenge, Rows, refuse_same_rows, with_copies_noted
from objectives.copies import copy_numbers
from objectives.errors import FewestError
from objectives.files.sheet import Sheet
from objectives.options import DataOptions
from objectives.reference import Reference
from objectives.symmetry import Symmetry
from objectives.tables.encoding import Encoding, each_input
from objectives.tables.fitting import Roles, fit_encoding, group_numbers, input_names, open_table
from objectives.tables.goals import with_goals
from objectives.tables.items import Items, find_items, tie_columns
from objectives.tables.labels import class_numbers, find_classes
from objectives.tables.matching import encode_sheet, read_labelled
from objectives.tables.resuming import named_columns
from objectives.tables.splitting import plan_splits


def table_challenge(options: DataOptions) -> Challenge:
    if options.train is None:
        raise FewestError("--label names a column of your table: give the file with --train.")
    sheet, roles = open_table(options.train, options)
    items = find_items(sheet, options.interchangeable)
    classes, class_notes = find_classes(sheet, roles.label)
    y = class_numbers(sheet, roles.label, classes)
    _check_classes(sheet, y, classes)

    # All the rows decide the split. The encoding is then fitted again, without those held out.
    encoding, symmetry, x, input_notes = _encode(sheet, roles, items, np.arange(len(y)))
    copies = copy_numbers(x, np.array([each.column for each in each_input(encoding)]))
    plan = plan_splits(Rows(x, y, sheet.name), group_numbers(sheet, roles), copies, options)
    if options.test is None:
        del x
        encoding, symmetry, x, input_notes = _encode(
            sheet, roles, items, np.flatnonzero(~plan.held)
        )
        encoding["held_rows"] = mask_to_text(plan.held)
        (train, test), test_notes = Rows(x, y, sheet.name).hold_out(plan.held), list[str]()
    else:
        train = Rows(x, y, sheet.name)
        test, test_notes = read_labelled(options.test, encoding, classes)
    refuse_same_rows(train, test)

    class_rows = tuple(np.bincount(train.y, minlength=len(classes)).tolist())
    challenge = Challenge(
        "table",
        train,
        test,
        options.rules(),
        input_names(encoding["inputs"]),
        classes,
        symmetry,
        folds=plan.folds,
        encoding=encoding | {"held_out": options.test is None, "roles": named_columns(roles)},
        notes=(*sheet.notes, *class_notes, *input_notes, *test_notes, *plan.notes),
        reference=Reference(class_rows, plan.ordered),
        groups=plan.groups,
        copies=plan.copies,
        fold_numbers=plan.fold_numbers,
    )
    distinct = len(train if copies is None else np.unique(copies[~plan.held]))
    return with_goals(with_copies_noted(challenge), options, distinct)


def _encode(
    sheet: Sheet, roles: Roles, items: Items, training: Array
) -> tuple[Encoding, Symmetry | None, Array, list[str]]:
    kept = (*roles.use, *(name for item in items for name in item))
    encoding, x, notes = fit_encoding(sheet, replace(roles, use=kept), training)
    if not items:
        return encoding, None, x, notes
    encoding, symmetry = tie_columns(encoding, items)
    x, _ = encode_sheet(sheet, encoding, {name: name for name in sheet.columns})
    return encoding, symmetry, x, notes


def _check_classes(sheet: Sheet, y: Array, classes: tuple[str, ...]) -> None:
    if len(classes) < 2:
        raise FewestError(f"Every row of {sheet.name} has the class {classes[0]!r}. Check --label.")
    if 2 * (np.bincount(y) == 1).sum() > len(y):
        raise FewestError(
            f"Most rows of {sheet.name} have a class of their own, so there is nothing to learn. "
            "Check --label, or add rows."
        )
