"""Ways to give a model more freedom. None changes its output."""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from objectives.network import Block
from objectives.symmetry import Symmetry
from search.method.model import Model
from search.method.recipe import Recipe
from search.method.starting import Random, new_block, random_neurons, random_orbits
from search.method.tying import Template

REGROWN = 2


def with_group(model: Model, layer: int, incoming: Array, block: Block, ties: Array) -> Model:
    """Add an orbit or a lone neuron, with no influence yet."""
    weights = list(model.weights)
    weights[layer] = np.vstack([weights[layer], incoming], dtype=np.float32)
    weights[layer + 1] = np.insert(weights[layer + 1], [-1] * len(incoming), 0, axis=1)
    wider = model.with_layer(layer, (*model.blocks[layer], block))
    orbits = model.orbits if layer else (*model.orbits, ties)
    return replace(wider, weights=tuple(weights), orbits=orbits)


def regrown(model: Model, recipe: Recipe, symmetry: Symmetry | None, random: Random) -> Model:
    """Add random neurons, or small orbits like those of the start, to a random layer."""
    layer, columns = int(random.integers(len(model.layers))), model.weights[0].shape[1] - 1
    activation = model.blocks[layer][-1].activation
    small = [Template(*each) for each in recipe.templates if each[0] not in ("pair", "directed")]
    for _ in range(REGROWN):
        if layer:
            incoming = random_neurons(1, [block.width for block in model.blocks[layer - 1]], random)
            ties = model.ties_after(layer - 1)[None]
        else:
            template = small[random.integers(len(small))] if small else Template()
            incoming, (ties,) = random_orbits([template], columns, symmetry, random)
        model = with_group(model, layer, incoming, new_block(activation, len(ties), random), ties)
    return model


def loosened(model: Model, item: int, fields: int) -> Model:
    """Untie one item from the others. Each orbit splits by the part that the item plays in it."""
    own = np.arange(model.weights[0].shape[1]) // fields == item
    orbits, blocks, order = [], [], []
    for group, orbit in enumerate(model.orbits):
        parts = np.unique(orbit[:, own], axis=0, return_inverse=True)[1]
        for part in np.unique(parts):
            ties = orbit[parts == part]
            marks = 2 * abs(ties) + (own & (ties != 0))
            marks[:, -1] = marks.max() + 1 if ties[:, own].any() else marks[:, -1]
            numbers = np.searchsorted(np.union1d(marks, 0), marks)
            orbits.append(np.where(ties < 0, -numbers, numbers))
            blocks.append(model.blocks[0][group]._replace(width=len(ties)))
            order += list(np.flatnonzero(model.groups(0) == group)[parts == part])
    weights = model.weights[0][order], model.weights[1][:, [*order, -1]], *model.weights[2:]
    return replace(model.with_layer(0, tuple(blocks)), weights=weights, orbits=tuple(orbits))
