"""Poker as a domain."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge, Inputs, Rows, refuse_same_rows
from objectives.domain import FIRST_ROWS, Preview
from objectives.errors import FewestError
from objectives.options import LIMITS, DataOptions, flag
from objectives.poker.dealing import built_in_deal
from objectives.poker.hands import CLASSES, COLUMNS, SYMMETRY, card_names
from objectives.rules import Rules
from objectives.spec import RowSummary, Spec

BUILT_IN_NOTE = (
    "This is the built-in deal, not UCI's files. For those, pass --uci or --train/--test."
)
_NO_ROWS = RowSummary("", 0, "")
POKER = Spec("poker", _NO_ROWS, _NO_ROWS, Rules(), COLUMNS, CLASSES, SYMMETRY)
_NUMBERS = tuple(map(str, range(len(CLASSES))))


class Poker:
    has_cards = True
    shortcuts = True

    def load(self, options: DataOptions) -> Challenge:
        for option in ("accuracy", "folds", "ignore", *LIMITS):
            if options.has(option):
                raise FewestError(
                    f"{flag(option)} is for a table of your own: add --label to name its class "
                    "column. The poker challenge's rules are fixed."
                )
        if options.uci:
            from objectives.poker.uci import fetch_uci

            return Challenge.of(POKER, *fetch_uci())
        if options.train and options.test:
            from objectives.poker.files import read_hands

            train, test = read_hands(Path(options.train)), read_hands(Path(options.test))
            refuse_same_rows(train, test)
            return Challenge.of(POKER, train, test)
        if options.given:
            raise FewestError(
                "Poker needs both --train and --test. For your own table, add --label."
            )
        dealt = Challenge.of(POKER, *built_in_deal())
        return replace(dealt, built_in=True, notes=(BUILT_IN_NOTE,))

    def preview(self, path: Path, options: DataOptions) -> Preview:
        inputs = self.read_inputs(path, POKER)
        columns, first = dict(zip(COLUMNS, SYMMETRY.fields * 5, strict=True)), inputs.x[:FIRST_ROWS]
        if inputs.y is not None:
            columns["class"] = "class"
            first = np.column_stack([first, inputs.y[:FIRST_ROWS]])
        classes = dict(zip(_NUMBERS, CLASSES, strict=True))
        notes = list(inputs.notes)
        return Preview(path.name, len(inputs.x), columns, first.tolist(), classes, inputs.y, notes)

    def read_inputs(self, path: Path, spec: Spec) -> Inputs:
        from objectives.files.sheet import read_sheet
        from objectives.poker.files import hands_in

        sheet = read_sheet(path)
        x, y, id_column = hands_in(sheet)
        return Inputs(x, y, sheet.columns[id_column].to_numpy() if id_column else None, sheet.notes)

    def read_again(self, options: DataOptions, spec: Spec) -> tuple[dict[str, Rows], list[str]]:
        challenge = self.load(options)
        return {"train": challenge.train, "test": challenge.test}, list(challenge.notes)

    def title(self, spec: Spec) -> str:
        return "Poker Hand"

    def written_classes(self, spec: Spec) -> tuple[str, tuple[str, ...]]:
        return "hand", _NUMBERS  # As on Kaggle.

    def cards(self, row: Array) -> list[str]:
        return card_names(row)
