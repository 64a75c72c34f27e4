from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.activations import ACTIVATIONS
from objectives.challenge import Challenge, Rows
from objectives.loading import load_challenge
from objectives.network import Network
from objectives.options import DataOptions
from objectives.poker.domain import POKER
from objectives.poker.hands import ORDERED_HANDS
from objectives.rules import Rules
from objectives.scorecard import Scorecard, accuracy_interval
from objectives.scoring import count_errors
from objectives.spec import RowSummary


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
    spec = replace(POKER, test=RowSummary("", 10**6, ""))
    result = SimpleNamespace(layers=layers, epochs=epochs, test_errors=errors)
    assert Scorecard.of(spec, result).passed is passes


@pytest.mark.parametrize(
    ("change", "passed", "ranking", "away"),
    [({}, False, 23, 10), ({"kind": "table", "folds": 5}, True, 7, 0)],
)
def test_the_spec_says_which_errors_decide_and_which_rank(change, passed, ranking, away):
    rows = RowSummary("", 100, "")
    spec = replace(POKER, train=rows, test=rows, rules=Rules(Fraction(9, 10)), **change)
    errors = {"train_errors": 3, "test_errors": 20, "validation_errors": 7}
    card = Scorecard.of(spec, SimpleNamespace(layers=[4], epochs=1, **errors))
    assert (card.passed, card.ranking_errors, card.errors_away) == (passed, ranking, away)
    assert card.verdict == "missed"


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
    assert restored.to_json() == challenge.to_json()
    assert restored.symmetry == challenge.symmetry


def test_the_interval_is_wilsons():
    assert accuracy_interval(10, 100) == pytest.approx((0.8256, 0.9448), abs=1e-4)
