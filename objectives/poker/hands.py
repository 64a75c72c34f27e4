"""The rules of poker. A hand is `S1,C1,...,S5,C5`: suits 1-4 and ranks 1-13, the ace being 1."""

from itertools import combinations

import numpy as np

from objectives.arrays import Array
from objectives.splits import DECK
from objectives.symmetry import Symmetry

COLUMNS = tuple(f"{field}{card}" for card in range(1, 6) for field in "SC")
CLASSES = (
    "nothing",
    "one pair",
    "two pairs",
    "three of a kind",
    "straight",
    "flush",
    "full house",
    "four of a kind",
    "straight flush",
    "royal flush",
)
SYMMETRY = Symmetry(items=5, fields=("suit", "rank"), relabelled=0, names=4)
SUITS = "♥♠♦♣"  # UCI's order.
RANKS = ("A", *map(str, range(2, 11)), "J", "Q", "K")
ORDERED_HANDS = DECK.rows

_CLASS_BY_EQUAL_PAIRS = np.array([0, 1, 2, 3, 6, 0, 7, 0, 0, 0, 0], np.int8)
_ACE_HIGH = sum(1 << rank for rank in (1, 10, 11, 12, 13))
_RUNS = [0b11111 << low for low in range(1, 10)] + [_ACE_HIGH]


def classify(hands: Array) -> Array:
    """The class of each valid hand."""
    columns = np.ascontiguousarray(hands.T, np.int8)
    suits, ranks = columns[0::2], columns[1::2]
    equal_pairs = sum((a == b).view(np.int8) for a, b in combinations(ranks, 2))
    present = np.bitwise_or.reduce(np.int16(1) << ranks, axis=0)
    straight = np.isin(present, _RUNS)
    flush = (suits == suits[0]).all(axis=0)
    classes = _CLASS_BY_EQUAL_PAIRS[equal_pairs]
    classes[straight] = 4
    classes[flush] = 5
    classes[straight & flush] = 8
    classes[flush & (present == _ACE_HIGH)] = 9
    return np.asarray(classes)


def hands_from(cards: Array) -> Array:
    """Turn rows of five card numbers, 0-51, into hands."""
    return np.stack([cards // 13 + 1, cards % 13 + 1], axis=2).reshape(-1, 10).astype(np.int8)


def card_names(hand: Array) -> list[str]:
    """For example, `["10♥", "J♥", "K♥", "Q♥", "A♥"]`."""
    return [RANKS[rank - 1] + SUITS[suit - 1] for suit, rank in hand.astype(int).reshape(5, 2)]
