"""The row that every export takes: numbers as the file has them, and NaN for an empty cell."""

from dataclasses import dataclass, field, fields

import numpy as np

from objectives.arrays import Array
from objectives.network import Network
from objectives.spec import Spec
from objectives.tables.encoding import each_input


@dataclass(frozen=True, eq=False)
class Preparation:
    """How a table's raw row becomes what the layers were trained on. One value for each input."""

    fills: Array
    offsets: Array

    @classmethod
    def of(cls, spec: Spec) -> "Preparation | None":
        """None where rows need no preparing."""
        if not spec.encoding:
            return None
        pairs = [(each.fill, each.offset) for each in each_input(spec.encoding)]
        return cls(*np.array(pairs, float).T)

    @property
    def dtype(self) -> str:
        """A column has an offset because float32 cannot tell its values apart."""
        return "float64" if self.offsets.any() else "float32"

    @property
    def stand_ins(self) -> Array:
        """What each input is when its cell is empty."""
        return np.asarray(self.fills - self.offsets, np.float32)

    def __call__(self, rows: Array) -> Array:
        rows = np.asarray(rows, self.dtype)
        shifted = rows - self.offsets if self.offsets.any() else rows
        return np.where(np.isnan(rows), self.stand_ins, shifted.astype(np.float32, copy=False))


@dataclass(frozen=True, eq=False)
class RawRowNetwork(Network):
    """The same weights, behind the preparation of their inputs."""

    prepare: Preparation = field(kw_only=True)

    def logits(self, x: Array) -> Array:
        return super().logits(self.prepare(x))

    def predict(self, x: Array) -> Array:
        return super().predict(np.asarray(x))  # It takes a chunk at a time through `logits`.


def taking_raw_rows(network: Network, spec: Spec) -> Network:
    if (preparation := Preparation.of(spec)) is None:
        return network
    parts = {each.name: getattr(network, each.name) for each in fields(Network)}
    return RawRowNetwork(**parts, prepare=preparation)


def as_raw(x: Array, spec: Spec) -> Array:
    """The raw rows that stand for these prepared ones."""
    preparation = Preparation.of(spec)
    return x + preparation.offsets if preparation and preparation.offsets.any() else x
