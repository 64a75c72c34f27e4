"""Poker as a domain."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge, Inputs, Rows, refuse_same_rows, with_copies_noted
from objectives.domain import FIRST_ROWS, Preview
from objectives.errors import FewestError
from objectives.files.source import Source
from objectives.options import LIMITS, DataOptions, flag
from objectives.poker.dealing import built_in_deal
from objectives.poker.hands import CLASSES, COLUMNS, SYMMETRY, card_names
from objectives.rules import Rules
from objectives.spec import RowSummary, Spec

if TYPE_CHECKING:
    from objectives.files.sheet import Sheet

BUILT_IN_NOTE = (
    "This is the built-in deal, not UCI's files. For those, pass --uci or --train/--test."
)
_NO_ROWS = RowSummary("", 0, "")
POKER = Spec("poker", _NO_ROWS, _NO_ROWS, Rules(), COLUMNS, CLASSES, SYMMETRY)
_NUMBERS = tuple(map(str, range(len(CLASSES))))
_TRACKS = {
    "strict": "The track is **strict**: the network saw only the training rows, as written.",
    "augmented": "The track is **augmented**: the network also saw the training rows in other card "
    "orders and with their suits renamed. Any such row that is in the test file was never drawn; "
    "test rows that the search was not given could not be left out.",
}


class Poker:
    has_cards = True
    shortcuts = True
    tracks: Mapping[str, str] = _TRACKS
    items = "cards"
    credit = "Poker Hand data: Robert Cattral and Franz Oppacher (doi:10.24432/C5KW38)."

    def load(self, options: DataOptions) -> Challenge:
        rules = _rules(options)
        return with_copies_noted(replace(_challenge(options), rules=rules))

    def preview(self, source: Source, options: DataOptions) -> Preview:
        from objectives.files.sheet import read_sheet

        sheet = read_sheet(source)
        inputs = _inputs(sheet)
        columns, first = dict(zip(COLUMNS, SYMMETRY.fields * 5, strict=True)), inputs.x[:FIRST_ROWS]
        if inputs.y is not None:
            columns["class"] = "class"
            first = np.column_stack([first, inputs.y[:FIRST_ROWS]])
        classes = dict(zip(_NUMBERS, CLASSES, strict=True))
        notes = list(inputs.notes)
        return Preview(sheet.name, len(sheet), columns, first.tolist(), classes, inputs.y, notes)

    def read_inputs(self, source: Source, spec: Spec) -> Inputs:
        from objectives.files.sheet import read_sheet

        return _inputs(read_sheet(source))

    def read_again(self, options: DataOptions, spec: Spec) -> tuple[dict[str, Rows], list[str]]:
        challenge = _challenge(options)
        return {"train": challenge.train, "test": challenge.test}, list(challenge.notes)

    def conflicts(self, options: DataOptions, spec: Spec) -> list[str]:
        _rules(options)
        return []

    def title(self, spec: Spec) -> str:
        return "Poker Hand"

    def written_classes(self, spec: Spec) -> tuple[str, tuple[str, ...]]:
        return "hand", _NUMBERS  # As on Kaggle.

    def cards(self, row: Array) -> list[str]:
        return card_names(row)


def _rules(options: DataOptions) -> Rules:
    """The challenge's rules, which a user may only tighten."""
    for option in options.table_options:
        raise FewestError(
            f"{flag(option)} is for a table of your own: add --label to name its class column. "
            "The poker challenge's rules are fixed."
        )
    rules = options.rules()
    for option in LIMITS:
        if getattr(rules, option) > (most := getattr(POKER.rules, option)):
            raise FewestError(f"The poker challenge allows a {flag(option)} of at most {most:,}.")
    return rules


def _challenge(options: DataOptions) -> Challenge:
    if options.uci:
        from objectives.poker.uci import fetch_uci

        return Challenge.of(POKER, *fetch_uci())
    if options.train is not None and options.test is not None:
        from objectives.poker.files import read_hands

        train, test = read_hands(options.train), read_hands(options.test)
        refuse_same_rows(train, test)
        return Challenge.of(POKER, train, test)
    if options.names_rows:
        raise FewestError("Poker needs both --train and --test. For your own table, add --label.")
    return replace(Challenge.of(POKER, *built_in_deal()), built_in=True, notes=(BUILT_IN_NOTE,))


def _inputs(sheet: "Sheet") -> Inputs:
    from objectives.poker.files import hands_in

    x, y, ids = hands_in(sheet)
    id_name = ids if ids and sheet.has_header and ids != "column 1" else "id"
    return Inputs(x, y, sheet.texts(ids) if ids else None, sheet.notes, id_name)
