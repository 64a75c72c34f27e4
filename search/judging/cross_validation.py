"""One recipe, followed from a fresh start on each fold's training rows."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge
from objectives.costs import cost_of
from objectives.folds import fold_indices
from objectives.scoring import recalls
from search.method.following import follow
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.shrinking import Step, Training

_SEEDS = 3  # A recipe without rungs may fail to fit, which the training rows alone show.
_DOUBT = 1.2  # Standard deviations by which the first folds may be over their share of errors.


class Descent:
    """A recipe's way down on some of the training rows, followed only as far as it is asked to."""

    def __init__(self, recipe: Recipe, challenge: Challenge, check: Array) -> None:
        self.recipe, self.challenge, self.check = recipe, challenge, check
        # A way of several rungs is shared by them all, so each is polished on a branch of its own.
        self._branches = len(recipe.rungs) > 1 and recipe.polish_epochs > 0
        way = replace(recipe, polish_epochs=0) if self._branches else recipe
        seeds = range(recipe.seed, recipe.seed + (1 if recipe.rungs else _SEEDS))
        self._events: Iterator[Progress | Step] = chain.from_iterable(
            follow(replace(way, seed=seed), challenge, unseen=check) for seed in seeds
        )
        self._steps: list[tuple[int, Step]] = []

    def at(self, size: int) -> Training[Step]:
        """The network that the recipe would end with, if `size` were its last rung."""
        step = yield from self._down_to(size)
        if self._branches:
            return (yield from polished(step, size, self.recipe, self.challenge, self.check))
        return step

    def _down_to(self, size: int) -> Training[Step]:
        """The first network that costs at most `size`, or else the smallest that there is."""
        while not (found := [step for cost, step in self._steps if cost <= size and step.fits]):
            event = next(self._events, None)
            if event is None:
                return min(self._steps, key=lambda each: (not each[1].fits, each[0]))[1]
            if isinstance(event, Step):
                self._steps.append((cost_of(event.network, self.challenge), event))
            else:
                yield event
        if len(self.recipe.rungs) == 1:
            self._events = iter(())  # Its trainer holds several numbers for every row.
        return found[0]


def finished(training: Training[Step]) -> Step:
    """The outcome, for a caller that has no use for the progress."""
    while True:
        try:
            next(training)
        except StopIteration as end:
            step: Step = end.value
            return step


def polished(
    step: Step, size: int, recipe: Recipe, challenge: Challenge, unseen: Array | None = None
) -> Training[Step]:
    """Train a network of this size further, as the recipe would at its last rung."""
    if step.network.finite:
        for event in follow(replace(recipe, rungs=(size,)), challenge, step, unseen):
            if isinstance(event, Step):
                step = event
            else:
                yield event
    return step


@dataclass(frozen=True)
class Validation:
    """The first folds at one size, or all of them if `complete`."""

    size: int
    errors: int  # Scaled up to all the training rows.
    complete: bool
    accuracies: list[float]
    recalls: list[float | None]
    steps: list[Step]

    def pooled_with(self, other: "Validation") -> "Validation":
        """The mean of this and another deal of the folds."""
        pairs = zip(self.recalls, other.recalls, strict=True)
        return replace(
            self,
            errors=math.ceil((self.errors + other.errors) / 2),
            complete=self.complete and other.complete,
            accuracies=[*self.accuracies, *other.accuracies],
            recalls=[None if a is None or b is None else (a + b) / 2 for a, b in pairs],
            steps=[*self.steps, *other.steps],
        )


class LearningCurve:
    """One network's progress, which stands for that of all the networks of a trial."""

    def __init__(self) -> None:
        self._last: Progress | None = None
        self._owner: object = None

    def reported(self, training: Training[Step], owner: object = None) -> Training[Step]:
        """Other training repeats the last point, which still gives the caller a chance to stop."""
        while True:
            try:
                progress = next(training)
            except StopIteration as end:
                step: Step = end.value
                return step
            if not self._last:
                self._last, self._owner = progress, owner
            elif owner is self._owner and progress.epoch > self._last.epoch:
                self._last = progress
            yield self._last


class CrossValidation:
    """`hardness` is each row's expected share of the errors, by which a few folds stand for all."""

    def __init__(
        self,
        recipe: Recipe,
        challenge: Challenge,
        curve: LearningCurve,
        hardness: Array,
        repeat: int = 0,
    ) -> None:
        folds = fold_indices(challenge, repeat=repeat)
        first = recipe.seed % len(folds)  # One may be harder than the rest, so they take turns.
        self.challenge, self._curve, self._hardness = challenge, curve, hardness
        self.descents = [Descent(recipe, challenge, c) for _, c in folds[first:] + folds[:first]]
        self._scored: dict[tuple[int, int], tuple[Step, Array]] = {}

    def at(
        self, size: int, bar: float = math.inf, most_folds: int | None = None
    ) -> Generator[Progress, None, Validation]:
        """Score fold after fold, until they leave no hope of at most `bar` errors."""
        train, steps, answers, wrong = self.challenge.train, [], [], []
        for number, descent in enumerate(self.descents[:most_folds]):
            if (number, size) not in self._scored:
                step = yield from self._curve.reported(descent.at(size), descent)
                x = train.x.take(descent.check, axis=0)
                self._scored[number, size] = step, step.network.predict(x)
            step, called = self._scored[number, size]
            steps.append(step)
            answers.append(called)
            wrong.append(called != train.y[descent.check])
            checked = np.concatenate([each.check for each in self.descents[: len(steps)]])
            is_last = len(steps) == len(self.descents)
            errors, share = sum(map(np.sum, wrong)), 1 if is_last else self._hardness[checked].sum()
            if errors > self._most_errors(bar, share):
                break
        return Validation(
            size=size,
            errors=math.ceil(errors / share),
            complete=is_last,
            accuracies=[1 - float(each.mean()) for each in wrong],
            recalls=recalls(train.y[checked], np.concatenate(answers), len(self.challenge.classes)),
            steps=steps,
        )

    def _most_errors(self, bar: float, share: float) -> float:
        """How many errors this share of the rows may hold, if all are to hold `bar`."""
        groups = self.challenge.groups
        if math.isinf(bar) or self.challenge.is_ordered:
            return bar  # Stretches of a file differ by far more than chance.
        together = 1 if groups is None else np.mean(np.unique(groups, return_counts=True)[1] ** 2)
        return bar * share + _DOUBT * math.sqrt(together * bar * share * abs(1 - share)) + 1
