"""A challenge: a spec together with its rows."""

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from objectives.arrays import Array, among, pack, unpack
from objectives.errors import FewestError
from objectives.spec import Spec


@dataclass(frozen=True, eq=False)
class Rows:
    """Network inputs `x` (rows, columns) and class numbers `y`. `source` is shown to users."""

    x: Array
    y: Array
    source: str = ""

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the values, so that a file's separators and header do not matter."""
        digest = hashlib.sha256(np.ascontiguousarray(self.x, "<f4").data)
        digest.update(np.ascontiguousarray(self.y, "<i4").data)
        return digest.hexdigest()

    def select(self, indices: Array) -> "Rows":
        return Rows(self.x.take(indices, axis=0), self.y[indices], self.source)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Rows to classify, with their classes and their ids (as text) where the file has them."""

    x: Array
    y: Array | None
    ids: Array | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Challenge(Spec):
    train: Rows
    test: Rows

    @cached_property
    def trainable(self) -> Rows:
        """The training rows, less any that are also test rows. Nothing else is ever trained on."""
        return self.train.select(np.flatnonzero(~among(self.train.x, self.test.x)))

    @classmethod
    def of(cls, spec: Spec, train: Rows, test: Rows) -> "Challenge":
        facts = {field.name: getattr(spec, field.name) for field in fields(spec)}
        facts.update(train=train, test=test)
        return cls(**facts)

    def to_bytes(self) -> bytes:
        train, test = self.train, self.test
        arrays = {"train_x": train.x, "train_y": train.y, "test_x": test.x, "test_y": test.y}
        return pack(self.to_json(), arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Challenge":
        facts, arrays = unpack(data)
        spec = Spec.from_json(facts)
        train = Rows(arrays["train_x"], arrays["train_y"], spec.train.source)
        return cls.of(spec, train, Rows(arrays["test_x"], arrays["test_y"], spec.test.source))


def refuse_same_rows(train: Rows, test: Rows) -> None:
    def in_order(rows: Rows) -> Array:
        return np.sort(np.ascontiguousarray(rows.x).view(f"V{rows.x[0].nbytes}"), axis=None)

    if len(train) == len(test) and np.array_equal(in_order(train), in_order(test)):
        raise FewestError(
            f"The training rows ({train.source}) and the test rows ({test.source}) are the same. "
            "A test needs rows that training has not seen."
        )
