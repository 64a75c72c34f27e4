import os
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import optuna
import pytest

from objectives.challenge import Challenge, Rows
from objectives.folds import fold_indices
from objectives.rules import Rules
from objectives.scoring import count_errors, recalls
from search.events import Candidate, FoldScores
from search.judging import cross_validation, folds
from search.judging.cross_validation import finished
from search.method.following import follow, make_trainer
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.shrinking import Step
from search.problem import Problem
from search.samplers import SAMPLERS, make_sampler
from search.spaces import plain
from search.spaces.standing import Standing
from search.trial import run_trial
from tests.conftest import ROOT

LINEAR, HIDDEN = 0, 2  # With no reference to say otherwise, the first trials have no hidden layer.


def table(label, columns=2, rows=400, floor=93, **rules):
    x = np.random.default_rng(0).uniform(-1, 1, (rows + 400, columns)).astype(np.float32)
    y = label(x).astype(np.int16)
    train, test = Rows(x[:rows], y[:rows]), Rows(x[rows:], y[rows:])
    names = tuple(map(str, range(columns)))
    rules = Rules(Fraction(floor, 100), **rules)
    return Challenge("table", train, test, rules, names, ("a", "b"), folds=3)


def band(x):
    """No line separates it, and one Gaussian neuron does."""
    return abs(x[:, 0] + x[:, 1]) < 0.6


def run(challenge, number, smallest=None, activations=("gaussian",)):
    """A trial's events, and why it was pruned if it was."""
    study, events = optuna.create_study(sampler=make_sampler("random", 0)), []
    trials = [study.ask() for _ in range(number + 1)]
    if smallest:
        study.tell(trials[0], smallest)
    try:
        events.extend(run_trial(trials[-1], Problem(challenge, activations=activations), seed=1))
    except optuna.TrialPruned as reason:
        return events, str(reason)
    return events, None


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


@pytest.fixture(scope="module")
def shrunk():
    challenge = table(band, max_width=4)
    return challenge, run(challenge, HIDDEN)[0]


def test_a_line_needs_no_hidden_layer():
    events, reason = run(table(lambda x: x[:, 0] > x[:, 1]), LINEAR)
    (found,) = only(Candidate, events)
    assert reason is None and found.passed and found.network.layers == []
    assert found.test_errors is None


def test_a_band_goes_straight_to_one_neuron(shrunk):
    challenge, events = shrunk
    (found,) = only(Candidate, events)
    assert found.passed and found.recipe.layers == found.recipe.rungs == (1,)
    assert count_errors(found.network, challenge.test) <= 28
    assert min(found.recalls) > 0.9
    assert [(each.size, len(each.accuracies)) for each in only(FoldScores, events)] == [(1, 3)]


def test_the_learning_curve_is_one_networks(shrunk):
    epochs = [point.epoch for point in only(Progress, shrunk[1])]
    assert len(set(epochs)) > 3 and epochs == sorted(epochs)


def test_a_recipe_gives_such_a_network_again(shrunk):
    challenge, events = shrunk
    last = only(Step, follow(only(Candidate, events)[0].recipe, challenge))[-1]
    assert last.network.layers == [1] and count_errors(last.network, challenge.train) <= 28


def test_the_held_out_rows_change_nothing(shrunk):
    challenge, events = shrunk
    other = replace(challenge, test=Rows(challenge.test.x * 9, 1 - challenge.test.y))
    first, second = (only(Candidate, each)[0] for each in (events, run(other, HIDDEN)[0]))
    assert first.network.to_bytes() == second.network.to_bytes()


def test_a_fold_never_sees_the_rows_that_score_it(shrunk):
    challenge, events = shrunk
    recipe = replace(events[0], seed=3, starts=2, swaps=1)
    check = fold_indices(challenge)[0][1]
    x, y = challenge.train.x.copy(), challenge.train.y.copy()
    x[check], y[check] = 50 * x[check], 1 - y[check]

    def first_fold(rows):
        descent = cross_validation.Descent(recipe, replace(challenge, train=rows), check)
        return finished(descent.at(2)).network.to_bytes()

    assert first_fold(challenge.train) == first_fold(Rows(x, y))


