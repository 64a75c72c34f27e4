"""A user's own table as a domain."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge, Inputs, Rows
from objectives.domain import Preview
from objectives.errors import FewestError
from objectives.folds import hold_out
from objectives.options import DataOptions
from objectives.spec import Spec


class Table:
    has_cards = False
    shortcuts = False  # They would only trade neurons for weights.

    def load(self, options: DataOptions) -> Challenge:
        from objectives.tables.building import table_challenge

        return table_challenge(options)

    def preview(self, path: Path, options: DataOptions) -> Preview:
        from objectives.tables.building import preview

        return preview(path, options)

    def read_inputs(self, path: Path, spec: Spec) -> Inputs:
        from objectives.tables.matching import read_inputs

        assert spec.encoding
        return read_inputs(path, spec.encoding, spec.classes)

    def read_again(self, options: DataOptions, spec: Spec) -> tuple[dict[str, Rows], list[str]]:
        """The user's files, read by the spec's encoding. Its own file is split as before."""
        files = {key: Path(file) for key in ("train", "test") if (file := getattr(options, key))}
        if not files:
            source = spec.train.source
            raise FewestError(f"This export classifies {source}. Give rows with --train or --test.")
        sets, notes = {}, [f"The floor, {spec.rules.floor_text}, is the export's own."]
        for key, file in files.items():
            inputs = self.read_inputs(file, spec)
            if inputs.y is None:
                label = self.written_classes(spec)[0]
                raise FewestError(f"{file.name} needs every row's {label!r}.")
            sets[key] = Rows(inputs.x, inputs.y, file.name)
            notes += inputs.notes
        if spec.holds_out and "train" in sets:
            held = hold_out(sets["train"].y, spec.folds or 0)
            kept, held_out = (sets["train"].select(np.flatnonzero(rows)) for rows in (~held, held))
            if kept.checksum == spec.train.checksum:
                held_out = replace(held_out, source=f"{held_out.source} (held out)")
                sets = {"train": kept, "test": sets.get("test", held_out)}
        return sets, notes

    def title(self, spec: Spec) -> str:
        return spec.train.source

    def written_classes(self, spec: Spec) -> tuple[str, tuple[str, ...]]:
        assert spec.encoding
        return spec.encoding["label"], spec.classes

    def cards(self, row: Array) -> list[str]:
        return []
