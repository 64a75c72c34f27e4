"""All that defines a challenge, without its rows. Needs no NumPy, so listings start quickly."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, Protocol

from objectives.reference import Reference
from objectives.rules import Rules
from objectives.splits import DECK, Split, with_folds, with_test_rows
from objectives.symmetry import Symmetry

Track = Literal["strict", "augmented"]
_SHARES = ("floor", "recall")


class RowSet(Protocol):
    """Rows, or a summary that stands for them."""

    @property
    def source(self) -> str: ...
    @property
    def checksum(self) -> str: ...
    def __len__(self) -> int: ...


@dataclass(frozen=True)
class RowSummary:
    source: str
    rows: int
    checksum: str

    def __len__(self) -> int:
        return self.rows


def summary_of(rows: RowSet) -> dict[str, Any]:
    return asdict(RowSummary(rows.source, len(rows), rows.checksum))


@dataclass(frozen=True, eq=False)
class Spec:
    kind: Literal["poker", "table"]  # The name of its domain.
    train: RowSet
    test: RowSet
    rules: Rules
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    symmetry: Symmetry | None = None
    built_in: bool = False
    folds: int | None = None  # Set where cross-validation, not the test rows, steers the search.
    encoding: dict[str, Any] | None = None  # How a table's cells become inputs, as JSON.
    notes: tuple[str, ...] = ()  # Caveats to show wherever results are shown.
    reference: Reference | None = None  # For a table, unless its study is of format 1.

    @cached_property
    def splits(self) -> dict[str, Split]:
        """What a network is scored on, by key."""
        splits = (with_folds if self.folds else with_test_rows)(len(self.train), len(self.test))
        audited = (DECK,) if self.kind == "poker" else ()
        return {split.key: split for split in (*splits, *audited)}

    @property
    def steering_split(self) -> Split:
        """The unseen rows on which every network is scored."""
        return next(s for s in self.splits.values() if s.sampled and not s.leader_only)

    @property
    def leader_split(self) -> Split:
        """The rows on which a network must be scored before it leads."""
        return next(split for split in self.splits.values() if split.leader_only)

    @property
    def holds_out(self) -> bool:
        """Whether the test rows were taken from the training file."""
        return bool(self.encoding and self.encoding["held_out"])

    @property
    def is_ordered(self) -> bool:
        """Whether the hold-out and the folds follow the file's order."""
        return bool(self.reference and self.reference.ordered)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "train": summary_of(self.train),
            "test": summary_of(self.test),
            "rules": asdict(self.rules)
            | {name: str(getattr(self.rules, name)) for name in _SHARES},
            "columns": list(self.columns),
            "classes": list(self.classes),
            "symmetry": asdict(self.symmetry) if self.symmetry else None,
            "built_in": self.built_in,
            "folds": self.folds,
            "encoding": self.encoding,
            "notes": list(self.notes),
            "reference": asdict(self.reference) if self.reference else None,
        }

    @staticmethod
    def from_json(facts: dict[str, Any]) -> "Spec":
        rules, symmetry, reference = dict(facts["rules"]), facts["symmetry"], facts.get("reference")
        rules |= {name: Fraction(rules.get(name, 0)) for name in _SHARES}
        rules["protected"] = tuple(rules.get("protected", ()))
        typed: dict[str, Any] = {
            "train": RowSummary(**facts["train"]),
            "test": RowSummary(**facts["test"]),
            "rules": Rules(**rules),
            "symmetry": symmetry and Symmetry(**symmetry | {"fields": tuple(symmetry["fields"])}),
            "reference": reference and Reference.from_json(reference),
            **{name: tuple(facts[name]) for name in ("columns", "classes", "notes")},
        }
        return Spec(**facts | typed)
