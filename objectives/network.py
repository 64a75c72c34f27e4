"""A network as plain arrays."""

from dataclasses import dataclass

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array, pack, unpack

NO_CLASS = -1
_CELLS_PER_CHUNK = 1 << 17  # Keeps each layer's output in the processor's cache.


@dataclass(frozen=True, eq=False)
class Network:
    """Dense float32 layers on the unscaled columns. Weights are (inputs, outputs), as in Keras.

    `activations` names one function for each hidden layer; the last layer gives logits.
    """

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    activations: tuple[str, ...]

    @property
    def layers(self) -> list[int]:
        """The width of each hidden layer."""
        return [len(bias) for bias in self.biases[:-1]]

    @property
    def hidden_neurons(self) -> int:
        return sum(self.layers)

    @property
    def total_neurons(self) -> int:
        return len(self.weights[0]) + self.hidden_neurons + len(self.biases[-1])

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.weights + self.biases)

    @property
    def finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self.weights + self.biases)

    def logits(self, x: Array) -> Array:
        """One row of class scores for each row of `x`."""
        signal = x.astype(np.float32, copy=False)
        with np.errstate(all="ignore"):
            for index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
                signal = signal @ weight + bias
                if index < len(self.activations):
                    signal = ACTIVATIONS[self.activations[index]].arrays(np, signal)
        return signal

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
        return pack({"activations": self.activations}, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Network":
        description, arrays = unpack(data)
        indices = range(len(description["activations"]) + 1)
        return cls(
            tuple(arrays[f"weight{i}"] for i in indices),
            tuple(arrays[f"bias{i}"] for i in indices),
            tuple(description["activations"]),
        )


def choose(scores: Array) -> Array:
    """The best class of each row of scores, or NO_CLASS where they are not finite."""
    best = scores.argmax(axis=1)  # NaN wins an argmax, so only the winner needs checking.
    return np.where(np.isfinite(scores[np.arange(len(scores)), best]), best, NO_CLASS)
