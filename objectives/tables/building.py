"""From a user's table to a challenge."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge, Rows, refuse_same_rows
from objectives.domain import FIRST_ROWS, Preview
from objectives.errors import FewestError
from objectives.files.sheet import Sheet, read_sheet
from objectives.folds import DEFAULT_FOLDS, hold_out, rare_classes
from objectives.options import DataOptions
from objectives.rules import Rules
from objectives.tables.encoding import encode
from objectives.tables.fitting import fit_inputs, input_names
from objectives.tables.labels import class_numbers, find_classes
from objectives.tables.matching import check_size, encode_sheet, match_columns


def table_challenge(options: DataOptions) -> Challenge:
    if not options.train:
        raise FewestError("--label names a column of your table: give the file with --train.")
    if options.accuracy is None:
        raise FewestError("How accurate must the network be? Give a floor, as in --accuracy 97%.")
    rules, folds = options.rules(), options.folds or DEFAULT_FOLDS
    test_file = Path(options.test) if options.test else None
    sheet, label, ignore = _open(Path(options.train), options)
    classes, class_notes = find_classes(sheet, label)
    y = class_numbers(sheet, label, classes)
    _check_classes(sheet, y, classes, folds)
    held = np.zeros(len(y), bool) if test_file else hold_out(y, keep=folds)
    training = np.flatnonzero(~held)
    inputs, frame, input_notes = fit_inputs(sheet, label, ignore, training)
    encoding = {
        "inputs": inputs,
        "label": label,
        "file_columns": list(sheet.columns),
        "header": sheet.has_header,
        "held_out": test_file is None,
    }
    check_size(sheet, encoding)
    rows = Rows(encode(frame, encoding), y, sheet.name)
    if test_file:
        train, (test, test_notes) = rows, _read_test(test_file, encoding, classes)
    else:
        train, (test, test_notes) = rows.select(training), _held_out(rows, held)
    refuse_same_rows(train, test)
    notes = [*sheet.notes, *class_notes, *input_notes, *test_notes]
    return Challenge(
        "table",
        train,
        test,
        rules,
        input_names(inputs),
        classes,
        folds=folds,
        encoding=encoding,
        notes=(*notes, *_floor_notes(rules, train, test)),
    )


def preview(path: Path, options: DataOptions) -> Preview:
    sheet, label, ignore = _open(path, options)
    classes, class_notes = find_classes(sheet, label)
    y = class_numbers(sheet, label, classes)
    inputs, _, input_notes = fit_inputs(sheet, label, ignore, np.arange(len(sheet)))
    columns = dict.fromkeys(sheet.columns, "left out") | {label: "class"}
    columns |= {c["name"]: "category" if "categories" in c else "number" for c in inputs}
    first = [[sheet.cell(name, row) for name in columns] for row in range(len(sheet))[:FIRST_ROWS]]
    notes = [*sheet.notes, *class_notes, *input_notes]
    return Preview(sheet.name, len(sheet), columns, first, {c: c for c in classes}, y, notes)


def _open(path: Path, options: DataOptions) -> tuple[Sheet, str, tuple[str, ...]]:
    """The sheet, its class column, and the columns to leave out."""
    label, ignore = str(options.label), tuple(map(str, options.ignore or ()))
    sheet = read_sheet(path, [label, *ignore])
    return sheet, sheet.choose(label, "--label"), ignore


def _check_classes(sheet: Sheet, y: Array, classes: tuple[str, ...], folds: int) -> None:
    if len(classes) < 2:
        raise FewestError(f"Every row of {sheet.name} has the class {classes[0]!r}. Check --label.")
    if rare := rare_classes(y, classes, folds):
        fewest = np.bincount(y).min()
        remedy = f"pass --folds {fewest}" if fewest > 1 else "check --label"
        raise FewestError(
            f"{sheet.name}: {folds} folds need {folds} rows of each class, but {rare}. "
            f"Add rows, merge or remove the rare classes, or {remedy}."
        )


def _read_test(
    path: Path, encoding: dict[str, Any], classes: tuple[str, ...]
) -> tuple[Rows, list[str]]:
    sheet = read_sheet(path, encoding["file_columns"])
    names = match_columns(sheet, encoding)
    if encoding["label"] not in names:
        raise FewestError(f"{sheet.name} lacks the class column {encoding['label']!r}.")
    x, notes = encode_sheet(sheet, encoding, names)
    y = class_numbers(sheet, names[encoding["label"]], classes)
    return Rows(x, y, sheet.name), [*sheet.notes, *notes]


def _held_out(rows: Rows, held: Array) -> tuple[Rows, list[str]]:
    if not held.any():
        raise FewestError(f"{rows.source} has too few rows to hold any out. Add rows or --test.")
    test = replace(rows.select(np.flatnonzero(held)), source=f"{rows.source} (held out)")
    note = f"With no --test, a stratified {len(test):,} of the {len(rows):,} rows are held out."
    return test, [note]


def _floor_notes(rules: Rules, train: Rows, test: Rows) -> list[str]:
    notes = []
    sets = {"training": train, "held-out": test}
    few = [f"{len(r):,} {name}" for name, r in sets.items() if not rules.allowed_errors(len(r))]
    if few and rules.floor < 1:
        notes.append(
            f"Too few rows to resolve {rules.floor_text}: one error in {' or '.join(few)} rows "
            f"already misses it. It takes at least {math.ceil(1 / (1 - rules.floor)):,} rows."
        )
    if len(train) - np.bincount(train.y).max() <= rules.allowed_errors(len(train)):
        notes.append(f"Always answering the commonest class already meets {rules.floor_text}.")
    return notes
