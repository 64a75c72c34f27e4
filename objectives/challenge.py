"""A challenge: a spec together with its rows."""

import hashlib
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from objectives.arrays import Array, among, pack, row_numbers, unpack
from objectives.copies import repeat_by_nature
from objectives.costs import column_of_each_input
from objectives.errors import FewestError
from objectives.spec import Spec

_VALUES_PER_CHUNK = 1 << 20
_DEALT = ("groups", "copies", "fold_numbers")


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
        digest = hashlib.sha256()
        for chunk in np.array_split(self.x, 1 + self.x.size // _VALUES_PER_CHUNK):
            digest.update(np.ascontiguousarray(chunk, "<f4").data)
        digest.update(np.ascontiguousarray(self.y, "<i4").data)
        return digest.hexdigest()

    def select(self, indices: Array) -> "Rows":
        return Rows(self.x.take(indices, axis=0), self.y[indices], self.source)

    def hold_out(self, held: Array) -> tuple["Rows", "Rows"]:
        """The rows that a mask leaves, and those that it holds out."""
        kept, test = (self.select(np.flatnonzero(rows)) for rows in (~held, held))
        return kept, replace(test, source=f"{self.source} (held out)")


@dataclass(frozen=True, eq=False)
class Inputs:
    """Rows to classify, with their classes and their ids (as text) where the file has them."""

    x: Array
    y: Array | None
    ids: Array | None
    notes: tuple[str, ...] = ()
    id_name: str = "id"


@dataclass(frozen=True, eq=False)
class Challenge(Spec):
    train: Rows
    test: Rows
    groups: Array | None = None  # Training rows that share a number stay in one fold.
    copies: Array | None = None  # Rows that share a number are copies, if groups can part them.
    fold_numbers: Array | None = None  # (repeats, training rows). See `folds.fold_indices`.

    @cached_property
    def may_train(self) -> Array:
        """False for each training row that is a copy of a test row."""
        x = self.train.x
        if self.folds and not self.reference:  # Format 1 cross-validated on all of a table's rows.
            return np.ones(len(x), bool)
        copied = among(x, self.test.x)
        if self.folds and copied.any():
            copied &= ~repeat_by_nature(x, column_of_each_input(self), len(x) + len(self.test))
        return ~copied

    @cached_property
    def trainable(self) -> Rows:
        """The training rows, less the copies of test rows. Nothing else is ever trained on."""
        allowed = self.may_train
        return self.train if allowed.all() else self.train.select(np.flatnonzero(allowed))

    @classmethod
    def of(cls, spec: Spec, train: Rows, test: Rows, **dealt: Array) -> "Challenge":
        facts = {field.name: getattr(spec, field.name) for field in fields(Spec)}
        facts.update(train=train, test=test, **dealt)
        return cls(**facts)

    def to_bytes(self) -> bytes:
        train, test = self.train, self.test
        arrays = {"train_x": train.x, "train_y": train.y, "test_x": test.x, "test_y": test.y}
        arrays |= {name: kept for name in _DEALT if (kept := getattr(self, name)) is not None}
        return pack(self.to_json(), arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Challenge":
        facts, arrays = unpack(data)
        spec = Spec.from_json(facts)
        train = Rows(arrays["train_x"], arrays["train_y"], spec.train.source)
        test = Rows(arrays["test_x"], arrays["test_y"], spec.test.source)
        return cls.of(spec, train, test, **{n: arrays[n] for n in _DEALT if n in arrays})


def with_copies_noted(challenge: Challenge) -> Challenge:
    """The challenge, saying how many of its training rows are never trained on."""
    kept, total = int(challenge.may_train.sum()), len(challenge.train)
    if kept == total:
        return challenge
    if not kept:
        raise FewestError(
            f"Every training row ({challenge.train.source}) is also a test row "
            f"({challenge.test.source}). A test needs rows that training has not seen."
        )
    note = (
        f"Not trained on, as copies of test rows: {total - kept:,} of the {total:,} training rows. "
        "They are still scored."
    )
    return replace(challenge, notes=(*challenge.notes, note))


def refuse_same_rows(train: Rows, test: Rows) -> None:
    if len(train) != len(test):
        return
    ours, theirs = np.sort(row_numbers(np.concatenate([train.x, test.x])).reshape(2, -1))
    if np.array_equal(ours, theirs):
        raise FewestError(
            f"The training rows ({train.source}) and the test rows ({test.source}) are the same. "
            "A test needs rows that training has not seen."
        )
