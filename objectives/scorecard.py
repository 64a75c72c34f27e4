"""The one verdict on a network. Terminal, pages, report and `verify` all show this."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NamedTuple, Protocol

from objectives.rules import COSTS, Rules
from objectives.spec import Spec
from objectives.splits import Split

Verdict = Literal["met", "within the uncertainty", "missed"]
_ROUNDING = 1e-9  # Recalls are stored as floats.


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
    floor: Fraction

    @classmethod
    def of(cls, split: Split, errors: int | None, rules: Rules) -> "Score":
        allowed = rules.allowed_in_folds if split.key == "validation" else rules.allowed_errors
        return cls(split, errors, allowed(split.rows), rules.floor)

    @property
    def meets_floor(self) -> bool | None:
        return None if self.errors is None else self.errors <= self.allowed

    @property
    def accuracy(self) -> float | None:
        return None if self.errors is None else 1 - self.errors / self.split.rows

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.errors is None else accuracy_interval(self.errors, self.split.rows)

    @property
    def verdict(self) -> Verdict | None:
        """Only rows that do not decide are given the benefit of their interval."""
        if self.interval is None:
            return None
        if self.meets_floor:
            return "met"
        near = not self.split.decides and self.interval[1] >= self.floor
        return "within the uncertainty" if near else "missed"


class Recall(NamedTuple):
    """The share of a class's rows that a network gets right."""

    name: str
    share: float

    def __str__(self) -> str:
        """Rounded down, so that a miss never reads as the floor, nor 99.98% as all."""
        return f"{self.name!r} {math.floor(1000 * self.share + _ROUNDING) / 10}%"


def weakest_class(classes: Sequence[str], recalls: Iterable[float | None]) -> Recall | None:
    known = [Recall(n, r) for n, r in zip(classes, recalls, strict=False) if r is not None]
    return min(known, key=lambda recall: recall.share, default=None)


class Result(Protocol):
    """Anything that describes a judged network.

    It also has each split's `field`, and may have `recalls` and the figures that `COSTS` names.
    """

    @property
    def layers(self) -> Sequence[int]: ...
    @property
    def epochs(self) -> int | None: ...


