"""From a user's table and options to its encoding, which the training rows alone decide."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files.sheet import FAULTS_SHOWN, Sheet, listed, read_sheet
from objectives.files.source import Source
from objectives.options import DataOptions
from objectives.tables.categories import category_key
from objectives.tables.encoding import Column, Encoding, each_input, encode
from objectives.tables.guessing import Guesser
from objectives.tables.matching import check_size

_FAR = 50  # An outlier is this many times further out than the middle nine tenths are wide.


@dataclass(frozen=True)
class Roles:
    """The columns that the user named, as the sheet spells them."""

    label: str
    group: str | None = None
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    category: tuple[str, ...] = ()


def open_table(source: Source, options: DataOptions) -> tuple[Sheet, Roles]:
    given: dict[str, Sequence[object]] = {
        "label": [options.label],
        "group": [] if options.group is None else [options.group],
        "ignore": options.ignore or (),
        "use": options.use or (),
        "category": options.category or (),
    }
    sheet = read_sheet(source, [str(name) for names in given.values() for name in names])
    chosen = {
        role: tuple(sheet.choose(str(name), f"--{role}") for name in names)
        for role, names in given.items()
    }
    for pair in combinations(chosen, 2):
        shared = [name for name in chosen[pair[0]] if name in chosen[pair[1]]]
        if shared and pair not in (("label", "ignore"), ("group", "ignore"), ("use", "category")):
            raise FewestError(f"--{pair[0]} and --{pair[1]} both name {listed(shared)}. Drop one.")
    label, group = chosen.pop("label")[0], next(iter(chosen.pop("group")), None)
    return sheet, Roles(label, group, **chosen)


def group_numbers(sheet: Sheet, roles: Roles) -> Array | None:
    """Each row's group, numbered in the order in which they first appear."""
    if roles.group is None:
        return None
    words, codes = sheet.words(roles.group)
    if len(rows := np.flatnonzero(np.array([word == "" for word in words])[codes])):
        raise sheet.refuse_cells(roles.group, rows, "names no group", "Give every row its group.")
    keys = np.unique([category_key(word) for word in words], return_inverse=True)[1][codes]
    first_rows = np.unique(keys, return_index=True)[1]
    return np.asarray(np.argsort(np.argsort(first_rows))[keys])


def fit_encoding(sheet: Sheet, roles: Roles, training: Array) -> tuple[Encoding, Array, list[str]]:
    """The encoding, the inputs of all the sheet's rows, and notes for the user."""
    inputs, cells, treated = [], {}, defaultdict(list)
    labels = sheet.words(roles.label)[1][training]
    for name, content in sheet.columns.items():
        if name in (roles.label, roles.group, *roles.ignore):
            continue
        guesser = Guesser(sheet, name, training, labels, keep=name in roles.use)
        is_category = name in roles.category or content.kind == "category"
        fit = guesser.category() if is_category else guesser.fit()
        if fit.treatment:
            treated[fit.treatment].append(name)
        if fit.column:
            inputs.append({"name": name} | fit.column)
            cells[name] = fit.cells
    notes = [f"{treatment}: {listed(columns)}." for treatment, columns in treated.items()]
    if not inputs:
        raise FewestError(" ".join([f"{sheet.name} has no column to learn from.", *notes]))
    encoding = {
        "inputs": inputs,
        "label": roles.label,
        "label_type": sheet.columns[roles.label].type,
        "group": roles.group,
        "file_columns": list(sheet.columns),
        "header": sheet.has_header,
    }
    check_size(sheet, encoding)
    numbers = {c["name"]: cells[c["name"]] for c in inputs if "categories" not in c}
    return encoding, encode(list(cells.values()), encoding), notes + _outlier_notes(sheet, numbers)


def input_names(inputs: list[Column]) -> tuple[str, ...]:
    return tuple(
        each.column if each.category is None else f"{each.column}={each.category}"
        for each in each_input({"inputs": inputs})
    )


def column_kinds(sheet: Sheet, encoding: Encoding) -> dict[str, str]:
    """One word on how each of the sheet's columns is read."""
    kinds = dict.fromkeys(sheet.columns, "left out") | {encoding["label"]: "class"}
    if group := encoding["group"]:
        kinds[group] = "group"
    for column in encoding["inputs"]:
        kind = "category" if "categories" in column else "date" if "date" in column else "number"
        kinds[column["name"]] = kind
    return kinds


def _outlier_notes(sheet: Sheet, numbers: dict[str, Array]) -> list[str]:
    """Name the furthest cell of each column that has outliers."""
    furthest, total = {}, 0
    for name, values in numbers.items():
        sample = values[~np.isnan(values)][:: 1 + len(values) // 100_000]
        low, high = np.quantile(sample, [0.05, 0.95], method="nearest")
        distance = np.fmax(values - high, low - values)
        if high > low and (count := int((distance > _FAR * (high - low)).sum())):
            furthest[name], total = int(np.nanargmax(distance)), total + count
    shown = list(furthest.items())[:FAULTS_SHOWN]
    if not shown:
        return []
    places = sheet.places([row for _, row in shown])
    cells = [f"{sheet.quote(*cell)} ({place})" for cell, place in zip(shown, places, strict=True)]
    more = f", and {total - len(shown):,} more" if total > len(shown) else ""
    return [f"Far outside the rest of their column, but kept: {', '.join(cells)}{more}."]
