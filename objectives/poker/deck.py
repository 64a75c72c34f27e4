"""Two ways to cover all 311,875,200 ordered hands without listing them."""

from functools import cache, lru_cache
from itertools import combinations, permutations, product

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.poker.hands import classify, hands_from

CARD_ORDERS = np.array(list(permutations(range(5))))
# `hands[:, order]` deals the same cards in another order. The first changes nothing.
COLUMN_ORDERS = (2 * CARD_ORDERS[:, :, None] + [0, 1]).reshape(-1, 10)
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


@lru_cache(2)
def rank_suit_grid(alike: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Rank tuples and, for each with each suit tuple, its count of hands and their class.

    `alike` is a group of card orders, by number. One rank tuple stands for all that these orders
    make of it, while the suits stay in place: 6,175 tuples for all 120 orders.
    """
    orders, digits = CARD_ORDERS[list(alike)], 14 ** np.arange(5)
    ranks = np.indices([13] * 5, np.int8).reshape(5, -1).T + np.int8(1)
    for order in orders:
        ranks = ranks[ranks @ (digits - digits[order]) <= 0]
    ranks = ranks[(ranks != ranks[:, :1]).any(axis=1)]
    first, second = np.array(list(combinations(range(5), 2))).T
    same_suit = SUIT_TUPLES[:, first] == SUIT_TUPLES[:, second]
    # The count depends only on which of the ranks are equal.
    equal = (ranks[:, first] == ranks[:, second]) @ (1 << np.arange(10))
    _, examples, pattern = np.unique(equal, return_index=True, return_inverse=True)
    counts = []
    for example in ranks[examples]:
        dealt = np.unique(example[orders], axis=0)
        repeats_a_card = (dealt[:, first] == dealt[:, second]) @ same_suit.T
        counts.append((~repeats_a_card).sum(axis=0, dtype=np.int8))

    def classes_with(suits: Array) -> Array:
        return classify(np.stack(np.broadcast_arrays(suits, ranks), axis=2).reshape(-1, 10))

    flush, mixed = classes_with(SUIT_TUPLES[0]), classes_with(SUIT_TUPLES[1])
    classes = np.where(same_suit.all(axis=1), flush[:, None], mixed[:, None])
    return ranks, np.array(counts)[pattern], classes


def distinct_orders(alike: tuple[int, ...]) -> list[int]:
    """One card order from each set that differ only by a further order from the group `alike`."""
    followed = CARD_ORDERS[:, CARD_ORDERS[list(alike)]] @ 5 ** np.arange(5)
    return sorted(np.unique(followed.min(axis=1), return_index=True)[1].tolist())
