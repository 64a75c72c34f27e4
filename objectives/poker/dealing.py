"""The built-in deal: seeded hands with the sizes and class counts of UCI's files."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.poker.hands import classify

TRAIN_COUNTS = (12493, 10599, 1206, 513, 93, 54, 36, 6, 5, 5)
TEST_COUNTS = (501209, 422498, 47622, 21121, 3885, 1996, 1424, 230, 12, 3)
_ONE_SUIT, _TWO_RANKS = (5, 8, 9), (6, 7)
_DRAW = 1 << 16


def built_in_deal() -> tuple[Rows, Rows]:
    return deal(TRAIN_COUNTS, seed=1), deal(TEST_COUNTS, seed=2)


def deal(counts: Sequence[int], seed: int) -> Rows:
    """`counts[c]` hands of each class c, each drawn evenly from all its ordered hands."""
    random = np.random.RandomState(seed)  # The one generator whose stream NumPy never changes.
    wanted, found = list(counts), []
    while any(wanted):
        rarest = max(label for label, count in enumerate(wanted) if count)
        hands = _draw(random, rarest)
        classes = classify(hands)
        for label in next((g for g in (_ONE_SUIT, _TWO_RANKS) if rarest in g), range(5)):
            found.append(hands[np.flatnonzero(classes == label)[: wanted[label]]])
            wanted[label] -= len(found[-1])
    hands = np.concatenate(found).take(random.permutation(sum(counts)), axis=0)
    return Rows(hands, classify(hands), "built-in deal")


def _draw(random: np.random.RandomState, label: int) -> Array:
    """Random hands. Rare classes come from the part of the deck that holds all of their hands."""
    suits = random.randint(1, 5, (5, _DRAW), np.int8)
    ranks = random.randint(1, 14, (5, _DRAW), np.int8)
    if label in _ONE_SUIT:
        suits[:] = suits[0]
    elif label in _TWO_RANKS:
        ranks = np.where(random.randint(0, 2, (5, _DRAW), np.int8), ranks[0], ranks[1])
    distinct = np.all([a != b for a, b in combinations(suits * 16 + ranks, 2)], axis=0)
    return np.stack([suits, ranks], axis=1).reshape(10, -1).compress(distinct, axis=1).T
