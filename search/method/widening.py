"""Ways to give a stuck model more freedom. Neither changes its output."""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from search.method.training import Trainer
from search.method.tying import Model

REGROWN = 2


def regrown(model: Model, trainer: Trainer) -> Model:
    """Add random neurons or small orbits, with no influence yet, to a random layer."""
    random, weights, orbits = trainer.random, list(model.weights), model.orbits
    layer = int(random.integers(len(model.layers)))
    new: Array
    if layer:
        new = random.standard_normal((REGROWN, weights[layer].shape[1]), np.float32)
        new = new[:, np.append(model.groups(layer - 1), -1)] / new.shape[1] ** 0.5
    else:
        templates = [
            each for each in trainer.recipe.templates if each[0] not in ("pair", "directed")
        ]
        chosen = random.choice(templates or [("free", "all")], REGROWN)
        new, new_orbits = trainer.random_orbits(chosen)
        orbits = (*orbits, *new_orbits)
    weights[layer] = np.vstack([weights[layer], new])
    weights[layer + 1] = np.insert(weights[layer + 1], [-1] * len(new), 0, axis=1)
    return Model(tuple(weights), model.activations, orbits)


def loosened(model: Model, item: int, fields: int) -> Model:
    """Untie one item from the others. Each orbit splits by the part that the item plays in it."""
    own = np.arange(model.weights[0].shape[1]) // fields == item
    orbits, order = [], []
    for group, orbit in enumerate(model.orbits):
        parts = np.unique(orbit[:, own], axis=0, return_inverse=True)[1]
        for part in np.unique(parts):
            ties = orbit[parts == part]
            marks = 2 * abs(ties) + (own & (ties != 0))
            marks[:, -1] = marks.max() + 1 if ties[:, own].any() else marks[:, -1]
            numbers = np.searchsorted(np.union1d(marks, 0), marks)
            orbits.append(np.where(ties < 0, -numbers, numbers))
            order += list(np.flatnonzero(model.groups(0) == group)[parts == part])
    weights = model.weights[0][order], model.weights[1][:, [*order, -1]], *model.weights[2:]
    return replace(model, weights=weights, orbits=tuple(orbits))
