"""The sets of rows on which a network is scored."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Split:
    key: str  # A network's count of errors on it is named `<key>_errors`.
    name: str  # In a sentence.
    title: str  # Above a column.
    rows: int
    decides: bool = True  # Whether a network that misses the floor here fails.
    ranks: bool = False  # Whether its errors break ties between networks of one size.
    step: str = ""  # If set, only a network that would lead is scored, and this is what it awaits.
    sampled: bool = False  # Whether it stands for other rows, so that its accuracy is uncertain.
    as_accuracy: bool = False  # Shown as an accuracy, not as a count of errors.

    @property
    def leader_only(self) -> bool:
        return bool(self.step)

    @property
    def field(self) -> str:
        return f"{self.key}_errors"


DECK = Split("deck", "ordered hands", "Deck", math.perm(52, 5), step="its audit")


def with_test_rows(train: int, test: int) -> tuple[Split, ...]:
    return (
        Split("train", "training rows", "Train", train, ranks=True),
        Split("test", "test rows", "Test", test, ranks=True, sampled=True),
    )


def with_folds(train: int, test: int) -> tuple[Split, ...]:
    """Cross-validation decides. The held-out rows are reported, but never choose."""
    estimate: dict[str, Any] = {"sampled": True, "as_accuracy": True}
    return (
        Split("train", "training rows", "Train", train),
        Split(
            "validation", "cross-validated rows", "Cross-validated", train, ranks=True, **estimate
        ),
        Split(
            "test",
            "held-out rows",
            "Held out",
            test,
            decides=False,
            step="its held-out score",
            **estimate,
        ),
    )
