"""The one verdict on a network. Terminal, pages, report and `verify` all show this."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from objectives.rules import Rules
from objectives.spec import Spec
from objectives.splits import Split


@dataclass(frozen=True)
class Check:
    """One rule beside its measured value. `passed` is None where the value is not known."""

    rule: str
    limit: str
    measured: str
    passed: bool | None


@dataclass(frozen=True)
class Score:
    """A network's errors on one split. They and all that follows are None until it is scored."""

    split: Split
    errors: int | None
    allowed: int

    @property
    def meets_floor(self) -> bool | None:
        return None if self.errors is None else self.errors <= self.allowed

    @property
    def accuracy(self) -> float | None:
        return None if self.errors is None else 1 - self.errors / self.split.rows

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.errors is None else accuracy_interval(self.errors, self.split.rows)


class Result(Protocol):
    """Anything that describes a judged network. It also has each split's `field`."""

    @property
    def layers(self) -> Sequence[int]: ...
    @property
    def epochs(self) -> int | None: ...


@dataclass(frozen=True)
class Scorecard:
    rules: Rules
    layers: Sequence[int]
    epochs: int | None
    scores: dict[str, Score]  # By the split's key.

    @classmethod
    def of(cls, spec: Spec, result: Result, splits: Iterable[Split] | None = None) -> "Scorecard":
        scores = {
            split.key: Score(
                split, getattr(result, split.field, None), spec.rules.allowed_errors(split.rows)
            )
            for split in (spec.splits.values() if splits is None else splits)
        }
        return cls(spec.rules, result.layers, result.epochs, scores)

    @property
    def checks(self) -> list[Check]:
        """The rules that decide a pass."""
        return [
            *(
                _at_most(f"Errors on {s.split.rows:,} {s.split.name}", s.allowed, s.errors)
                for s in self.scores.values()
                if s.split.decides
            ),
            _at_most("Hidden layers", self.rules.max_depth, len(self.layers)),
            _at_most("Widest hidden layer", self.rules.max_width, max(self.layers, default=0)),
            _at_most("Epochs", self.rules.max_epochs, self.epochs),
        ]

    @property
    def passed(self) -> bool:
        """Whether no rule is broken by what has been measured so far."""
        return none_broken(self.checks)

    @property
    def ranking_errors(self) -> int:
        return sum(score.errors or 0 for score in self.scores.values() if score.split.ranks)

    @property
    def errors_away(self) -> int:
        """The errors beyond those allowed."""
        deciding = (score for score in self.scores.values() if score.split.decides)
        return sum(max(0, (score.errors or 0) - score.allowed) for score in deciding)

    @property
    def estimates(self) -> list[Score]:
        """The scores that are shown as an accuracy with its interval."""
        return [score for score in self.scores.values() if score.split.as_accuracy]

    @property
    def shown(self) -> list[Score]:
        """The scores that a listing has room for."""
        return self.estimates or list(self.scores.values())

    @property
    def shortfall(self) -> str:
        """How it misses the floor on rows that do not decide, to follow a subject. Or empty."""
        for score in self.scores.values():
            if not score.split.decides and score.meets_floor is False:
                floor, name = self.rules.floor_text, score.split.name
                return f"misses the {floor} floor on the {name}, with {score.accuracy:.2%}."
        return ""


def none_broken(checks: Iterable[Check]) -> bool:
    return all(check.passed is not False for check in checks)


def accuracy_interval(errors: int, rows: int) -> tuple[float, float]:
    """The 95% Wilson interval of an accuracy."""
    z, accuracy = 1.96, 1 - errors / rows
    centre = accuracy + z * z / (2 * rows)
    radius = z * math.sqrt(accuracy * (1 - accuracy) / rows + z * z / (4 * rows * rows))
    scale = 1 + z * z / rows
    return max(0.0, (centre - radius) / scale), min(1.0, (centre + radius) / scale)


def _at_most(rule: str, limit: int, value: int | None) -> Check:
    if value is None:
        return Check(rule, f"at most {limit:,}", "not known", None)
    return Check(rule, f"at most {limit:,}", f"{value:,}", value <= limit)
