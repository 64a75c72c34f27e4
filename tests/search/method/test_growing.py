from dataclasses import replace

import numpy as np

from objectives.poker.hands import SYMMETRY
from search.method.bumps import blurred, with_period
from search.method.margins import tightened
from search.method.recipe import Recipe
from search.method.screening import grown
from search.method.shrinking import Shrinker, Step
from search.method.training import Trainer
from search.method.tying import Template
from search.method.wiring import templates_of

BUMPS = ("gaussian", "periodic")


def last_step(trainer):
    events = Shrinker(trainer, 0, 10_000, 200).run()
    return [event for event in events if isinstance(event, Step)][-1]


def screened(challenge, y, room):
    trainer = Trainer(Recipe(0, (0,), ("gaussian",)), challenge.train.x, y, 2, SYMMETRY)
    empty = trainer.start()
    wider = grown(empty, trainer.sample(empty, 2048), ["gaussian"], room, SYMMETRY, trainer.random)
    x = trainer.scaled(challenge.train.x[:50])
    np.testing.assert_allclose(wider.signals(x)[-1], empty.signals(x)[-1])
    return [template[:2] for template in templates_of(trainer.network(wider), SYMMETRY)]


def test_screening_finds_the_orbit_and_the_field_that_the_classes_depend_on(challenge):
    suits, ranks = challenge.train.x[:, 0::2], challenge.train.x[:, 1::2]
    any_pair = (np.diff(np.sort(ranks)) == 0).any(axis=1).astype(int)
    assert screened(challenge, any_pair, room=20) == [("pair", "rank")]
    assert screened(challenge, any_pair, room=9)[0][0] != "pair"
    middling = (abs(suits.sum(axis=1) - 12.5) < 2).astype(int)
    assert screened(challenge, middling, room=20) == [("whole", "suit")]


def test_a_plain_layer_grows_from_nothing_until_it_fits():
    x = np.random.default_rng(0).uniform(-1, 1, (600, 3)).astype(np.float32)
    x = x[abs(abs(x[:, 0] - x[:, 1]) - 0.4) > 0.1]
    band = (abs(x[:, 0] - x[:, 1]) < 0.4).astype(int)
    recipe = Recipe(0, (0,), ("gaussian",), batch=64, palette=BUMPS, grows=2, ceiling=4)
    found = last_step(Trainer(recipe, x, band, 2))
    assert (found.fits, found.network.layers) == (True, [1])


def test_a_scan_finds_the_period_at_which_a_class_comes_back():
    x = np.random.default_rng(0).integers(0, 20, (600, 1))
    y = (x[:, 0] % 7 == 2).astype(int)
    trainer = Trainer(Recipe(0, (1,), ("gaussian",)), x, y, 2)
    # One bump, on 9 alone.
    weights = (np.float32([[2]]), np.float32([[0, 2]]))
    biases = (np.float32([-18]), np.float32([0, -1]))
    single = replace(trainer.network(trainer.start()), weights=weights, biases=biases)
    model = trainer.take_over(single, 0)
    repeating = with_period(model, trainer.scaled(x), y, "periodic", trainer.random)
    assert trainer.errors(repeating) == 0 < trainer.errors(model)
    assert abs(repeating.blocks[0][0].period * np.pi / 2 - 7) < 0.5
    assert with_period(repeating, trainer.scaled(x), y, "periodic", trainer.random) is None


def test_blurring_widens_only_the_largest_orbit(challenge):
    templates = Template("free", "suit"), Template("pair", "rank")
    recipe = Recipe(0, (11,), ("gaussian",), templates)
    model = Trainer(recipe, challenge.train.x, challenge.train.y, 10, SYMMETRY).start()
    np.testing.assert_allclose(
        blurred(model).weights[0], model.weights[0] * np.c_[[1] + [0.5] * 10]
    )


def test_tightening_moves_a_boundary_towards_the_class_that_varies_least():
    x = np.append(np.linspace(-4, 0, 200), [2.0] * 5)[:, None].astype(np.float32)
    y = (x[:, 0] > 1).astype(int)
    trainer = Trainer(Recipe(0, (), ()), x, y, 2)
    line = replace(
        trainer.network(trainer.start()),
        weights=(np.float32([[0, 5]]),),
        biases=(np.float32([0, -5]),),
    )
    tight = trainer.network(tightened(trainer.take_over(line, 0), trainer.scaled(x), y))
    assert (tight.predict(x) == y).all()
    between = np.float32([[1.8]])
    assert (line.predict(between), tight.predict(between)) == (1, 0)
