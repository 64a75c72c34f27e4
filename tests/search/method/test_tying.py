from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.poker.hands import SYMMETRY, classify, hands_from
from objectives.symmetry import Symmetry
from search.method.packing import Packing
from search.method.recipe import Recipe
from search.method.removal import removals, trimmed, without
from search.method.training import Trainer
from search.method.tying import Template, make_orbit
from search.method.widening import loosened, regrown
from search.method.wiring import shortcut_of, templates_of

HANDS = hands_from(np.random.default_rng(0).random((600, 52)).argsort()[:, :5])
seeds = st.integers(0, 2**32)
fields = st.sampled_from(["suit", "rank", "all"])
bumps = st.sampled_from(["gaussian", "periodic"])
tied_templates = st.lists(
    st.one_of(
        st.builds(Template, st.sampled_from(["pair", "single", "whole"]), fields, bumps, st.none()),
        st.builds(Template, st.just("directed"), fields, st.just("relu"), st.none()),
    ),
    min_size=1,
    max_size=3,
)


def trainer_for(templates, seed, later=(3,)):
    activations = ("gaussian", *["tanh"] * len(later))
    recipe = Recipe(seed, (6, *later), activations, tuple(templates), shortcut="all")
    return Trainer(recipe, HANDS, classify(HANDS), 10, SYMMETRY)


def start_of(trainer):
    """A random start whose shortcut, which begins at zero, has some influence too."""
    model = trainer.start()
    model.shortcut.weights[:] = np.tile(trainer.random.normal(size=(10, 2)), 5)
    return model


def reordered(order):
    return HANDS.reshape(-1, 5, 2)[:, list(order)].reshape(-1, 10)


def obeys_its_ties(model):
    packing = Packing(model)
    again = packing.unpack(packing.pack(len(packing.index) + 1))
    arrays = ([*each.weights, each.shortcut.weights] for each in (model, again))
    return all(map(np.array_equal, *arrays))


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
    network = trainer.network(start_of(trainer))
    np.testing.assert_allclose(network.logits(reordered(order)), network.logits(HANDS), atol=1e-3)


@given(st.one_of(tied_templates, st.just([])), seeds)
def test_the_network_on_raw_columns_equals_the_model_on_scaled_ones(templates, seed):
    trainer = trainer_for(templates, seed)
    model = start_of(trainer)
    scaled = model.signals(trainer.scaled(HANDS))[-1].T
    np.testing.assert_allclose(trainer.network(model).logits(HANDS), scaled, atol=1e-3)


@given(st.one_of(tied_templates, st.just([])), seeds, st.integers(1, 4))
def test_widening_frees_weights_without_changing_the_output(templates, seed, items):
    trainer = trainer_for(templates, seed)
    model = wider = start_of(trainer)
    x = trainer.scaled(HANDS)
    for item in range(4, 4 - items, -1):
        wider = loosened(wider, item, 2)
    wider = regrown(wider, trainer.recipe, SYMMETRY, trainer.random)
    assert obeys_its_ties(wider)
    assert Packing(wider).index.max() > Packing(model).index.max()
    np.testing.assert_allclose(wider.signals(x)[-1], model.signals(x)[-1], atol=1e-3)


def test_loosening_a_card_splits_orbits_by_its_part_in_them():
    model = trainer_for([Template("pair", "rank"), Template("single", "rank")], 0).start()
    assert sorted(map(len, loosened(model, 4, 2).orbits)) == [1, 4, 4, 6]


@given(st.one_of(tied_templates, st.just([])), seeds, st.integers(1, 3))
def test_every_removal_is_smaller_and_still_tied(templates, seed, stride):
    trainer = trainer_for(templates, seed, later=(5, 2))
    model = start_of(trainer)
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


@given(st.one_of(tied_templates, st.just([])), seeds)
def test_a_stored_network_gives_back_its_wiring_and_its_model(templates, seed):
    trainer = trainer_for(templates, seed)
    model, x = start_of(trainer), trainer.scaled(HANDS)
    network = trainer.network(model)
    found = [each._replace(period=None) for each in templates_of(network, SYMMETRY)]
    assert found == (templates or [Template("free", "all", "gaussian")] * 6)
    again = trainer.take_over(network, epochs=70)
    assert (again.blocks, trainer.epochs) == (model.blocks, 70)
    np.testing.assert_allclose(again.signals(x)[-1], model.signals(x)[-1], atol=1e-3)


def test_a_shortcut_is_trimmed_to_the_field_that_matters():
    trainer = trainer_for([Template("pair", "rank")], 0)
    model, x = start_of(trainer), trainer.scaled(HANDS)
    model.shortcut.weights[:, 0::2] *= 0.01
    narrower = trimmed(model, x, model.signals(x)[-1].argmax(axis=0), SYMMETRY)
    assert shortcut_of(trainer.network(narrower), SYMMETRY) == "rank"
    assert trimmed(narrower, x, classify(HANDS), SYMMETRY) is None


def test_columns_of_no_item_get_one_weight_for_a_whole_orbit():
    symmetry = Symmetry(2, ("size",))
    assert make_orbit("single", "all", 3, symmetry).tolist() == [[1, 2, 3, 4], [2, 1, 3, 4]]
    assert make_orbit("pair", "all", 3, symmetry).tolist() == [[1, -1, 0, 0]]
