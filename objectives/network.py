"""A network as plain arrays, and the forward pass that scoring, training and the audit share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array, pack, unpack
from objectives.integer import IntegerNetwork

NO_CLASS = -1
_CELLS_PER_CHUNK = 1 << 17  # Keeps each layer's output in the processor's cache.


class Block(NamedTuple):
    """A run of neurons in one layer that share an activation, and its period if it has one."""

    activation: str
    width: int
    period: float | None = None

    @classmethod
    def named(cls, activation: str, width: int) -> "Block":
        """A block whose period, if it needs one, is 1."""
        return cls(activation, width, 1.0 if ACTIVATIONS[activation].repeats else None)

    @property
    def constants(self) -> tuple[float, ...]:
        """What its activation's functions take after `z`."""
        return () if self.period is None else (self.period,)


Layer = tuple[Block, ...]


@dataclass(frozen=True, eq=False)
class Network:
    """Dense float32 layers on the unscaled columns. Weights are (inputs, outputs), as in Keras.

    `hidden` gives each hidden layer's blocks, or just the name of its one activation. The last
    layer gives logits, to which any `shortcut` (inputs, classes) adds straight from the inputs.
    """

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    hidden: tuple[Layer | str, ...]
    shortcut: Array | None = None
    integer: IntegerNetwork | None = None  # If set, it computes the logits.

    @property
    def layers(self) -> list[int]:
        """The width of each hidden layer."""
        return [len(bias) for bias in self.biases[:-1]]

    @cached_property
    def blocks(self) -> tuple[Layer, ...]:
        """Each hidden layer's blocks, in the order of its neurons."""
        return tuple(
            (Block.named(layer, width),) if isinstance(layer, str) else layer
            for layer, width in zip(self.hidden, self.layers, strict=True)
        )

    @property
    def activations(self) -> tuple[str, ...]:
        """A label for each hidden layer, such as "relu" or "periodic+gaussian"."""
        names = (dict.fromkeys(block.activation for block in layer) for layer in self.blocks)
        return tuple(map("+".join, names))

    @property
    def hidden_neurons(self) -> int:
        return sum(self.layers)

    @property
    def total_neurons(self) -> int:
        return len(self.weights[0]) + self.hidden_neurons + len(self.biases[-1])

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self._learned())

    @property
    def finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self._learned())

    def _learned(self) -> list[Array]:
        periods = [each for layer in self.blocks for block in layer for each in block.constants]
        shortcut = [] if self.shortcut is None else [self.shortcut]
        return [*self.weights, *self.biases, *shortcut, np.array(periods)]

    def logits(self, x: Array) -> Array:
        """One row of class scores for each row of `x`."""
        if self.integer:
            return self.integer.logits(x)
        layers = [(w.T, b[:, None]) for w, b in zip(self.weights, self.biases, strict=True)]
        shortcut = None if self.shortcut is None else self.shortcut.T
        with np.errstate(all="ignore"):
            inputs = x.T.astype(np.float32, copy=False)
            return np.asarray(forward(inputs, layers, functions(np, self.blocks), shortcut)[-1].T)

    def predict(self, x: Array) -> Array:
        """The class of each row, or NO_CLASS where the output is NaN, which is always an error."""
        step = max(256, _CELLS_PER_CHUNK // max(len(bias) for bias in self.biases))
        classes = np.empty(len(x), np.int32)
        for start in range(0, len(x), step):
            classes[start : start + step] = choose(self.logits(x[start : start + step]))
        return classes

    def to_bytes(self) -> bytes:
        arrays = {f"weight{i}": weight for i, weight in enumerate(self.weights)}
        arrays |= {f"bias{i}": bias for i, bias in enumerate(self.biases)}
        arrays |= {} if self.shortcut is None else {"shortcut": self.shortcut}
        arrays |= self.integer.arrays() if self.integer else {}
        return pack({"activations": self.activations, "blocks": self.blocks}, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Network":
        description, arrays = unpack(data)
        hidden = description["activations"]  # All that format 1 has.
        if "blocks" in description:
            hidden = [tuple(Block(*block) for block in layer) for layer in description["blocks"]]
        indices = range(len(hidden) + 1)
        return cls(
            tuple(arrays[f"weight{i}"] for i in indices),
            tuple(arrays[f"bias{i}"] for i in indices),
            tuple(hidden),
            arrays.get("shortcut"),
            IntegerNetwork.from_arrays(arrays, len(indices)),
        )


def forward(
    x: Any,
    layers: Sequence[tuple[Any, Any]],
    activations: Sequence[Callable[[Any], Any]],
    shortcut: Any = None,
) -> list[Any]:
    """The inputs, each hidden layer's output and the logits, in NumPy or TensorFlow.

    Signals are (features, rows), which is fastest on a CPU, so weights are (outputs, inputs).
    """
    seen = [x]
    for (weight, bias), activation in zip(layers[:-1], activations, strict=True):
        seen.append(activation(weight @ seen[-1] + bias))
    weight, bias = layers[-1]
    logits = weight @ seen[-1] + bias
    return [*seen, logits if shortcut is None else logits + shortcut @ x]


def functions(xp: Any, layers: Iterable[Layer]) -> list[Callable[[Any], Any]]:
    """Each layer's activation as one function of its weighted sums."""
    return [partial(activate, xp, layer) for layer in layers]


def activate(xp: Any, layer: Layer, z: Any) -> Any:
    """A layer's output, given its weighted sums as (neurons, rows)."""
    parts = [
        ACTIVATIONS[block.activation].arrays(xp, z[neurons], *block.constants)
        for block, neurons in spans(layer)
    ]
    return xp.concat(parts, axis=0) if len(parts) > 1 else parts[0] if parts else z


def spans(layer: Layer) -> Iterator[tuple[Block, slice]]:
    """Each block with the place of its neurons in the layer."""
    start = 0
    for block in layer:
        yield block, slice(start, start + block.width)
        start += block.width


def merged(blocks: Iterable[Block]) -> Layer:
    """The same neurons in as few blocks as their order allows."""
    runs = groupby(blocks, lambda block: (block.activation, block.period))
    return tuple(Block(name, sum(b.width for b in run), period) for (name, period), run in runs)


def by_neuron(layer: Layer) -> list[Block]:
    """A block of one for each neuron."""
    return [block._replace(width=1) for block in layer for _ in range(block.width)]


def choose(scores: Array) -> Array:
    """The best class of each row of scores, or NO_CLASS where they are not finite."""
    top, last = scores.max(axis=1), scores.shape[1] - 1  # NaN wins a max. An argmax is far slower.
    from_last = (scores == top[:, None]) * np.arange(last, -1, -1, dtype=np.int16)
    return np.where(np.isfinite(top), last - from_last.max(axis=1), NO_CLASS)
