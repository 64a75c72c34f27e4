from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.challenge import Challenge, Rows
from objectives.loading import DataOptions, load_challenge
from objectives.network import ACTIVATIONS, Network
from objectives.poker.hands import ORDERED_HANDS
from objectives.rules import Rules, none_broken
from objectives.scoring import accuracy_interval, count_errors


@pytest.mark.parametrize(
    ("rows", "allowed"), [(25_010, 2), (100_000, 10), (10**6, 100), (ORDERED_HANDS, 31_187)]
)
def test_the_floor_is_an_exact_count(rows, allowed):
    assert Rules().allowed_errors(rows) == allowed


@given(st.integers(1, 10**9), st.integers(1, 10_000))
def test_the_allowed_errors_are_the_most_that_meet_the_floor(rows, parts):
    rules = Rules(Fraction(parts, 10_000))
    allowed = rules.allowed_errors(rows)
    assert Fraction(rows - allowed, rows) >= rules.floor > Fraction(rows - allowed - 1, rows)


@pytest.mark.parametrize(
    ("layers", "epochs", "errors", "passes"),
    [
        ([200] * 8, 10_000, 100, True),
        ([201], 1, 0, False),
        ([1] * 9, 1, 0, False),
        ([1], 10_001, 0, False),
        ([1], 1, 101, False),
    ],
)
def test_each_rule_is_checked_at_its_edge(layers, epochs, errors, passes):
    assert none_broken(Rules().checklist(layers, epochs, {"rows": (errors, 10**6)})) is passes


@given(st.lists(st.sampled_from(sorted(ACTIVATIONS)), max_size=3), st.integers(0, 99))
def test_a_network_survives_storage(activations, seed):
    random, depth = np.random.default_rng(seed), len(activations) + 1
    weights = tuple(random.standard_normal((depth, 4, 4), np.float32))
    network = Network(weights, tuple(w[0] for w in weights), tuple(activations))
    x = random.standard_normal((9, 4))
    assert np.array_equal(Network.from_bytes(network.to_bytes()).logits(x), network.logits(x))
    assert (network.hidden_neurons, network.parameters) == (4 * (depth - 1), 20 * depth)


def test_a_nan_network_gets_every_row_wrong():
    network = Network((np.full((2, 3), np.nan, np.float32),), (np.zeros(3, np.float32),), ())
    assert count_errors(network, Rows(np.ones((7, 2)), np.zeros(7, int))) == 7


def test_a_challenge_survives_storage():
    challenge = load_challenge(DataOptions())
    restored = Challenge.from_bytes(challenge.to_bytes())
    assert restored.describe() == challenge.describe()
    assert restored.symmetry == challenge.symmetry


def test_the_interval_is_wilsons():
    assert accuracy_interval(10, 100) == pytest.approx((0.8256, 0.9448), abs=1e-4)
