from dataclasses import replace

import optuna
import pytest

from objectives.reference import Reference
from search.problem import Problem
from search.spaces import plain
from search.spaces.schedule import OPENING
from search.spaces.standing import Standing, standing_of
from tests.search.judging.test_folds import band, table


def plans(challenge, smallest, count=OPENING + 1, **problem):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    problem = Problem(challenge, **problem)
    return [
        plain.choose(study.ask(), problem, number, Standing(smallest, trials=number))
        for number in range(count)
    ]


def looked_at(ordered=False, **rules):
    return replace(table(band, **rules), reference=Reference((200, 200), ordered))


@pytest.mark.parametrize(("smallest", "surveys"), [(5, [OPENING]), (None, [3, OPENING])])
def test_the_curve_is_surveyed_sooner_while_nothing_passes(smallest, surveys):
    assert [n for n, plan in enumerate(plans(looked_at(), smallest)) if plan.surveys] == surveys


def test_the_opening_aims_just_under_the_leader_in_one_loop():
    opening = plans(looked_at(), 5, OPENING)
    assert {(plan.aim, plan.direct, plan.recipe.room) for plan in opening} == {(4, True, 16)}
    assert len({plan.recipe.activations for plan in opening}) == 4


def test_a_given_start_is_shrunk_and_not_replaced():
    for plan in plans(looked_at(), 5, start=(7,)):
        assert plan.recipe_for(2).layers == (7,)


def test_drifting_rows_get_no_lenient_loss_and_no_wave_or_square():
    recipes = [plan.recipe for plan in plans(looked_at(ordered=True), 5, 23)]
    assert all(recipe.leniency == 0 and recipe.drift > 0 for recipe in recipes)
    assert not {"sine", "square"} & {name for recipe in recipes for name in recipe.activations}


def test_the_winners_own_near_miss_competes_with_those_since():
    study = optuna.create_study()
    # An older leader's miss, the winner's, and two later ones.
    for rate, (size, away) in enumerate([(7, 1), (6, 5), (None, 9), (None, 3)]):
        trial = study.ask()
        trial.suggest_int("rate", rate, rate)
        trial.report(away, 0)
        study.tell(trial, size, None if size else optuna.trial.TrialState.PRUNED)
    assert standing_of(study) == Standing(6, {"rate": 1}, [{"rate": 3}, {"rate": 1}], 4)
