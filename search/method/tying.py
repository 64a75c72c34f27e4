"""Networks whose first layer is made of orbits: one template applied to the items in every way."""

from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.symmetry import Symmetry


@dataclass(frozen=True)
class Model:
    """A network in training, on scaled inputs. Each matrix is (outputs, inputs and a bias).

    An orbit has a row for each of its neurons: weights marked k and -k share one learned number,
    and 0 stays zero. The next layer gives a whole orbit one weight.
    """

    weights: tuple[Array, ...]
    activations: tuple[str, ...]
    orbits: tuple[Array, ...]

    @property
    def layers(self) -> tuple[int, ...]:
        return tuple(len(matrix) for matrix in self.weights[:-1])

    def groups(self, layer: int) -> Array:
        """The group of each neuron of a layer. A group is an orbit or a lone neuron."""
        if layer == 0:
            return np.repeat(np.arange(len(self.orbits)), [len(orbit) for orbit in self.orbits])
        return np.arange(len(self.weights[layer]))

    def ties(self) -> list[Array]:
        """For each weight, the signed number of the learned value behind it, counting from 1."""
        blocks, used = list(self.orbits), 0
        for layer, matrix in enumerate(self.weights[1:]):
            row = np.append(self.groups(layer), self.groups(layer)[-1] + 1) + 1
            blocks.append(row + row[-1] * np.arange(len(matrix))[:, None])
        for index, block in enumerate(blocks):
            blocks[index], used = block + used * np.sign(block), used + abs(block).max()
        return [np.vstack(blocks[: len(self.orbits)]), *blocks[len(self.orbits) :]]

    def signals(self, x: Array) -> list[Array]:
        """The inputs, each hidden layer's output and the logits, all as (features, rows)."""
        seen = [x]
        for matrix, name in zip(self.weights, (*self.activations, None), strict=True):
            z = matrix[:, :-1] @ seen[-1] + matrix[:, -1:]
            seen.append(ACTIVATIONS[name].arrays(np, z) if name else z)
        return seen

    def losses(self, x: Array, y: Array) -> Array:
        """Each row's cross-entropy."""
        logits = self.signals(x)[-1]
        logits -= logits.max(axis=0)
        total = np.exp(np.maximum(logits, -30)).sum(axis=0, dtype=float)
        return np.asarray(np.log(total) - logits[y, np.arange(len(y))])


def make_orbit(kind: str, reads: str, columns: int, symmetry: Symmetry | None) -> Array:
    """The ties of a template that reads one field of each item, or `all` of them."""
    items, fields = (symmetry.items, symmetry.fields) if symmetry else (columns, ("all",))
    item = np.eye(items if symmetry else 0, dtype=int)
    marks = {
        "pair": [a - b for a, b in combinations(item, 2)],  # For even activations only.
        "directed": [a + 2 * b for a, b in permutations(item, 2)],
        "single": [2 - a for a in item],
        "whole": [np.ones(items, int)],
        "free": [np.arange(items) + 1],
    }[kind]
    ties = np.zeros((len(marks), columns + 1), int)
    for column, field in enumerate(fields):
        if reads in (field, "all"):
            ties[:, column : -1 : len(fields)] = marks + ties.max() * np.sign(marks)
    ties[:, -1] = 0 if kind == "pair" else ties.max() + 1
    return ties
