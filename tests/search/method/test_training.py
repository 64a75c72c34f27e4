import re
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.challenge import Rows
from objectives.poker.hands import classify
from search.judging.test_rows import score
from search.method.following import follow, make_trainer
from search.method.loop import compile_loop
from search.method.optimiser import Optimiser, Pace
from search.method.packing import Layout
from search.method.recipe import Move, Recipe
from search.method.shrinking import Shrinker, Step
from search.method.training import Trainer
from search.method.tying import Template
from search.objective import penalised

TEMPLATES = (Template("pair", "rank"), Template("single", "rank"), *[Template("free", "suit")] * 2)
TIED = Recipe(0, (17,), ("gaussian",), TEMPLATES, block=256, start_epochs=30)


def steps(events):
    return [event for event in events if isinstance(event, Step)]


def quadrants(seed=0, rows=512):
    """XOR with a gap: two `abs` neurons solve it, and no line does."""
    x = np.random.default_rng(seed).uniform(-1, 1, (rows, 2)).astype(np.float32)
    x += 0.3 * np.sign(x)
    return x, (x.prod(axis=1) > 0).astype(int)


def test_the_first_step_follows_the_true_gradient_of_every_learned_value(challenge):
    mixed = (Template("pair", "rank", "periodic", 1.5), *TEMPLATES[1:])
    recipe = replace(TIED, templates=mixed, shortcut="all")
    trainer = make_trainer(recipe, challenge)
    optimiser, (x, y) = Optimiser(trainer.start()), trainer.draw(512)
    optimiser.run(x[None], y[None], 1, Pace(0), Pace(0))
    packing, values = optimiser.packing, optimiser.values.astype(float)

    def loss(number, change):
        moved = values + change * (np.arange(len(values)) == number)
        return packing.unpack(moved).losses(x, y).mean()

    numbers = range(1, packing.index.max() + 1)
    slopes = [(loss(number, 1e-4) - loss(number, -1e-4)) / 2e-4 for number in numbers]
    np.testing.assert_allclose(optimiser.mean[numbers], slopes, atol=1e-4)


@pytest.mark.parametrize("block", [0, 256])
def test_shrinking_reaches_a_known_minimum(block):
    recipe = Recipe(1, (8,), ("abs",), block=block, batch=64, start_epochs=300, regrows=1)
    found = steps(Shrinker(Trainer(recipe, *quadrants(), 2), 0, 10_000, 200).run())
    x, y = quadrants(seed=1)
    assert found[0].network.hidden_neurons == 8
    assert found[-1].network.hidden_neurons <= 2
    assert (found[-1].network.predict(x) == y).mean() > 0.97
    assert found[-1].recipe.moves[0] == Move(500, "shrink", (8,), (7,))


@pytest.mark.parametrize("limit", [40, 700, 1500])
def test_epochs_cover_every_row_drawn_and_stay_within_the_limit(limit, monkeypatch):
    drawn, run = [], Optimiser.run

    def counting(self, xs, ys, count, *rates):
        drawn.append(count * ys.shape[1])
        return run(self, xs, ys, count, *rates)

    monkeypatch.setattr(Optimiser, "run", counting)
    recipe = Recipe(1, (4,), ("abs",), batch=64, start_epochs=300, regrows=50)
    for event in Shrinker(Trainer(recipe, *quadrants(), 2), 0, limit, 5).run():
        if isinstance(event, Step):
            assert event.epochs * 512 == sum(drawn)
            assert max(event.network.layers) <= 5
    assert 0 < sum(drawn) <= limit * 512


def test_nearby_sizes_share_one_compiled_loop():
    compile_loop.cache_clear()
    for width in (5, 6, 7, 8):
        trainer = Trainer(Recipe(0, (width,), ("abs",), batch=64), *quadrants(), 2)
        list(trainer.train(trainer.start(), 50))
    assert compile_loop.cache_info().misses == 1
    assert Optimiser(trainer.start()).loop.experimental_get_tracing_count() == 1


def test_the_loop_is_the_same_program_on_every_call(monkeypatch):
    # XLA compiles again for each value of an argument that it folds into the program as a constant.
    loop, programs = compile_loop(Layout((2, 4, 2), (("abs",),), False)), []

    def recording(*arguments):
        text = loop.experimental_get_compiler_ir(*arguments)("hlo")
        programs.append(re.findall(r"constant\(.*?\)", text))
        return loop(*arguments)

    monkeypatch.setattr("search.method.optimiser.compile_loop", lambda _: recording)
    trainer = Trainer(Recipe(0, (4,), ("abs",), batch=64, noise=0.1), *quadrants(), 2)
    list(trainer.train(trainer.start(), 50))
    assert len(programs) == 2
    assert programs[0] == programs[1]


def test_the_augmented_stream_holds_no_test_row(challenge):
    train = Rows(challenge.train.x[:50], challenge.train.y[:50])
    orders = [train.x.reshape(-1, 5, 2)[:, list(order)] for order in permutations(range(5))]
    # Every other order of every training row, and five training rows as they are.
    hands = np.vstack([orders[0][:5], *orders[1:]]).reshape(-1, 10)
    test = Rows(hands, classify(hands))
    trainer = make_trainer(
        replace(TIED, track="augmented"), replace(challenge, train=train, test=test)
    )
    x, y = trainer.draw(100_000)
    hands = np.rint(x.T * trainer.scaling.spread + trainer.scaling.centre).astype(np.int8)
    seen = {hand.tobytes() for hand in np.vstack([hands, trainer.check[0]])}
    assert len(seen) > 30_000
    assert seen.isdisjoint(hand.tobytes() for hand in test.x)
    assert (classify(hands) == y).all()


def test_the_strict_stream_holds_only_training_rows(challenge):
    trainer = make_trainer(TIED, challenge)
    written = {row.tobytes() for row in trainer.scaled(challenge.train.x).T}
    assert all(row.tobytes() in written for row in trainer.draw(20_000)[0].T)


def test_a_diverged_network_is_labelled_and_does_not_pass(challenge):
    wild = Recipe(0, (8, 8), ("relu", "relu"), rate=1e30, start_epochs=20)
    wild = replace(wild, palette=("relu",), grows=2, ceiling=20)
    (step,) = steps(follow(wild, challenge))
    candidate = score(step, challenge)
    assert candidate.diverged
    assert not candidate.passed
    assert candidate.train_errors == len(challenge.train)


@given(st.integers(0, 1600), st.integers(0, 10**6), st.integers(0, 10**6))
def test_one_neuron_fewer_always_wins_and_errors_break_ties(neurons, errors, others):
    assert penalised(neurons, errors) < penalised(neurons + 1, others)
    assert penalised(neurons, errors) < penalised(neurons, errors + 1)
