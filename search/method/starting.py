"""Random weights: a recipe's start, and new neurons for a model that has begun."""

from collections.abc import Iterable

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import Block
from objectives.symmetry import Symmetry
from search.method.model import Model, Shortcut
from search.method.recipe import Recipe
from search.method.tying import Template, make_orbit, make_shortcut, spread_over

Random = np.random.Generator
PERIODS = (1.0, 10.0)  # The range of a period for which there is no guess.


def random_start(
    recipe: Recipe, columns: int, classes: int, symmetry: Symmetry | None, random: Random
) -> Model:
    widths, names = [*recipe.layers, classes], recipe.activations
    templates = [Template(*each) for each in recipe.templates] or [Template()] * widths[0]
    first, orbits = random_orbits(templates, columns, symmetry, random)
    weights, blocks = [first], []
    for layer, name in enumerate(names):
        groups = [Template()] * widths[layer] if layer else templates
        sizes = [1] * len(groups) if layer else [len(orbit) for orbit in orbits]
        layer_blocks = (
            new_block(group.activation or name, size, random, group.period)
            for group, size in zip(groups, sizes, strict=True)
        )
        blocks.append(tuple(layer_blocks))
        weights.append(random_neurons(widths[layer + 1], sizes, random))
    shortcut = None
    if recipe.shortcut and recipe.layers:  # With no hidden layer, it would repeat the output layer.
        ties = make_shortcut(recipe.shortcut, columns, symmetry)
        shortcut = Shortcut(np.zeros((classes, columns), np.float32), ties)
    return Model(tuple(weights), tuple(blocks), orbits, shortcut)


def random_orbits(
    templates: Iterable[Template], columns: int, symmetry: Symmetry | None, random: Random
) -> tuple[Array, tuple[Array, ...]]:
    """First-layer neurons with random weights, and their ties."""
    rows, orbits = [np.zeros((0, columns + 1))], []
    for kind, reads, *_ in templates:
        ties = make_orbit(kind, reads, columns, symmetry)
        values = random.standard_normal(ties.max() + 1)
        uses = np.maximum(1, np.bincount(abs(ties[0]), minlength=len(values)))
        if kind in ("pair", "single"):
            values *= 2 / abs(values[1:] / uses[1:]).max() / uses
            values *= 1 if kind == "pair" else 0.5
        else:
            values /= np.sqrt(np.count_nonzero(ties[0]))
        rows.append(spread_over(values, ties))
        orbits.append(ties)
    return np.vstack(rows, dtype=np.float32), tuple(orbits)


def random_neurons(count: int, groups: list[int], random: Random) -> Array:
    """Neurons that read a hidden layer, with one weight for each of its groups of these widths."""
    values = random.standard_normal((count, len(groups) + 1), np.float32)
    return np.repeat(values / max(1, sum(groups)) ** 0.5, [*groups, 1], axis=1)


def new_block(activation: str, width: int, random: Random, guess: float | None = None) -> Block:
    if not ACTIVATIONS[activation].repeats:
        return Block(activation, width)
    return Block(activation, width, guess or float(np.exp(random.uniform(*np.log(PERIODS)))))