@dataclass(frozen=True)
class Scorecard:
    spec: Spec
    layers: Sequence[int]
    epochs: int | None
    scores: dict[str, Score]  # By the split's key.
    recalls: Sequence[float | None]  # Cross-validated, by class. Empty if they are not known.
    cost: int | None  # In units of `rules.cost_noun`.

    @classmethod
    def of(cls, spec: Spec, result: Result, splits: Iterable[Split] | None = None) -> "Scorecard":
        scores = {
            split.key: Score.of(split, getattr(result, split.field, None), spec.rules)
            for split in (spec.splits.values() if splits is None else splits)
        }
        cost = getattr(result, COSTS[spec.rules.cost], None)
        recalls = getattr(result, "recalls", None) or ()
        return cls(spec, result.layers, result.epochs, scores, recalls, cost)

    @property
    def rules(self) -> Rules:
        return self.spec.rules

    @property
    def checks(self) -> list[Check]:
        """The rules that decide a pass."""
        return [
            *(
                _at_most(f"Errors on {s.split.rows:,} {s.split.name}", s.allowed, s.errors)
                for s in self.scores.values()
                if s.split.decides
            ),
            *self._recall_checks(),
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
        """The errors beyond those allowed, and the rows that protected classes are short of."""
        deciding = (score for score in self.scores.values() if score.split.decides)
        excess = sum(max(0, (score.errors or 0) - score.allowed) for score in deciding)
        return excess + rows_short(self.spec, self.recalls)

    @property
    def weakest(self) -> Recall | None:
        return weakest_class(self.spec.classes, self.recalls)

    @property
    def reached(self) -> Fraction:
        """The highest floor that it meets: its least accuracy on the rows that decide."""
        deciding = (score for score in self.scores.values() if score.split.decides)
        return min(1 - Fraction(score.errors or 0, score.split.rows) for score in deciding)

    @property
    def given_up(self) -> Recall | None:
        """The weakest protected class, if it misses the floor on recall."""
        return self._weakest_protected if rows_short(self.spec, self.recalls) else None

    @property
    def verdict(self) -> Verdict | None:
        """None while a network that passes awaits its audit, or its held-out score."""
        if not self.passed:
            return "missed"
        if self._awaited:
            return None
        return self._reported.verdict if self._reported else "met"

    @property
    def sentence(self) -> str:
        """The verdict with its reason."""
        floor, score = f"the {self.rules.floor_text} floor", self._reported
        if broken := next((check for check in self.checks if check.passed is False), None):
            return f"Missed. {broken.rule}: {broken.measured}, where {broken.limit} would pass."
        if self._awaited:
            return f"It passes so far, and awaits {self._awaited}."
        if not (score and score.interval and score.verdict):
            return f"Met: it keeps {floor} and every other rule."
        low, high = score.interval
        relation = {"met": "at or above", "missed": "clearly under"}.get(score.verdict, "under")
        return (
            f"{score.verdict.capitalize()}: {score.accuracy:.2%} on the {score.split.name} "
            f"(95% interval {low:.2%} to {high:.2%}), {relation} {floor}."
        )

    @property
    def estimates(self) -> list[Score]:
        """The scores that are shown as an accuracy with its interval."""
        return [score for score in self.scores.values() if score.split.as_accuracy]

    @property
    def shown(self) -> list[Score]:
        """The scores that a listing has room for."""
        return self.estimates or list(self.scores.values())

    @property
    def _awaited(self) -> str:
        return "".join(score.split.step for score in self.scores.values() if score.errors is None)

    @property
    def _reported(self) -> Score | None:
        """The score on rows that had no say in the search."""
        return next((score for score in self.scores.values() if not score.split.decides), None)

    @property
    def _weakest_protected(self) -> Recall | None:
        kept = set(self.rules.protected)
        recalls = (recall if number in kept else None for number, recall in enumerate(self.recalls))
        return weakest_class(self.spec.classes, recalls)

    def _recall_checks(self) -> list[Check]:
        if not (weakest := self._weakest_protected):
            return []
        limit, kept = f"at least {self.rules.recall_text}", not self.given_up
        return [Check("Recall of the weakest protected class", limit, str(weakest), kept)]


def rows_short(spec: Spec, recalls: Sequence[float | None]) -> int:
    """How many more rows of the protected classes must be right for each to keep its recall."""
    rows = spec.reference.class_rows if spec.reference else [len(spec.train)] * len(recalls)
    gaps = {n: spec.rules.recall - r - _ROUNDING for n, r in enumerate(recalls) if r is not None}
    return sum(max(0, math.ceil(gaps.get(n, 0) * rows[n])) for n in spec.rules.protected if gaps)


def as_reached(spec: Spec, result: Result, floor: Fraction | None = None) -> Spec:
    """The spec by which to judge and label a point of the curve, with a note of what changed.

    Its floor is `floor`, or else the study's, lowered as far as this network needs. So is its
    floor on recall.
    """
    card, old = Scorecard.of(spec, result), spec.rules
    floor = floor or (old.floor if card.reached >= old.floor else _rounded_down(card.reached))
    rules, notes = replace(old, floor=floor), list(spec.notes)
    if not card.passed and old.reserve:
        rules = replace(rules, reserve=0)
        notes.append("This network does not pass the study's rules, so its accuracy may be luck.")
    if floor != old.floor:
        notes.append(
            f"This network is a point of the study's curve, judged at {rules.floor_text}. "
            f"The study's own floor is {old.floor_text}."
        )
    if weakest := card.given_up:
        rules = replace(rules, recall=_rounded_down(weakest.share))
        notes.append(
            f"It gives up a class: its recall of {weakest} is under the study's {old.recall_text}."
        )
    return replace(spec, rules=rules, notes=tuple(notes))


def _rounded_down(share: Fraction | float) -> Fraction:
    """To a tenth of a percent, or to a hundredth above 99%."""
    steps = 10_000 if share > 0.99 else 1000
    return Fraction(math.floor(share * steps), steps)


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
