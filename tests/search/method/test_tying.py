from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.poker.hands import SYMMETRY, classify, hands_from
from search.method.recipe import Recipe
from search.method.removal import removals, without
from search.method.training import Trainer
from search.method.tying import make_orbit
from search.method.widening import loosened, regrown

HANDS = hands_from(np.random.default_rng(0).random((600, 52)).argsort()[:, :5])
seeds = st.integers(0, 2**32)
fields = st.sampled_from(["suit", "rank", "all"])
tied_templates = st.lists(
    st.tuples(st.sampled_from(["pair", "directed", "single", "whole"]), fields),
    min_size=1,
    max_size=3,
)


def trainer_for(templates, seed, later=(3,)):
    activations = ("gaussian", *["tanh"] * len(later))
    recipe = Recipe(seed, (6, *later), activations, tuple(templates))
    return Trainer(recipe, HANDS, classify(HANDS), 10, SYMMETRY)


def reordered(order):
    return HANDS.reshape(-1, 5, 2)[:, list(order)].reshape(-1, 10)


def obeys_its_ties(model):
    ties, weights = (np.concatenate(each, axis=None) for each in (model.ties(), model.weights))
    values = np.zeros(abs(ties).max() + 1, np.float32)
    values[abs(ties)] = weights * np.sign(ties)
    return np.array_equal(np.sign(ties) * values[abs(ties)], weights)


@pytest.mark.parametrize(
    ("kind", "neurons", "learned"),
    [("pair", 10, 1), ("directed", 20, 3), ("single", 5, 3), ("whole", 1, 2), ("free", 1, 6)],
)
def test_an_orbit_reads_only_its_field(kind, neurons, learned):
    ties = make_orbit(kind, "rank", 10, SYMMETRY)
    assert (len(ties), ties.max()) == (neurons, learned)
    assert not ties[:, :10:2].any()


@given(tied_templates, seeds, st.sampled_from(list(permutations(range(5)))))
def test_a_tied_network_ignores_card_order(templates, seed, order):
    trainer = trainer_for(templates, seed)
    network = trainer.network(trainer.start())
    np.testing.assert_allclose(network.logits(reordered(order)), network.logits(HANDS), atol=1e-3)


@given(st.one_of(tied_templates, st.just([])), seeds)
def test_the_network_on_raw_columns_equals_the_model_on_scaled_ones(templates, seed):
    trainer = trainer_for(templates, seed)
    model = trainer.start()
    scaled = model.signals(trainer.scaled(HANDS))[-1].T
    np.testing.assert_allclose(trainer.network(model).logits(HANDS), scaled, atol=1e-3)


@given(st.one_of(tied_templates, st.just([])), seeds, st.integers(1, 4))
def test_widening_frees_weights_without_changing_the_output(templates, seed, items):
    trainer = trainer_for(templates, seed)
    model = wider = trainer.start()
    x = trainer.scaled(HANDS)
    for item in range(4, 4 - items, -1):
        wider = loosened(wider, item, 2)
    wider = regrown(wider, trainer)
    assert obeys_its_ties(wider)
    assert wider.ties()[-1].max() > model.ties()[-1].max()
    np.testing.assert_allclose(wider.signals(x)[-1], model.signals(x)[-1], atol=1e-3)


def test_loosening_a_card_splits_orbits_by_its_part_in_them():
    model = trainer_for([("pair", "rank"), ("single", "rank")], 0).start()
    assert sorted(map(len, loosened(model, 4, 2).orbits)) == [1, 4, 4, 6]


@given(st.one_of(tied_templates, st.just([])), seeds, st.integers(1, 3))
def test_every_removal_is_smaller_and_still_tied(templates, seed, stride):
    trainer = trainer_for(templates, seed, later=(5, 2))
    model = trainer.start()
    smaller = removals(model, *trainer.draw(512), stride)
    assert all(sum(each.layers) < sum(model.layers) and obeys_its_ties(each) for each in smaller)
    assert any(len(each.layers) == 2 for each in smaller)


def test_a_duplicate_neuron_goes_first_and_is_not_missed():
    trainer = trainer_for([], 3)
    model, x = trainer.start(), trainer.scaled(HANDS)
    model.weights[0][4] = model.weights[0][1]
    taught = model.signals(x)[-1].argmax(axis=0)
    smaller = without(model, model.signals(x), 0, np.array([4]))
    np.testing.assert_allclose(smaller.signals(x)[-1], model.signals(x)[-1], atol=1e-3)
    assert smaller.layers == (5, 3)
    costs = [each.losses(x, taught).mean() for each in removals(model, x, taught, 1)]
    assert costs[0] <= smaller.losses(x, taught).mean() + 1e-4
