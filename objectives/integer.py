"""A network in whole numbers, computed bit for bit as its C header computes it.

No input can overflow a 32-bit sum: every signal saturates at 16 bits, and the magnitudes of a
neuron's 8-bit weights add up to at most `WEIGHT_BUDGET`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from objectives.arrays import Array

ACTIVATIONS_IN_INTEGERS = ("relu",)  # A curve's table would take more bytes than it saves.
LOWEST, HIGHEST = -32768, 32767
WEIGHT_BUDGET = 65534


class IntegerInputs(NamedTuple):
    """How each input becomes a signal, in two steps."""

    centres: Array  # The caller's step: round((input - centre) * scale).
    scales: Array  # Powers of two.
    origins: Array  # The header's step, for inputs of unlike sizes: (whole - origin) * gain.
    gains: Array

    @property
    def rescaled(self) -> bool:
        """Whether the header's step does anything."""
        return bool(self.origins.any() or (self.gains != 1).any())

    def converted(self, x: Array) -> Array:
        """The int16 rows that the header takes."""
        with np.errstate(over="ignore"):
            scaled = ((x.astype(np.float32) - self.centres) * self.scales).clip(LOWEST, HIGHEST)
        return np.asarray(scaled + np.copysign(np.float32(0.5), scaled)).astype(np.int16)

    def signals(self, whole: Array) -> Array:
        return np.asarray(
            ((whole.astype(np.int32) - self.origins) * self.gains).clip(LOWEST, HIGHEST)
        )


class IntegerLayer(NamedTuple):
    """Each neuron's sum is `(weights . signals >> shift) + bias`."""

    sources: Array  # The signals that it reads: the inputs come first, then each hidden neuron.
    weights: Array  # int8, as (neurons, sources).
    shifts: Array
    biases: Array  # int16.

    def sums(self, signals: Array) -> Array:
        products = signals[:, self.sources] @ self.weights.T.astype(float)  # Exact, and quick.
        return np.asarray((products.astype(np.int32) >> self.shifts) + self.biases)

    def extend(self, signals: Array) -> Array:
        """The signals, followed by this hidden layer's."""
        return np.hstack([signals, self.sums(signals).clip(0, HIGHEST)])


@dataclass(frozen=True, eq=False)
class IntegerNetwork:
    inputs: IntegerInputs
    layers: tuple[IntegerLayer, ...]
    unit: float  # A score of 1, in logits.

    def scores(self, whole: Array) -> Array:
        """The header's int32 class scores, for int16 rows."""
        signals = self.inputs.signals(whole)
        for layer in self.layers[:-1]:
            signals = layer.extend(signals)
        return self.layers[-1].sums(signals)

    def logits(self, x: Array) -> Array:
        """In double precision, which keeps any two scores apart."""
        return self.scores(self.inputs.converted(x)) * self.unit

    def arrays(self) -> dict[str, Array]:
        arrays = {f"integer_{name}": array for name, array in self.inputs._asdict().items()}
        for n, layer in enumerate(self.layers):
            arrays |= {f"integer_{name}{n}": array for name, array in layer._asdict().items()}
        return arrays | {"integer_unit": np.array(self.unit)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], layers: int) -> "IntegerNetwork | None":
        """The network that is among these arrays, if one is. `layers` counts the output layer."""
        if "integer_unit" not in arrays:
            return None
        return cls(
            IntegerInputs(*(arrays[f"integer_{name}"] for name in IntegerInputs._fields)),
            tuple(
                IntegerLayer(*(arrays[f"integer_{name}{n}"] for name in IntegerLayer._fields))
                for n in range(layers)
            ),
            float(arrays["integer_unit"]),
        )
