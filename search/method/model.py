"""A network in training: on scaled inputs, and with its ties."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from objectives.arrays import Array
from objectives.network import Layer, forward, functions, merged


@dataclass(frozen=True)
class Shortcut:
    weights: Array  # (classes, inputs)
    ties: Array  # Those of each class's row.


@dataclass(frozen=True)
class Model:
    """Each matrix is (outputs, inputs and a bias).

    A hidden layer has one block for each *group*: an orbit of the first layer, or a lone neuron.
    The next layer gives a whole group one weight.
    """

    weights: tuple[Array, ...]
    blocks: tuple[Layer, ...]
    orbits: tuple[Array, ...]  # The ties of the first matrix.
    shortcut: Shortcut | None = None
    sparse: bool = False  # Whether its zero weights are gone for good.

    @property
    def layers(self) -> tuple[int, ...]:
        return tuple(len(matrix) for matrix in self.weights[:-1])

    @property
    def size(self) -> int:
        return sum(self.layers)

    @cached_property
    def runs(self) -> tuple[Layer, ...]:
        """The blocks, with like neighbours joined."""
        return tuple(map(merged, self.blocks))

    def groups(self, layer: int) -> Array:
        """The group of each neuron of a layer."""
        widths = np.array([block.width for block in self.blocks[layer]], int)
        return np.repeat(np.arange(len(widths)), widths)

    def ties_after(self, layer: int) -> Array:
        """The ties of one neuron that reads this hidden layer."""
        return np.append(self.groups(layer) + 1, len(self.blocks[layer]) + 1)

    def with_layer(self, layer: int, blocks: Layer) -> "Model":
        return replace(self, blocks=(*self.blocks[:layer], blocks, *self.blocks[layer + 1 :]))

    def signals(self, x: Array) -> list[Array]:
        """The inputs, each hidden layer's output and the logits, all as (features, rows)."""
        layers = [(matrix[:, :-1], matrix[:, -1:]) for matrix in self.weights]
        return forward(x, layers, functions(np, self.runs), self.shortcut and self.shortcut.weights)

    def losses(self, x: Array, y: Array) -> Array:
        """Each row's cross-entropy."""
        logits = self.signals(x)[-1]
        logits -= logits.max(axis=0)
        total = np.exp(np.maximum(logits, -30)).sum(axis=0, dtype=float)
        return np.asarray(np.log(total) - logits[y, np.arange(len(y))])
