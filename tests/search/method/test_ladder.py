from dataclasses import replace

import numpy as np
import pytest

from search.method.following import follow
from search.method.optimiser import Optimiser
from search.method.recipe import Recipe
from search.method.shrinking import Step
from tests.search.judging.test_folds import band, table

CHALLENGE = table(band)
RECIPE = Recipe(
    0, (2,), ("tanh",), rungs=(2,), batch=100, focus=0.0, start_epochs=100, polish_epochs=400
)


def ending(recipe):
    return [event for event in follow(recipe, CHALLENGE) if isinstance(event, Step)][-1]


def test_the_polish_alone_cools_the_noise_and_grows_lenient(monkeypatch):
    paces, run = [], Optimiser.run

    def watched(optimiser, xs, ys, steps, first, last):
        paces.append((optimiser, first, last))
        return run(optimiser, xs, ys, steps, first, last)

    monkeypatch.setattr(Optimiser, "run", watched)
    ending(replace(RECIPE, noise=0.4, cooling=0.75, leniency=0.8))
    start = [pace for own, *both in paces if own is paces[0][0] for pace in both]
    polish = [pace for own, *both in paces if own is paces[-1][0] for pace in both]
    assert {(pace.noise, pace.leniency) for pace in [*start, polish[0]]} == {(0.4, 0)}
    assert polish[-1] == pytest.approx((0, 0.1, 0.8))


def test_the_best_of_several_starts_goes_on_and_all_count_as_epochs():
    def errors(starts):
        brief = replace(RECIPE, start_epochs=10, polish_epochs=0, starts=starts)
        steps = [ending(replace(brief, seed=seed)) for seed in range(8)]
        assert {step.epochs for step in steps} == {10 * starts}
        train = CHALLENGE.train
        return np.mean([(step.network.predict(train.x) != train.y).sum() for step in steps])

    assert errors(8) < errors(1)
