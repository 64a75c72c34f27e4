from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from objectives.network import Network
from objectives.poker import deck
from objectives.poker.hands import ORDERED_HANDS
from objectives.scoring import confusion
from studies import audit as auditing
from studies.audit import audit, is_quick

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
    assert audit(perfect).confusion == np.diag(120 * HANDS_BY_CLASS).tolist()
    result = audit(blind_to_royals)
    assert result.errors == result.confusion[9][8] == 480


def test_free_suit_neurons_are_counted_as_in_the_general_count(perfect):
    network = changed(perfect, 0, (slice(0, 10, 2), 26), [5, -5, 10, 15, -25])
    assert is_quick(network)
    result = audit(network)
    assert result.errors > 1_000_000
    assert result == auditing.total(auditing._every_order(network), lambda: True)


def test_a_fully_tied_network_needs_one_order(blind_to_royals):
    tied = changed(blind_to_royals, 0, (slice(0, 10, 2), 26), 0)  # Every hand seems a flush.
    mixed = changed(tied, 0, (slice(0, 10, 2), 25), 1e-6)  # Too slight to change an answer.
    assert auditing._shortcut(tied) is auditing._ranks_by_suits
    assert auditing._shortcut(mixed) is auditing._one_order
    assert audit(mixed) == audit(tied)


@pytest.mark.parametrize(
    ("layer", "index", "value"),
    [(0, (1, 0), np.nextafter(np.float32(5), 6)), (0, (1, 26), 1e-9), (1, (3, 0), 1.000001)],
)
def test_the_slightest_asymmetry_rules_out_a_shortcut(perfect, layer, index, value):
    assert not is_quick(changed(perfect, layer, index, value))


def test_signs_are_ignored_only_under_an_even_activation(perfect):
    assert is_quick(replace(perfect, activations=("abs", "relu")))
    assert not is_quick(replace(perfect, activations=("tanh", "relu")))


@pytest.mark.parametrize("activations", [(), ("silu", "abs", "tanh")])
def test_the_general_count_equals_dealing_each_order(random_network, activations):
    network = random_network([7, 5, 6][: len(activations)], activations)
    counted = next(auditing._every_order(network))
    hands, size = deck.unordered_hands(), counted.sum() // 120
    dealt = hands.x[:size, deck.COLUMN_ORDERS].reshape(-1, 10)
    expected = confusion(hands.y[:size].repeat(120), network.predict(dealt), 10)
    assert np.count_nonzero(expected.sum(axis=0)) > 1
    assert np.abs(counted - expected).sum() <= 4  # Rounding may move a near tie.


def test_outputs_that_are_not_numbers_are_errors(perfect):
    assert not sum(islice(auditing._every_order(changed(perfect, 2, (0, 5), np.nan)), 2)).any()
    overflowing = Network(
        (np.zeros((10, 2), np.float32), np.full((2, 10), 3e38, np.float32)),
        (np.ones(2, np.float32), np.zeros(10, np.float32)),
        ("relu",),
    )
    assert audit(overflowing).errors == ORDERED_HANDS


def test_an_audit_stops_when_told(perfect):
    answers = iter([True, True, False])
    assert audit(perfect, lambda: next(answers)) is None
