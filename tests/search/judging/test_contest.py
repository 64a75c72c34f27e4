"""Which sizes a trial judges. Each size's errors are given, so nothing is trained."""

from dataclasses import replace

import numpy as np
import pytest

from search.judging import folds
from search.judging.cross_validation import Validation
from search.method.recipe import Recipe
from search.problem import Archive, Problem
from search.spaces.plain import Plan
from search.spaces.standing import Standing
from tests.search.judging.test_folds import band, table

CHALLENGE = table(band, rows=1000, floor=90)  # It allows 100 errors, give or take 10.
SIZES = tuple(range(16, 0, -1))


class Kept(Exception):
    """The size and errors of the first network that the trial would save."""


@pytest.fixture
def judged(monkeypatch):
    def run(errors, *, fresh=None, scouted=None, curve=None, leader=None, **plan):
        asked = []

        class Given:
            def __init__(self, recipe, challenge, learning, hardness, repeat):
                self.errors = fresh if repeat and fresh else errors

            def at(self, size, bar=np.inf, most_folds=None):
                yield from ()
                if most_folds:
                    return Validation(size, (scouted or errors)(size), False, [], [], [])
                asked.append(size)
                own = self.errors(size)
                return Validation(size, own, own < bar + 50, [], [1.0, 1.0], [])

        def keep(self, recipe, result):
            raise Kept(result.size, result.errors)

        archive = Archive()
        archive.curve = lambda: {0: 0} if curve is None else dict(curve)
        monkeypatch.setattr(folds, "CrossValidation", Given)
        monkeypatch.setattr(folds._Contest, "_on_all_rows", keep)
        recipe = Recipe(0, (16,), ("tanh",), rungs=SIZES)
        problem, standing = Problem(CHALLENGE, archive=archive), Standing(leader)
        try:
            list(folds.judge(Plan(recipe, direct=True, **plan), problem, standing))
        except Kept as kept:
            return asked, kept.args
        return asked, None

    return run


def test_the_scout_leads_straight_to_the_smallest_size_that_passes(judged):
    assert judged(lambda size: 80 if size >= 5 else 300) == ([5], (5, 80))


def test_a_scout_on_an_easy_fold_costs_only_a_few_sizes(judged):
    asked, kept = judged(lambda size: 80 if size == 16 else 300, scouted=lambda size: 0)
    assert asked == [1, 2, 3, 5, 9, 16] and kept == (16, 80)


@pytest.mark.parametrize(("second", "kept"), [(102, (5, 100)), (103, None)])
def test_a_narrow_pass_is_scored_on_two_deals_together(judged, second, kept):
    assert judged(lambda _: 98, fresh=lambda _: second, aim=5, leader=6, curve={0: 0, 4: 300}) == (
        [5, 5],
        kept,
    )


@pytest.mark.parametrize(("errors", "is_first"), [(90, False), (100, True)])
def test_a_clear_pass_or_a_first_trials_is_not_repeated(judged, errors, is_first):
    assert judged(lambda _: errors, aim=5, leader=6, is_first=is_first) == ([5], (5, errors))


@pytest.mark.parametrize(
    ("errors", "curve", "asked"),
    [
        (105, {1: 200, 2: 110}, [8, 2]),  # Flat from 2 on.
        (105, {1: 200, 7: 130}, [8]),  # Steep.
        (300, {1: 200, 2: 110}, [8]),  # These settings are hopeless anyway.
    ],
)
def test_a_near_miss_tries_the_smallest_size_that_the_curve_leaves_open(
    judged, errors, curve, asked
):
    assert judged(lambda _: errors, aim=8, leader=9, curve={0: 0} | curve) == (asked, None)


def test_a_survey_judges_every_size(judged):
    assert judged(lambda _: 300, surveys=True, leader=9) == (list(range(1, 17)), None)


def test_a_class_that_one_deal_lacks_has_no_pooled_recall():
    first = Validation(3, 10, True, [0.9], [0.5, None], [])
    pooled = first.pooled_with(replace(first, errors=13, complete=False, recalls=[1.0, 1.0]))
    assert (pooled.errors, pooled.complete, pooled.recalls) == (12, False, [0.75, None])
