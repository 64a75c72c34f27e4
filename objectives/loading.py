"""From a user's data options to a challenge, and from a file to rows to classify.

Readers are imported where they are used: pandas and Arrow take longer to load than the deal.
"""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge, Rows
from objectives.errors import FewestError
from objectives.folds import DEFAULT_FOLDS
from objectives.poker import hands
from objectives.poker.dealing import built_in_deal
from objectives.rules import Rules

BUILT_IN_NOTE = (
    "This is the built-in deal, not UCI's files. For those, pass --uci or --train/--test."
)
_LIMITS = {"max_depth": 0, "max_width": 1, "max_epochs": 1}  # Each with its least value.


@dataclass(frozen=True)
class DataOptions:
    """The command line's data options. `label` makes it a table; without it, it is poker."""

    train: Path | str | None = None
    test: Path | str | None = None
    uci: bool = False
    label: str | int | None = None
    accuracy: str | float | None = None
    folds: int | None = None
    ignore: tuple[str, ...] = ()
    max_depth: int | None = None
    max_width: int | None = None
    max_epochs: int | None = None

    @property
    def given(self) -> bool:
        return any(map(self.has, vars(self)))

    def has(self, option: str) -> bool:
        value = getattr(self, option)
        return bool(value) if option in ("uci", "ignore") else value is not None


@dataclass(frozen=True, eq=False)
class Inputs:
    """Rows to classify, with their classes and their ids (as text) where the file has them."""

    x: Array
    y: Array | None
    ids: Array | None
    notes: tuple[str, ...] = ()


def load_challenge(options: DataOptions) -> Challenge:
    if options.uci and (options.train or options.test or options.has("label")):
        raise FewestError("--uci is the whole data set: drop it, or --train, --test and --label.")
    challenge = _table(options) if options.has("label") else _poker(options)
    if _same_rows(challenge.train, challenge.test):
        raise FewestError(
            f"The training rows ({challenge.train.source}) and the test rows "
            f"({challenge.test.source}) are the same. A test needs rows that training has not seen."
        )
    return challenge


def read_inputs(path: Path | str, description: dict[str, Any]) -> Inputs:
    """Read rows for a network that was trained on the challenge with this `describe()`."""
    from objectives.tables.sheet import read_sheet

    if description["kind"] == "poker":
        from objectives.poker.files import hands_in

        sheet = read_sheet(Path(path))
        x, y, id_column = hands_in(sheet)
        notes = list[str]()
    else:
        from objectives.tables.labels import NO_LABEL, class_numbers
        from objectives.tables.matching import encode_sheet, match_columns

        encoding, y = description["encoding"], None
        sheet = read_sheet(Path(path), encoding["file_columns"])
        names = match_columns(sheet, encoding)
        x, notes = encode_sheet(sheet, encoding, names)
        if label := names.get(encoding["label"]):
            unlabelled = [word.lower() in NO_LABEL for word in sheet.words(label)[0]]
            if not any(unlabelled):
                y = class_numbers(sheet, label, description["classes"])
            elif not all(unlabelled):
                notes.append(f"{sheet.name}: some rows have no class, so none is scored.")
        used = {label, *(names[column["name"]] for column in encoding["inputs"])}
        spare = [name for name in sheet.columns if name not in used and sheet.is_named_as_id(name)]
        id_column = spare[-1] if spare else None
    ids = sheet.columns[id_column].to_numpy() if id_column else None
    return Inputs(x, y, ids, (*sheet.notes, *notes))


def parse_floor(accuracy: str | float) -> Fraction:
    """`0.97`, `97%` and `97` are the same floor."""
    if match := re.fullmatch(r"(\d{0,3}[.,]?\d{1,12}) *(%?)", str(accuracy).strip()):
        floor = Fraction(match[1].replace(",", "."))
        floor /= 100 if match[2] or floor >= 2 else 1
        if 0 < floor <= 1:
            return floor
    raise FewestError(f"--accuracy must be a share such as 0.97 or 97%, not {accuracy!r}.")


def _poker(options: DataOptions) -> Challenge:
    for option in ("accuracy", "folds", "ignore", *_LIMITS):
        if options.has(option):
            raise FewestError(
                f"{_flag(option)} is for a table of your own: add --label to name its class "
                "column. The poker challenge's rules are fixed."
            )
    if options.uci:
        from objectives.poker.uci import fetch_uci

        train, test = fetch_uci()
    elif options.train and options.test:
        from objectives.poker.files import read_hands

        train, test = read_hands(Path(options.train)), read_hands(Path(options.test))
    elif options.given:
        raise FewestError("Poker needs both --train and --test. For your own table, add --label.")
    else:
        train, test = built_in_deal()
    return Challenge(
        "poker",
        train,
        test,
        Rules(),
        hands.COLUMNS,
        hands.CLASSES,
        hands.SYMMETRY,
        built_in=not options.given,
        notes=() if options.given else (BUILT_IN_NOTE,),
    )


def _table(options: DataOptions) -> Challenge:
    if not options.train:
        raise FewestError("--label names a column of your table: give the file with --train.")
    if options.accuracy is None:
        raise FewestError("How accurate must the network be? Give a floor, as in --accuracy 97%.")
    for option, least in (_LIMITS | {"folds": 2}).items():
        if options.has(option) and getattr(options, option) < least:
            raise FewestError(f"{_flag(option)} must be at least {least}.")
    limits = {option: getattr(options, option) for option in _LIMITS if options.has(option)}
    rules = Rules(parse_floor(options.accuracy), **limits)

    from objectives.tables.building import table_challenge

    return table_challenge(
        Path(options.train),
        Path(options.test) if options.test else None,
        str(options.label),
        tuple(map(str, options.ignore or ())),
        rules,
        options.folds or DEFAULT_FOLDS,
    )


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _same_rows(first: Rows, second: Rows) -> bool:
    """Whether they hold the same rows, in any order."""

    def in_order(rows: Rows) -> Array:
        return np.sort(np.ascontiguousarray(rows.x).view(f"V{rows.x[0].nbytes}"), axis=None)

    return len(first) == len(second) and np.array_equal(in_order(first), in_order(second))
