"""Reading files of poker hands, and refusing rows that no deal could give."""

import re
from itertools import combinations

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.errors import FewestError
from objectives.files.sheet import FAULTS_SHOWN, Sheet, listed, read_sheet
from objectives.files.source import Source
from objectives.poker.hands import CLASSES, COLUMNS, card_names, classify

_LABEL_NAMES = ("class", "hand", "label", "ord", "poker hand", "target", "y")


def read_hands(source: Source) -> Rows:
    sheet = read_sheet(source)
    hands, classes, _ = hands_in(sheet)
    if classes is None:
        raise FewestError(f"{sheet.name} has no class column after its ten card columns.")
    return Rows(hands, classes, sheet.name)


def hands_in(sheet: Sheet) -> tuple[Array, Array | None, str | None]:
    """The hands, their classes if the file gives them, and the name of its id column if any."""
    cards, label, ids = _find_columns(sheet)
    columns = np.stack(
        [
            _whole_numbers(sheet, name, *(("rank", 1, 13) if i % 2 else ("suit", 1, 4)))
            for i, name in enumerate(cards)
        ]
    )
    hands = np.ascontiguousarray(columns.T)
    _refuse_repeated_cards(sheet, columns)
    if label is None or (sheet.cell(label, 0) == "" and sheet.words(label)[0] == [""]):
        return hands, None, ids
    given, true = _whole_numbers(sheet, label, "class", 0, 9), classify(columns.T)
    if len(wrong := np.flatnonzero(given != true)):
        causes = {
            row: f"{' '.join(card_names(hands[row]))} is class {true[row]} ({CLASSES[true[row]]}), "
            f"not {given[row]} ({CLASSES[given[row]]})"
            for row in wrong[:FAULTS_SHOWN]
        }
        raise sheet.refusal(causes, len(wrong))
    return hands, given, ids


def _find_columns(sheet: Sheet) -> tuple[list[str], str | None, str | None]:
    """Cards go by name where the header names them all, and by position otherwise."""
    names = list(sheet.columns)
    ids = [name for name in names if sheet.is_named_as_id(name)]
    if not ids and len(names) > 10 and _numbers_the_rows(sheet, names[0]):
        ids = names[:1]
    names = [name for name in names if name not in ids]
    by_field = {_card_field(name): name for name in reversed(names)} if sheet.has_header else {}
    named = set(COLUMNS) <= set(by_field)
    cards = [by_field[field] for field in COLUMNS] if named else names[:10]
    others = [name for name in names if name not in cards]
    if named and len(others) > 1:
        others = [name for name in others if name.lower() in _LABEL_NAMES] or others
    if len(cards) < 10 or len(others) > 1:
        cause = f"{len(sheet.columns)} fields, where a poker row has ten for its cards and a class"
        raise sheet.refusal({0: cause}, 1, _table_advice(sheet))
    return cards, others[0] if others else None, ids[-1] if ids else None


def _card_field(name: str) -> str:
    """`S3` for names such as `s3`, `Suit 3` and `card3_suit`; `C3` for `R3` or `Rank of card 3`."""
    digits = re.findall(r"\d+", name)
    return ("S" if re.search(r"suit|^s", name, re.IGNORECASE) else "C") + "".join(digits)


def _numbers_the_rows(sheet: Sheet, name: str) -> bool:
    """A column that holds no value twice is no suit, given five rows or a column to spare."""
    first = [sheet.cell(name, row) for row in range(min(len(sheet), 20))]
    return len(set(first)) == len(first) and (len(first) > 4 or len(sheet.columns) == 12)


def _whole_numbers(sheet: Sheet, name: str, meaning: str, low: int, high: int) -> Array:
    parsed = sheet.parse(name)
    values = sheet.checked(name, parsed, _table_advice(sheet) * (2 * len(parsed.text) > len(sheet)))
    with np.errstate(invalid="ignore"):
        small = values.astype(np.int8)
    if len(wrong := np.flatnonzero((small != values) | (small < low) | (small > high))):
        causes = {
            row: f"{sheet.cell(name, row)!r} in {name!r} is not a {meaning} ({low} to {high})"
            for row in wrong[:FAULTS_SHOWN]
        }
        raise sheet.refusal(
            causes, len(wrong), _table_advice(sheet) * (2 * len(wrong) > len(sheet))
        )
    return small


def _refuse_repeated_cards(sheet: Sheet, columns: Array) -> None:
    cards = columns[0::2] * 16 + columns[1::2]
    repeated = np.flatnonzero(np.any([a == b for a, b in combinations(cards, 2)], axis=0))
    if len(repeated):
        hands = {row: card_names(columns[:, row]) for row in repeated[:FAULTS_SHOWN]}
        causes = {
            row: f"the card {max(hand, key=hand.count)} is repeated in {' '.join(hand)}"
            for row, hand in hands.items()
        }
        raise sheet.refusal(causes, len(repeated))


def _table_advice(sheet: Sheet) -> str:
    choices = f"one of {listed(sheet.columns)}" if sheet.has_header else "-1 is the last"
    return f"For a table of your own, name its class column with --label ({choices})."
