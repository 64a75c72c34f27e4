"""Two ways to cover all 311,875,200 ordered hands without listing them."""

from functools import cache
from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.poker.hands import classify, hands_from

_CARD_ORDERS = np.array(list(permutations(range(5))))
# `hands[:, order]` deals the same cards in another order. The first changes nothing.
COLUMN_ORDERS = (2 * _CARD_ORDERS[:, :, None] + [0, 1]).reshape(-1, 10)
SUIT_TUPLES = np.array(list(product(range(1, 5), repeat=5)), np.int8)


@cache
def unordered_hands() -> Rows:
    """Each of the 2,598,960 sets of five cards, in one order."""
    cards = np.arange(52, dtype=np.int8)[:, None]
    for _ in range(4):
        # Sets stay sorted by their highest card, so those below any card are a prefix.
        below = np.searchsorted(cards[:, -1], np.arange(52))
        highest = np.repeat(np.arange(52, dtype=np.int8), below)
        cards = np.column_stack([np.concatenate([cards[:count] for count in below]), highest])
    hands = hands_from(cards)
    return Rows(hands, classify(hands))


@cache
def rank_multisets() -> Array:
    """The 6,175 sorted rank tuples that a hand can hold."""
    ranks = np.array(list(combinations_with_replacement(range(1, 14), 5)), np.int8)
    return np.asarray(ranks[ranks[:, 0] != ranks[:, 4]])


@cache
def rank_suit_grid() -> tuple[Array, Array]:
    """For each (rank multiset, suit tuple): how many ordered hands have both, and their class."""
    ranks = rank_multisets()
    first, second = np.array(list(combinations(range(5), 2))).T
    same_suit = SUIT_TUPLES[:, first] == SUIT_TUPLES[:, second]
    # The count depends only on which of the ranks are equal.
    _, examples, pattern = np.unique(
        np.diff(ranks) == 0, axis=0, return_index=True, return_inverse=True
    )
    counts = []
    for example in ranks[examples]:
        orders = np.unique(example[_CARD_ORDERS], axis=0)
        repeats_a_card = (orders[:, first] == orders[:, second]) @ same_suit.T
        counts.append((~repeats_a_card).sum(axis=0, dtype=np.int8))

    def classes_with(suits: Array) -> Array:
        return classify(np.stack(np.broadcast_arrays(suits, ranks), axis=2).reshape(-1, 10))

    flush, mixed = classes_with(SUIT_TUPLES[0]), classes_with(SUIT_TUPLES[1])
    classes = np.where(same_suit.all(axis=1), flush[:, None], mixed[:, None])
    return np.array(counts)[pattern], classes
