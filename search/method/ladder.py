"""Taking a model down a ladder of sizes, for rows that no network gets all right.

There, fitting the training rows says little, so the recipe names the sizes and the caller judges.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from objectives.costs import cost_of
from objectives.spec import Spec
from search.method.model import Model
from search.method.progress import Progress
from search.method.recipe import Move
from search.method.removal import removals
from search.method.screening import Sample, grown
from search.method.shrinking import Step, Training
from search.method.sparsifying import with_cost, with_more_weights
from search.method.training import Trainer

_ROWS = 1024  # Drawn to choose a move.


def descend(trainer: Trainer, spec: Spec, parent: Step | None = None) -> Iterator[Progress | Step]:
    """Yield a network at each rung of the recipe, from a random start or else from `parent`."""
    recipe = trainer.recipe
    if parent:
        model, moves = trainer.take_over(parent.network, parent.epochs), parent.recipe.moves
        model = replace(model, sparse=spec.rules.cost != "neurons")
    else:
        model, moves = (yield from _best_start(trainer)), ()
    for rung in recipe.rungs:
        if (smaller := _cut(model, rung, trainer, spec)) is not model:
            moves += (Move(trainer.epochs, "shrink", model.layers, smaller.layers),)
            model = yield from trainer.train(smaller, recipe.retrain_epochs)
        if rung == recipe.rungs[-1] and recipe.polish_epochs:
            for _ in range(recipe.swaps):
                if better := (yield from _swapped(model, rung, trainer, spec)):
                    moves += (Move(trainer.epochs, "swap", model.layers, better.layers),)
                    model = better
            model = yield from trainer.train(model, recipe.polish_epochs, settles=True)
        network = trainer.network(model)
        yield Step(network, replace(recipe, moves=moves), trainer.epochs, network.finite)
        if not network.finite:
            return


def _best_start(trainer: Trainer) -> Training[Model]:
    """A few neurons often settle in the wrong places, which their loss shows early."""
    recipe, models = trainer.recipe, []
    for _ in range(recipe.starts):
        models.append((yield from trainer.train(trainer.start(), recipe.start_epochs)))
    return _fittest(models, trainer)


def _fittest(models: list[Model], trainer: Trainer) -> Model:
    if len(models) == 1:
        return models[0]
    x, y = trainer.draw(4 * _ROWS)
    with np.errstate(all="ignore"):
        return models[np.nan_to_num([m.losses(x, y).mean() for m in models], nan=np.inf).argmin()]


def _cut(model: Model, rung: int, trainer: Trainer, spec: Spec) -> Model:
    """The model itself, if it costs no more than `rung` already."""
    network = trainer.network(model)
    if not network.finite or cost_of(network, spec) <= rung:
        return model
    if spec.rules.cost != "neurons":
        return with_cost(model, trainer.draw(4 * _ROWS)[0], rung, spec)
    x, y = trainer.draw(_ROWS)
    while model.size > rung:
        if not (options := removals(model, x, y, max(1, (model.size - rung) // 2))):
            break
        model = options[0]
    return model


def _swapped(model: Model, rung: int, trainer: Trainer, spec: Spec) -> Training[Model | None]:
    """Grow a neuron or some weights, and remove the least useful. None unless the loss falls."""
    recipe, (x, y) = trainer.recipe, trainer.draw(2 * _ROWS)
    wider: Model | None = None
    if spec.rules.cost == "weights":
        wider = with_more_weights(model, x, y, rung // 4 + 2)
    elif model.layers and model.layers[-1] < spec.rules.max_width:
        sample = Sample(x[:, :_ROWS], y[:_ROWS], np.ones(_ROWS, np.float32))
        activations = trainer.random.permutation(recipe.palette)[:2].tolist()
        wider = grown(model, sample, activations, 1, trainer.symmetry, trainer.random)
    if wider is None:
        return None
    wider = yield from trainer.train(wider, recipe.retrain_epochs)
    other = yield from trainer.train(_cut(wider, rung, trainer, spec), recipe.retrain_epochs)
    return other if _fittest([model, other], trainer) is other else None
