from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.challenge import Rows
from objectives.poker.hands import SYMMETRY, classify, hands_from
from objectives.symmetry import Symmetry
from search.rule_learning.conditions import Cell, Count, Shape, Table
from search.rule_learning.generalising import Generaliser
from search.rule_learning.lists import apply_rules, learn_rules

SUIT, RANK = 0, 1


def deal(count, seed):
    hands = hands_from(np.random.default_rng(seed).random((count, 52)).argsort(axis=1)[:, :5])
    return Rows(hands, classify(hands))


HANDS = deal(301, seed=0).x
TABLE = Table(HANDS, SYMMETRY)
small, rank = st.integers(1, 4), st.integers(1, 13)
conditions = st.one_of(
    st.builds(Cell, st.just(RANK), st.integers(0, 4), rank, st.booleans()),
    st.builds(
        lambda a, b, n, no: Count(RANK, min(a, b), max(a, b), n, no),
        rank,
        rank,
        small,
        st.booleans(),
    ),
    st.builds(Shape, st.just(SUIT), st.tuples(small), small, st.booleans()),
    st.builds(
        Shape, st.just(RANK), st.tuples(st.just(1), st.integers(0, 2), small), small, st.booleans()
    ),
)


def holds(condition, hand):
    values = hand[condition.field :: 2].tolist()
    held = Counter(values)
    match condition:
        case Cell(_, item, value):
            return values[item] == value
        case Count(_, low, high, least):
            return sum(low <= value <= high for value in values) >= least
        case Shape(_, counts, times):
            return (
                sum(all(held[v + k] >= n for k, n in enumerate(counts)) for v in range(14)) >= times
            )


@given(conditions, st.integers(0, 99))
def test_bit_sets_agree_with_reading_each_row(condition, seed):
    random = Random(seed)
    for _ in range(5):
        expected = [holds(condition, hand) != condition.negated for hand in HANDS]
        assert TABLE.to_mask(TABLE.matching([condition])).tolist() == expected
        condition = condition.mutated(TABLE, random)


def merged(*rules):
    generaliser = Generaliser(TABLE)
    return [general for rule in rules for general in generaliser.merge(frozenset(rule))]


def test_three_sevens_becomes_three_cards_share_a_rank():
    def three(value, *items):
        return [Cell(RANK, item, value) for item in items]

    sevens = merged(three(7, 0, 1, 2), three(7, 1, 3, 4))
    nines = merged(three(9, 0, 2, 4), three(9, 0, 1, 2))
    assert sevens == [{Count(RANK, 7, 7, 3)}]
    assert merged(*sevens, *nines) == [{Shape(RANK, (3,))}]


def test_one_case_is_not_generalised():
    assert merged([Count(RANK, 7, 7, 3)], [Count(RANK, 7, 7, 3)], [Count(RANK, 9, 9, 2)]) == []


def test_ranks_are_subtracted_but_suits_are_not():
    def cases(field):
        return [[Count(field, v, v, 1), Count(field, v + 2, v + 2, 1)] for v in (1, 2)]

    assert merged(*cases(RANK)) == [{Shape(RANK, (1, 0, 1))}]
    assert merged(*cases(SUIT)) == []


def test_neighbouring_constants_become_a_range():
    assert {Count(RANK, 9, 13, 4)} in merged([Count(RANK, 9, 10, 2), Count(RANK, 11, 13, 2)])
    absent = [Count(RANK, 2, 4, 1, negated=True), Count(RANK, 4, 8, 1, negated=True)]
    assert merged(absent) == [{Count(RANK, 2, 8, 1, negated=True)}]


@pytest.fixture
def briefly(monkeypatch):
    """For searches that have nothing to find."""
    monkeypatch.setattr("search.rule_learning.lists._RUNS", 1)


def accuracy(train, test, symmetry):
    rules = list(learn_rules(train, symmetry, seed=0))
    return (apply_rules(rules, test.x, symmetry) == test.y).mean(), rules


def test_without_merging_it_cannot_learn_poker(monkeypatch, briefly):
    train, test = deal(1_000, seed=1), deal(5_000, seed=2)
    assert accuracy(train, test, SYMMETRY)[0] > 0.99
    monkeypatch.setattr(Generaliser, "merge", lambda *_: iter(()))
    assert accuracy(train, test, SYMMETRY)[0] < 0.65


def test_it_learns_a_game_that_is_not_poker():
    def roll(seed):
        dice = np.random.default_rng(seed).integers(1, [4, 10], (4_000, 4, 2))
        colour, pips = dice[..., 0], dice[..., 1]
        three_apart = (pips[:, :, None] - pips[:, None] == 3).any(axis=(1, 2))
        y = np.select([((pips >= 7).sum(1) >= 3) & (colour != 2).all(1), ~three_apart], [2, 1])
        return Rows(dice.reshape(-1, 8), y)

    symmetry = Symmetry(items=4, fields=("colour", "pips"), relabelled=0, names=3)
    score, rules = accuracy(roll(0), roll(1), symmetry)
    assert score == 1
    assert len(rules) <= 4


def test_noise_gets_no_rules(briefly):
    train = deal(2_000, seed=3)
    train = replace(train, y=np.random.default_rng(0).integers(2, size=len(train)))
    assert [rule.conditions for rule in learn_rules(train, SYMMETRY, 0)] == [frozenset()]


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_a_tiny_file_still_gives_a_list(rows, briefly):
    rules = list(learn_rules(deal(rows, seed=4), SYMMETRY, 0))
    assert rules[-1].conditions == frozenset()
    assert len(apply_rules(rules, HANDS, SYMMETRY)) == len(HANDS)
