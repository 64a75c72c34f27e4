"""A user's own table as a domain."""

from collections.abc import Mapping

import numpy as np

from objectives.arrays import Array, mask_from_text
from objectives.challenge import Challenge, Inputs, Rows
from objectives.domain import FIRST_ROWS, Preview
from objectives.errors import FewestError
from objectives.files.source import Source
from objectives.folds import hold_out
from objectives.options import DataOptions
from objectives.spec import Spec

_TRACKS = {"strict": ""}


class Table:
    has_cards = False
    shortcuts = False  # They would only trade neurons for weights.
    tracks: Mapping[str, str] = _TRACKS
    items = "items"
    credit = ""

    def load(self, options: DataOptions) -> Challenge:
        from objectives.tables.building import table_challenge

        return table_challenge(options)

    def preview(self, source: Source, options: DataOptions) -> Preview:
        from objectives.tables.fitting import column_kinds, fit_encoding, open_table
        from objectives.tables.labels import class_numbers, find_classes

        sheet, roles = open_table(source, options)
        classes, class_notes = find_classes(sheet, roles.label)
        y = class_numbers(sheet, roles.label, classes)
        encoding, _, input_notes = fit_encoding(sheet, roles, np.arange(len(y)))
        columns = column_kinds(sheet, encoding)
        first = [[sheet.cell(name, row) for name in columns] for row in range(len(y))[:FIRST_ROWS]]
        notes = [*sheet.notes, *class_notes, *input_notes]
        return Preview(sheet.name, len(y), columns, first, {c: c for c in classes}, y, notes)

    def read_inputs(self, source: Source, spec: Spec) -> Inputs:
        from objectives.tables.matching import read_inputs

        assert spec.encoding
        return read_inputs(source, spec.encoding, spec.classes)

    def read_again(self, options: DataOptions, spec: Spec) -> tuple[dict[str, Rows], list[str]]:
        """The user's files, read by the spec's encoding. Its own file is split as before."""
        from objectives.tables.matching import read_labelled

        assert spec.encoding
        sets, notes = {}, [f"The floor, {spec.rules.floor_text}, is the export's own."]
        for key in filter(options.has, ("train", "test")):
            sets[key], said = read_labelled(getattr(options, key), spec.encoding, spec.classes)
            notes += said
        if not sets:
            source = spec.train.source
            raise FewestError(f"This export classifies {source}. Give rows with --train or --test.")
        if spec.holds_out and len(sets.get("train", ())) == len(spec.train) + len(spec.test):
            kept, held = sets["train"].hold_out(_held(sets["train"].y, spec))
            if kept.checksum == spec.train.checksum:
                sets = {"train": kept, "test": sets.get("test", held)}
        return sets, notes

    def conflicts(self, options: DataOptions, spec: Spec) -> list[str]:
        from objectives.tables.resuming import conflicts

        return conflicts(options, spec)

    def title(self, spec: Spec) -> str:
        return spec.train.source

    def written_classes(self, spec: Spec) -> tuple[str, tuple[str, ...]]:
        assert spec.encoding
        return spec.encoding["label"], spec.classes

    def cards(self, row: Array) -> list[str]:
        return []


def _held(y: Array, spec: Spec) -> Array:
    """The rows that the search held out. Format 1 did not store them, but had only one rule."""
    assert spec.encoding
    stored = spec.encoding.get("held_rows")
    return mask_from_text(stored, len(y)) if stored else hold_out(y, spec.folds or 0)
