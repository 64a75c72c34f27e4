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
from objectives.reference import Reference
from objectives.rules import Rules
from objectives.scorecard import Scorecard, accuracy_interval, as_reached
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
    assert network.hidden_neurons == 4 * (depth - 1)
    assert network.parameters == 20 * depth + activations.count("periodic")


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


ROWS = RowSummary("", 1000, "")
TABLE = replace(
    POKER,
    kind="table",
    train=ROWS,
    test=ROWS,
    folds=5,
    classes=("common", "scarce", "hard"),
    rules=Rules(Fraction(9, 10), recall=Fraction(1, 2), protected=(0, 1)),
    reference=Reference((940, 41, 19)),
)


def result(**changes):
    figures = {"train_errors": 50, "validation_errors": 60, "recalls": [0.99, 21 / 41, 0.0]}
    return SimpleNamespace(layers=[3], epochs=1, **figures | changes)


@pytest.mark.parametrize(
    ("errors", "verdict", "sentence"),
    [
        (None, None, "It passes so far, and awaits its held-out score."),
        (100, "met", "Met: 90.00% on the held-out rows"),
        (118, "within the uncertainty", "Within the uncertainty: 88.20%"),
        (119, "missed", "Missed: 88.10%"),
    ],
)
def test_held_out_rows_give_one_of_three_words_and_never_fail_a_network(errors, verdict, sentence):
    card = Scorecard.of(TABLE, result(test_errors=errors))
    assert (card.passed, card.verdict) == (True, verdict)
    assert card.sentence.startswith(sentence)
    assert str(card.weakest) == "'hard' 0.0%"


def test_a_protected_class_that_is_given_up_fails_by_the_rows_that_it_lacks():
    card = Scorecard.of(TABLE, result(recalls=[0.99, 15 / 41, 0.0], validation_errors=103))
    assert (card.passed, card.verdict, card.errors_away) == (False, "missed", 3 + 6)
    assert str(card.given_up) == "'scarce' 36.5%"


def test_a_point_of_the_curve_is_judged_by_what_it_reaches():
    small = result(validation_errors=153, test_errors=150, recalls=[0.9, 15 / 41, 0.0])
    spec = as_reached(TABLE, small)
    assert (spec.rules.floor_text, spec.rules.recall_text) == ("84.7%", "36.5%")
    assert Scorecard.of(spec, small).verdict == "met"
    assert "own floor is 90%" in spec.notes[0] and "'scarce' 36.5%" in spec.notes[1]
    assert as_reached(TABLE, result()).to_json() == TABLE.to_json()
