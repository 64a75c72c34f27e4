from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import pytest

from objectives.network import Block, Network
from objectives.poker import audit as auditing
from objectives.poker import deck
from objectives.poker.audit import audit, is_quick
from objectives.poker.hands import ORDERED_HANDS
from objectives.scoring import confusion
from search.method.runtime import tensorflow

HANDS_BY_CLASS = np.array([1302540, 1098240, 123552, 54912, 10200, 5108, 3744, 624, 36, 4])


def changed(network, layer, index, value):
    weights = [weight.copy() for weight in network.weights]
    weights[layer][index] = value
    return replace(network, weights=tuple(weights))


def test_the_unordered_deck_holds_every_hand_once():
    hands = deck.unordered_hands()
    cards = 13 * (hands.x[:, 0::2] - 1) + hands.x[:, 1::2] - 1
    assert (np.diff(cards) > 0).all()
    assert (np.diff(np.sort((np.int64(1) << cards).sum(axis=1))) > 0).all()
    assert np.bincount(hands.y).tolist() == HANDS_BY_CLASS.tolist()


def test_known_networks_have_their_known_errors(perfect, blind_to_royals):
    assert is_quick(perfect)
    assert audit(perfect, tensorflow).confusion == np.diag(120 * HANDS_BY_CLASS).tolist()
    result = audit(blind_to_royals, tensorflow)
    assert result.errors == result.confusion[9][8] == 480


def test_every_shortcut_agrees_with_the_general_count(perfect):
    free_suits = changed(perfect, 0, (slice(0, 10, 2), 26), [5, -5, 10, 15, -25])
    loosened = changed(free_suits, 1, (22, 2), 0)  # Blind to an ace as the third card.
    assert is_quick(loosened)
    assert len(auditing._alike_for_ranks(loosened)) == 24
    result = audit(loosened, tensorflow)
    assert (
        result.confusion
        == sum(auditing._order_by_order(tensorflow(), loosened, list(range(120)), 2)).tolist()
    )
    assert result.errors > audit(free_suits, tensorflow).errors > 1_000_000


def test_a_tied_network_that_mixes_suits_and_ranks_needs_few_orders(blind_to_royals):
    tied = changed(blind_to_royals, 0, (slice(0, 10, 2), 26), 0)  # Every hand seems a flush.
    loosened = changed(tied, 1, (21, 2), 0)
    for network, orders in ((tied, 1), (loosened, 5)):
        mixed = changed(network, 0, (slice(0, 10, 2), 25), 1e-6)  # Too slight to change an answer.
        assert auditing._alike_for_ranks(mixed) == (0,)
        assert len(deck.distinct_orders(auditing._alike(mixed))) == orders
        assert audit(mixed, tensorflow) == audit(network, tensorflow)


@pytest.mark.parametrize(
    ("layer", "index", "value", "orders"),
    [
        (0, (1, 0), np.nextafter(np.float32(5), 6), 6),
        (0, (0, 25), 1e-9, 1),
        (1, (3, 0), 1.000001, 12),
    ],
)
def test_the_slightest_asymmetry_counts(perfect, layer, index, value, orders):
    assert len(auditing._alike_for_ranks(changed(perfect, layer, index, value))) == orders


def test_signs_are_ignored_only_under_an_even_activation(perfect):
    assert is_quick(replace(perfect, hidden=("abs", "relu")))
    assert not is_quick(replace(perfect, hidden=("tanh", "relu")))


@pytest.mark.parametrize("activations", [(), ("silu", "abs", "tanh")])
def test_the_general_count_equals_dealing_each_order(random_network, activations):
    network = random_network([7, 5, 6][: len(activations)], activations)
    counted = next(auditing.parts_of(network, tensorflow))
    hands, size = deck.unordered_hands(), counted.sum() // 120
    dealt = hands.x[:size, deck.COLUMN_ORDERS].reshape(-1, 10)
    expected = confusion(hands.y[:size].repeat(120), network.predict(dealt), 10)
    assert np.count_nonzero(expected.sum(axis=0)) > 1
    assert np.abs(counted - expected).sum() <= 4  # Rounding may move a near tie.


def mixed_network(later, seed=1):
    """Ten periodic neurons on pairs of ranks, a Gaussian on the suits, and a tied shortcut."""
    random, first = np.random.default_rng(seed), np.zeros((10, 11), np.float32)
    for neuron, (a, b) in enumerate(combinations(range(1, 10, 2), 2)):
        first[[a, b], neuron] = 0.7, -0.7
    first[0::2, 10] = random.normal(0, 0.3, 5)
    second = random.standard_normal((2, 10), np.float32).repeat([10, 1], axis=0)
    second *= np.float32([0.05] * 10 + [1])[:, None]
    weights = first, second, *random.standard_normal((len(later), 10, 10), np.float32)
    biases = tuple(np.zeros(len(weight.T), np.float32) for weight in weights)
    blocks = Block("periodic", 10, 2.5), Block("gaussian", 1)
    shortcut = np.tile(random.normal(0, 0.1, (2, 10)).astype(np.float32), (5, 1))
    return Network(weights, biases, (blocks, *later), shortcut)


@pytest.mark.parametrize("later", [(), ("tanh",)])
def test_mixed_layers_and_shortcuts_are_counted_as_dealing_would(later):
    network, hands = mixed_network(later), deck.unordered_hands()
    assert is_quick(network)
    # The first part of the grid, dealt out.
    ranks, counts, classes = deck.rank_suit_grid(tuple(range(120)))
    dealt = np.stack(np.broadcast_arrays(deck.SUIT_TUPLES, ranks[:16, None]), axis=3)
    predicted, times = network.predict(dealt.reshape(-1, 10)), counts[:16].ravel()
    expected = confusion(classes[:16].ravel().repeat(times), predicted.repeat(times), 10)
    assert np.count_nonzero(expected.sum(axis=0)) > 1
    assert np.array_equal(next(auditing.parts_of(network, tensorflow)), expected)

    network.shortcut[[1, 3, 5, 7]] *= np.arange(2, 6, dtype=np.float32)[:, None]
    assert auditing._alike_for_ranks(network) == (0,)
    counted = next(auditing.parts_of(network, tensorflow))
    size = counted.sum() // 120
    predicted = network.predict(hands.x[:size, deck.COLUMN_ORDERS].reshape(-1, 10))
    assert np.abs(counted - confusion(hands.y[:size].repeat(120), predicted, 10)).sum() <= 4


def test_neurons_with_different_periods_are_not_alike():
    blocks = Block("periodic", 1, 2.4), Block("periodic", 9, 2.5), Block("gaussian", 1)
    assert len(auditing._alike_for_ranks(replace(mixed_network(()), hidden=(blocks,)))) == 12


def test_outputs_that_are_not_numbers_are_errors(perfect):
    assert not sum(
        islice(auditing.parts_of(changed(perfect, 2, (0, 5), np.nan), tensorflow), 2)
    ).any()
    overflowing = Network(
        (np.zeros((10, 2), np.float32), np.full((2, 10), 3e38, np.float32)),
        (np.ones(2, np.float32), np.zeros(10, np.float32)),
        ("relu",),
    )
    assert audit(overflowing, tensorflow).errors == ORDERED_HANDS


def test_an_audit_stops_when_told(perfect):
    answers = iter([True, True, False])
    assert audit(perfect, tensorflow, lambda: next(answers)) is None