def test_a_pass_that_fresh_folds_do_not_bear_out_is_no_pass(shrunk, monkeypatch):
    challenge = shrunk[0]
    by_class = [np.flatnonzero(challenge.train.y == number) for number in (0, 1)]

    def unlucky(challenge, repeat):
        """Each fresh fold holds a class that the other lacks."""
        return [(None, rows) for rows in by_class] if repeat else fold_indices(challenge)

    monkeypatch.setattr(cross_validation, "fold_indices", unlucky)
    monkeypatch.setattr(folds._Contest, "_could_be_luck", lambda *_: True)
    events, reason = run(challenge, HIDDEN)
    assert reason and not any(found.passed for found in only(Candidate, events))


def test_a_survey_keeps_a_network_of_each_size_that_betters_the_smaller_ones():
    ring = table(lambda x: (x**2).sum(axis=1) < 0.6, max_width=6)
    found = {c.network.hidden_neurons: c for c in only(Candidate, run(ring, 8, smallest=9)[0])}
    assert len(found) > 2 and not found[1].passed and found[max(found)].passed
    assert found[1].validation_errors == max(each.validation_errors for each in found.values())


def test_memorising_the_training_rows_does_not_pass():
    coin = np.random.default_rng(1).random(800) < 0.5
    events, reason = run(table(lambda x: coin, columns=1500, max_epochs=400), LINEAR)
    (closest,) = only(Candidate, events)
    assert closest.train_errors <= 28 and closest.validation_errors > 150
    assert not closest.passed and reason.startswith("never reached 93%")


def test_a_protected_class_is_not_given_up():
    """Its rows lie among more of the other class, so accuracy alone is best without it."""
    coin = np.random.default_rng(2).random(2400) < 0.3

    def found(**rules):
        challenge = table(lambda x: (x[:, 0] > 0.8) & coin, rows=2000, **rules)
        network = only(Candidate, run(challenge, LINEAR)[0])[0].network
        return recalls(challenge.test.y, network.predict(challenge.test.x), 2)[1]

    assert found() < 0.3 and found(recall=Fraction(1, 2), protected=(0, 1)) >= 0.5


def test_one_wild_cell_does_not_flatten_its_column():
    challenge = table(lambda x: x[:, 0] > x[:, 1])
    challenge.train.x[7, 0] = 999_999
    assert only(Candidate, run(challenge, LINEAR)[0])[0].passed


def test_folds_share_the_rows():
    challenge = table(band)
    trainer = make_trainer(Recipe(0, (2,), ("relu",)), challenge, unseen=np.arange(100))
    own = [v for v in vars(trainer).values() if isinstance(v, np.ndarray) and v.ndim == 2]
    assert len(trainer.y) == 300 and all(each is challenge.train.x for each in own)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_space_keeps_to_the_limits(sampler):
    challenge = table(band, max_depth=2, max_width=5, max_epochs=90)
    problem, depths = Problem(challenge, activations=("tanh",)), set()
    study = optuna.create_study()
    for number in range(60):
        study.sampler = make_sampler(sampler, number)
        standing = Standing(None if number < 12 else 9, {}, [{"after1": "deeper"}], number)
        plan = plain.choose(trial := study.ask(), problem, number, standing)
        recipe = plan.recipe
        study.tell(trial, -len(recipe.layers))
        depths.add(len(recipe.layers))
        assert max(recipe.layers, default=0) <= 5
        assert recipe.start_epochs + recipe.retrain_epochs + recipe.polish_epochs <= 90
        assert recipe.activations == ("tanh",) * len(recipe.layers)
        assert plan.aim is None or plan.aim >= recipe.rungs[-1]
    assert depths == {0, 1, 2}


def test_trials_of_any_activation_and_size_share_one_compile(tmp_path):
    """XLA writes out each program that it really compiles."""
    script = """
from tests.search.judging.test_folds import band, run, table
from objectives.activations import ACTIVATIONS
for number in (2, 3, 8):
    run(table(band, max_width=8, max_epochs=600), number, activations=tuple(ACTIVATIONS))
"""
    environment = os.environ | {"XLA_FLAGS": f"--xla_dump_to={tmp_path}"}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, check=True)
    assert len(list(tmp_path.glob("*before_optimizations.txt"))) == 1


def test_a_worker_starts_without_the_libraries_that_read_tables():
    script = """
from search.method.runtime import tensorflow_alone
tensorflow_alone()
import sys, search.trial, studies.workers.worker
sys.exit(" ".join({"keras", "pandas", "sklearn"} & set(sys.modules)) or None)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
