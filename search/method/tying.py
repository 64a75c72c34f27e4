"""Orbits: one template of weights, applied to interchangeable items in every way.

An orbit's ties have a row for each of its neurons, and a column for each input and the bias.
Weights marked k and -k share one learned number, and those marked 0 stay zero.
"""

from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.symmetry import Symmetry

KINDS = ("directed", "pair", "single", "whole", "free")  # From the most neurons to the fewest.


class Template(NamedTuple):
    """An orbit of the first layer. With no activation of its own, it has the layer's."""

    kind: str = "free"
    reads: str = "all"  # One field of each item, or all the inputs.
    activation: str | None = None
    period: float | None = None  # A starting guess.


def make_orbit(kind: str, reads: str, columns: int, symmetry: Symmetry | None) -> Array:
    """The ties of a template. Without a symmetry, there are only free neurons."""
    if symmetry is None:
        return np.arange(1, columns + 2)[None]
    item = np.eye(symmetry.items, dtype=int)
    marks = {
        "pair": [a - b for a, b in combinations(item, 2)],  # For even activations only.
        "directed": [a + 2 * b for a, b in permutations(item, 2)],
        "single": [2 - a for a in item],
        "whole": [np.ones(symmetry.items, int)],
        "free": [np.arange(symmetry.items) + 1],
    }[kind]
    ties = np.zeros((len(marks), columns + 1), int)
    for column, field in enumerate(symmetry.fields):
        if reads in (field, "all"):
            own = slice(column, symmetry.columns, len(symmetry.fields))
            ties[:, own] = marks + ties.max() * np.sign(marks)
    if kind != "pair":  # Anything added to a difference would tell its two items apart.
        shared = np.arange(symmetry.columns if reads == "all" else columns, columns + 1)
        ties[:, shared] = ties.max() + 1 + np.arange(len(shared))
    return ties


def make_shortcut(reads: str, columns: int, symmetry: Symmetry | None) -> Array:
    """The ties of one class's weights on the inputs, which treat all items alike."""
    return np.asarray(make_orbit("whole", reads, columns, symmetry)[0, :-1])


def readable(symmetry: Symmetry | None) -> list[str]:
    """What a template may read, from the narrowest to the widest."""
    return [*symmetry.fields, "all"] if symmetry else ["all"]


def templates_for(activation: str, symmetry: Symmetry | None) -> list[Template]:
    """Every orbit that suits an activation, from the most tied to the least."""
    unsuited = "directed" if ACTIVATIONS[activation].even else "pair"
    kinds = [kind for kind in KINDS if kind != unsuited] if symmetry else ["free"]
    return [Template(kind, reads, activation) for kind in kinds for reads in readable(symmetry)]


def spread_over(values: Array, ties: Array) -> Array:
    """The weights that learned values stand for. The last axis of `values` goes by mark."""
    return np.asarray(np.sign(ties).astype(values.dtype) * values.take(np.abs(ties), axis=-1))


def obeys(weights: Array, ties: Array) -> bool:
    values = np.zeros(abs(ties).max() + 1, weights.dtype)
    values[np.abs(ties)] = weights * np.sign(ties)
    return np.array_equal(spread_over(values, ties), weights)
