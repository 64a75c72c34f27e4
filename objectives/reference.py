"""What a quick look at a table found, and decided, before its search began."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reference:
    """Accuracies are cross-validated on the study's folds, some of them joined in a large table."""

    class_rows: tuple[int, ...]  # The training rows of each class.
    ordered: bool = False  # Whether the hold-out and the folds follow the file's order.
    rare: tuple[int, ...] = ()  # Classes that cannot be in every fold. They are never protected.
    tree: float = 0.0
    linear: float = 0.0
    forest: float = 0.0
    wide: float | None = None  # A wide network's. Measured to choose a floor, or to doubt one.

    @property
    def reachable(self) -> float:
        """The best that any quick model did. A network may do better."""
        return max(self.tree, self.linear, self.forest, self.wide or 0)

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> "Reference":
        typed: dict[str, Any] = {name: tuple(facts[name]) for name in ("class_rows", "rare")}
        return cls(**facts | typed)
