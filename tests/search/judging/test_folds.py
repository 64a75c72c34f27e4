from dataclasses import replace
from fractions import Fraction

import numpy as np
import optuna
import pytest

from objectives.challenge import Challenge, Rows
from objectives.folds import split
from objectives.rules import Rules
from objectives.scoring import count_errors
from search.events import Candidate
from search.judging.folds import Descent
from search.method.following import follow
from search.method.shrinking import Step
from search.problem import Problem
from search.samplers import SAMPLERS, make_sampler
from search.spaces.plain import suggest_recipe
from search.trial import run_trial


def table(label, columns=2, **rules):
    x = np.random.default_rng(0).uniform(-1, 1, (500, columns)).astype(np.float32)
    y = label(x).astype(np.int16)
    train, test = Rows(x[:400], y[:400]), Rows(x[400:], y[400:])
    names = tuple(map(str, range(columns)))
    rules = Rules(Fraction(93, 100), **rules)
    return Challenge("table", train, test, rules, names, ("a", "b"), folds=3)


def band(x):
    """No line separates it, and one Gaussian neuron does."""
    return abs(x[:, 0] + x[:, 1]) < 0.6


def run(challenge, number):
    """A trial's candidates, and why it was pruned if it was."""
    study, found = optuna.create_study(sampler=make_sampler("random", 0)), []
    trial = [study.ask() for _ in range(number + 1)][-1]
    try:
        for event in run_trial(trial, Problem(challenge), seed=1):
            found += [event] * isinstance(event, Candidate)
    except optuna.TrialPruned as reason:
        return found, str(reason)
    return found, None


@pytest.fixture(scope="module")
def shrunk():
    challenge = table(band, max_width=3)
    return challenge, run(challenge, 2)[0]


def test_a_line_needs_no_hidden_layer():
    (found,), reason = run(table(lambda x: x[:, 0] > x[:, 1]), 0)
    assert reason is None and found.passed and found.network.layers == []
    assert found.test_errors is None


def test_a_band_shrinks_to_one_neuron(shrunk):
    challenge, found = shrunk
    assert [each.network.hidden_neurons for each in found if each.passed] == [3, 2, 1]
    assert count_errors(found[-1].network, challenge.test) <= 7


def test_validation_errors_come_from_a_fresh_model_for_each_fold(shrunk):
    challenge, found = shrunk
    errors = 0
    for fit, check in split(challenge.train, 3):
        descent = Descent(found[-1].recipe, challenge, fit)
        list(descent.down_to(1))
        errors += count_errors(descent.step.network, check)
    assert errors == found[-1].validation_errors


def test_a_saved_network_follows_from_its_recipe_and_the_training_rows_alone(shrunk):
    challenge, found = shrunk
    other = replace(challenge, test=Rows(challenge.test.x * 9, 1 - challenge.test.y))
    steps = [event for event in follow(found[-1].recipe, other) if isinstance(event, Step)]
    for again in (steps[-1], run(other, 2)[0][-1]):
        np.testing.assert_array_equal(again.network.weights[0], found[-1].network.weights[0])


def test_memorising_the_training_rows_does_not_pass():
    coin = np.random.default_rng(1).random(500) < 0.5
    (closest,), reason = run(table(lambda x: coin, columns=600, max_epochs=400), 1)
    assert closest.train_errors <= 28 and closest.validation_errors > 150
    assert not closest.passed and reason.startswith("never reached 93%")


def test_once_a_trial_has_passed_a_hopeless_one_stops_after_its_first_fold():
    study = optuna.create_study()
    study.tell(study.ask(), 5.0)
    events = []
    with pytest.raises(optuna.TrialPruned, match="hopeless"):
        events.extend(run_trial(study.ask(), Problem(table(band)), seed=1))
    epochs = [event.epoch for event in events]
    assert epochs and epochs == sorted(epochs)  # A second fold would count from 0 again.


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_space_keeps_to_the_limits(sampler):
    challenge = table(band, max_depth=2, max_width=5, max_epochs=9)
    problem, depths = Problem(challenge, activations=("tanh",)), set()
    study = optuna.create_study()
    for number in range(24):
        study.sampler = make_sampler(sampler, number)
        trial = study.ask()
        recipe = suggest_recipe(trial, problem, 0, smallest=None if number < 12 else 3)
        study.tell(trial, -len(recipe.layers))
        depths.add(len(recipe.layers))
        assert max(recipe.layers, default=0) <= 5 and recipe.start_epochs <= 9
        assert recipe.activations == ("tanh",) * len(recipe.layers)
    assert depths == {0, 1, 2}
