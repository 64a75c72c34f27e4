"""A challenge: the rows, the rules, and what is known about the columns."""

import hashlib
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from objectives.arrays import Array, pack, unpack
from objectives.rules import Check, Rules

Track = Literal["strict", "augmented"]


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


@dataclass(frozen=True)
class Symmetry:
    """The columns describe `items` interchangeable things, each by the same `fields` in turn.

    The `relabelled` field holds the arbitrary names 1 to `names`, which can be swapped freely.
    """

    items: int
    fields: tuple[str, ...]
    relabelled: int
    names: int


@dataclass(frozen=True, eq=False)
class Challenge:
    kind: Literal["poker", "table"]
    train: Rows
    test: Rows
    rules: Rules
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    symmetry: Symmetry | None = None
    built_in: bool = False
    folds: int | None = None  # Set where cross-validation, not the test rows, steers the search.
    encoding: dict[str, Any] | None = None  # How a table's cells become `x`, as JSON.
    notes: tuple[str, ...] = ()  # Caveats to show wherever results are shown.

    def checklist(
        self,
        layers: list[int],
        epochs: int | None,
        train_errors: int | None,
        test_errors: int | None,
        validation_errors: int | None = None,
    ) -> list[Check]:
        """The rules that decide a pass. A table's held-out rows are reported but never decide."""
        errors = {"training rows": (train_errors, len(self.train))}
        if self.folds:
            errors["cross-validated rows"] = (validation_errors, len(self.train))
        else:
            errors["test rows"] = (test_errors, len(self.test))
        return self.rules.checklist(layers, epochs, errors)

    def describe(self) -> dict[str, Any]:
        """Everything but the rows themselves, as JSON."""
        return {
            "kind": self.kind,
            "train": _describe(self.train),
            "test": _describe(self.test),
            "rules": asdict(self.rules) | {"floor": str(self.rules.floor)},
            "columns": list(self.columns),
            "classes": list(self.classes),
            "symmetry": asdict(self.symmetry) if self.symmetry else None,
            "built_in": self.built_in,
            "folds": self.folds,
            "encoding": self.encoding,
            "notes": list(self.notes),
        }

    def to_bytes(self) -> bytes:
        train, test = self.train, self.test
        arrays = {"train_x": train.x, "train_y": train.y, "test_x": test.x, "test_y": test.y}
        return pack(self.describe(), arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Challenge":
        facts, arrays = unpack(data)
        symmetry = facts["symmetry"]
        return cls(
            kind=facts["kind"],
            train=Rows(arrays["train_x"], arrays["train_y"], facts["train"]["source"]),
            test=Rows(arrays["test_x"], arrays["test_y"], facts["test"]["source"]),
            rules=rules_from(facts),
            columns=tuple(facts["columns"]),
            classes=tuple(facts["classes"]),
            symmetry=symmetry and Symmetry(**symmetry | {"fields": tuple(symmetry["fields"])}),
            built_in=facts["built_in"],
            folds=facts["folds"],
            encoding=facts["encoding"],
            notes=tuple(facts["notes"]),
        )


def rules_from(description: dict[str, Any]) -> Rules:
    """The rules in a `Challenge.describe()`."""
    return Rules(**description["rules"] | {"floor": Fraction(description["rules"]["floor"])})


def _describe(rows: Rows) -> dict[str, Any]:
    return {"source": rows.source, "rows": len(rows), "checksum": rows.checksum}
