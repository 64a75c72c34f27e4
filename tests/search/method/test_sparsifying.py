"""The moves for fewer weights and inputs, on models whose best answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.costs import cost_of, inputs_read
from objectives.loading import load_challenge
from objectives.network import Block
from objectives.options import DataOptions
from objectives.scoring import count_errors
from objectives.symmetry import Symmetry
from search.method.following import follow
from search.method.model import Model
from search.method.recipe import Recipe
from search.method.sparsifying import with_fewer_inputs, with_fewer_weights, with_more_weights
from search.method.starting import random_start
from search.method.training import Trainer
from search.method.tying import Template, make_orbit, obeys

X = np.random.default_rng(0).standard_normal((4, 2000), np.float32)
X[3] = X[0]  # A copy, which makes one of the two columns needless.


def plain(first, second):
    orbits = (make_orbit("free", "all", 4, None),) * len(first)
    blocks = ((Block("relu", 1),) * len(first),)
    return Model((np.float32(first), np.float32(second)), blocks, orbits)


def count(model):
    shortcut = np.count_nonzero(model.shortcut.weights) if model.shortcut else 0
    return sum(np.count_nonzero(matrix[:, :-1]) for matrix in model.weights) + shortcut


def agreement(first, second):
    return (first.signals(X)[-1].argmax(axis=0) == second.signals(X)[-1].argmax(axis=0)).mean()


def test_a_large_needless_weight_goes_before_a_small_needed_one():
    model = plain([[2, 0.8, 0, 2, 0]], [[1, 0], [-1, 1]])
    smaller = with_fewer_weights(model, X, 3)
    first, second = smaller.weights
    assert count(smaller) == 3
    assert first[0, 1] == pytest.approx(0.8, abs=0.1)
    assert sorted(first[0, [0, 3]]) == pytest.approx([0, 4], abs=0.3)
    assert second[0, 0] - second[1, 0] == pytest.approx(2, abs=0.15)  # Only the gap matters.
    assert agreement(model, smaller) > 0.99


def test_neurons_that_are_unread_or_constant_are_dropped_at_no_cost():
    first = [[1, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 3], [0, 1, 0, 0, -99]]
    model = plain(first, [[1, 0, 2, 1, 0], [0, 0, 0, 0, 6.5]])
    smaller = with_fewer_weights(model, X, 100)
    assert (smaller.layers, count(smaller)) == ((1,), 3)
    np.testing.assert_allclose(smaller.signals(X)[-1], model.signals(X)[-1], atol=1e-6)


@pytest.mark.parametrize("most", [400, 60, 5, 1, 0])
@pytest.mark.parametrize("layers", [(), (50,), (40, 8)])
def test_any_count_is_reached(layers, most):
    recipe = Recipe(0, layers, ("tanh",) * len(layers), shortcut="all")
    model = random_start(recipe, 4, 6, None, np.random.default_rng(0))
    smaller = with_fewer_weights(model, X, most)
    assert count(smaller) <= most
    assert np.isfinite(smaller.signals(X)[-1]).all()


def test_the_weight_that_the_rows_ask_for_comes_back():
    model = plain([[1, 0, 0, 0, 3]], [[0, 0], [1, -3]])
    wider = with_more_weights(model, X, (X[0] - X[2] > 0).astype(int), 1)
    np.testing.assert_array_equal(wider.weights[0], np.float32([[1, 0, -1e-4, 0, 3]]))
    assert count(wider) == 3


def test_a_column_passes_its_weights_to_its_copy():
    model = plain([[2, 0.8, 0.5, 2, 0], [1, -1, 1, 0, 0]], [[1, 1, 0], [0, 0, 1]])
    smaller = with_fewer_inputs(model, X, 3, np.arange(4))
    assert smaller.weights[0][:, :4].any(axis=0).tolist() in ([1, 1, 1, 0], [0, 1, 1, 1])
    assert agreement(model, smaller) > 0.99


def test_the_inputs_of_one_column_go_together():
    model = plain([[2, 0.1, 0.2, 0, 0]], [[1, 0], [0, 1]])
    smaller = with_fewer_inputs(model, X, 1, np.array([0, 1, 1, 2]))
    assert np.flatnonzero(smaller.weights[0][0, :4]).tolist() == [0]


def test_tied_weights_stay_tied():
    recipe = Recipe(0, (3,), ("tanh",), (Template("single"), Template("whole")), shortcut="all")
    model = random_start(recipe, 4, 2, Symmetry(2, ("a",)), np.random.default_rng(0))
    fewer_inputs = with_fewer_inputs(model, X, 2, np.arange(4))
    for smaller in (with_fewer_weights(model, X, 12), fewer_inputs):
        assert obeys(smaller.weights[0][:2], model.orbits[0])
    read = fewer_inputs.weights[0][:, :4].any(axis=0)
    assert read[0] == read[1]
    assert 0 < read.sum() <= 2


def test_training_leaves_removed_weights_at_zero():
    recipe = Recipe(0, (4,), ("relu",), batch=64, shortcut="all")
    trainer = Trainer(recipe, X.T, (X[0] * X[1] > 0).astype(int), 2)
    start = trainer.start()
    start = replace(start, shortcut=replace(start.shortcut, weights=np.float32(np.eye(2, 4))))
    before = with_fewer_weights(start, X, 14)
    training = trainer.train(before, 10)
    with pytest.raises(StopIteration) as end:
        while True:
            next(training)
    after = end.value.value
    assert count(after) == count(before)
    assert np.array_equal(after.weights[0][:, :4] == 0, before.weights[0][:, :4] == 0)
    assert not np.array_equal(after.weights[0], before.weights[0])


@pytest.mark.parametrize(("cost", "rungs"), [("inputs", (4, 2)), ("weights", (40, 24, 16))])
def test_a_ladder_keeps_the_two_columns_that_matter(cost, rungs):
    x = np.random.default_rng(0).normal(size=(1000, 6)).round(3)
    frame = pd.DataFrame(x).add_prefix("x").assign(ring=np.hypot(x[:, 1], x[:, 4]) > 1.2)
    options = DataOptions(frame, label="ring", accuracy="90%", cost=cost, integer=True)
    challenge = load_challenge(options)
    lengths = {"start_epochs": 100, "retrain_epochs": 50, "polish_epochs": 50}
    recipe = Recipe(0, (8,), ("relu",), batch=64, rungs=rungs, palette=("relu",), **lengths)
    *_, last = follow(replace(recipe, swaps=int(cost == "weights"), focus=0), challenge)
    assert last.network.integer
    assert cost_of(last.network, challenge) <= rungs[-1]
    assert inputs_read(last.network)[[1, 4]].all()
    assert count_errors(last.network, challenge.test) < 0.08 * len(challenge.test)
