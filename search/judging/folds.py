"""Judging a recipe by cross-validation, and keeping each network that betters the study's curve."""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import TypeVar

from objectives.costs import cost_of
from objectives.folds import STORED_REPEATS
from objectives.scorecard import rows_short
from objectives.scoring import count_errors
from search.events import Candidate, Event, FoldScores, Miss
from search.judging.cross_validation import CrossValidation, Validation, polished
from search.method.following import follow
from search.method.recipe import Recipe
from search.method.retraining import retraining_recipe
from search.method.shrinking import Step, Training
from search.problem import Problem
from search.spaces.plain import Plan
from search.spaces.standing import Standing

Result = TypeVar("Result")
Judging = Generator[Event, None, Result]


def judge(plan: Plan, problem: Problem, standing: Standing) -> Judging[Miss | None]:
    contest = _Contest(problem, standing)
    yield from contest.by_rungs(plan) if plan.recipe.rungs else contest.by_wiring(plan.recipe)
    return contest.miss()


class _Contest:
    """One trial against the study's leader and its curve."""

    def __init__(self, problem: Problem, standing: Standing) -> None:
        self.challenge, self.curve = problem.challenge, problem.archive.curve()
        self.allowed = self.challenge.rules.allowed_in_folds(len(self.challenge.train))
        self.leader = math.inf if standing.smallest is None else standing.smallest
        self.tried: list[Validation] = []
        self.passed = False

    def by_rungs(self, plan: Plan) -> Judging[None]:
        """Find the lowest rung that passes. A survey then fills in the rest of the curve."""
        self._begin(plan.recipe)
        sizes = [size for size in plan.recipe.rungs if plan.aim is None or size <= plan.aim]
        doubt = math.sqrt(self.allowed * len(self.folds.descents))  # Of one fold, scaled up.
        skipped: list[int] = []
        misses = 0
        for size in sizes:  # The first fold scouts ahead, and the others follow where it fails.
            scout = yield from self.folds.at(size, most_folds=1)
            if scout.errors <= self.allowed + doubt / 2 and size != sizes[-1]:
                skipped.append(size)
            elif (yield from self._consider(size)):
                skipped = []
            elif (misses := misses + 1) > 1 or scout.errors > self.allowed + 2 * doubt:
                break  # Errors do not rise evenly as a network shrinks, so one near miss is let by.
        for size in reversed(skipped):
            if (yield from self._consider(size)):
                break
        for size in sizes if plan.surveys else ():
            if all(each.size != size for each in self.tried):
                yield from self._consider(size)

    def by_wiring(self, recipe: Recipe) -> Judging[None]:
        """Shrink on all the training rows, and then train the wiring afresh on each fold."""
        found: dict[int, Step] = {}
        for event in follow(recipe, self.challenge):
            if isinstance(event, Step):
                found[cost_of(event.network, self.challenge)] = event
            else:
                yield event
        for size, step in sorted(found.items())[:2]:
            if not self.passed and step.network.finite and (step.fits or not self.curve):
                self._begin(retraining_recipe(step.recipe, step.network, self.challenge.symmetry))
                yield from self._consider(size, step)

    def _begin(self, recipe: Recipe) -> None:
        self.recipe, self.folds = recipe, CrossValidation(recipe, self.challenge)
        repeat = 1 + recipe.seed % (STORED_REPEATS - 1)
        self.fresh = CrossValidation(
            replace(recipe, seed=recipe.seed + 100), self.challenge, repeat
        )

    def _consider(self, size: int, whole: Step | None = None) -> Judging[bool]:
        """Keep a network of this size if it is worth it. Returns whether the size passes."""
        rivals = [errors for cost, errors in self.curve.items() if cost <= size]
        bar = max(min(rivals, default=math.inf) - 1, self.allowed if size < self.leader else -1)
        result = yield from self.folds.at(size, max(bar, 0))
        if self._passes(result) and result.errors <= bar and size <= self.leader:
            result = yield from self._confirmed(result, bar)
        self.tried.append(result)
        yield FoldScores(size, result.accuracies)
        if not result.complete or result.errors > bar:
            return self._passes(result)
        whole = whole or (yield from self.folds.reported(self._on_all_rows(result)))
        scores = {"validation_errors": result.errors, "recalls": result.recalls}
        candidate = Candidate.of(
            whole.network, whole.recipe, whole.epochs, self.challenge, **scores
        )
        yield candidate
        self.curve[size] = min(result.errors, self.curve.get(size, result.errors))
        if candidate.passed:
            self.passed, self.leader = True, min(self.leader, size)
        return candidate.passed

    def _confirmed(self, first: Validation, bar: float) -> Judging[Validation]:
        """The best of many is partly luck: train again on fresh folds, and keep the worse."""
        self.fresh.progress = self.folds.progress
        second = yield from self.fresh.at(first.size, bar)
        worse = max(first, second, key=lambda each: (not self._passes(each), each.errors))
        return replace(worse, steps=first.steps + second.steps)

    def _on_all_rows(self, result: Validation) -> Training[Step]:
        """Train the best of the folds' networks further, now on every training row."""
        recipe, rows = self.recipe, self.challenge.trainable
        best = min(result.steps, key=lambda step: count_errors(step.network, rows))
        epochs = max(recipe.polish_epochs // 2, 2 * recipe.retrain_epochs)
        gently = replace(recipe, swaps=0, polish_epochs=epochs, rate=recipe.rate / 3)
        step = yield from polished(best, result.size, gently, self.challenge)
        rungs = tuple(size for size in recipe.rungs if size >= result.size)
        return replace(step, recipe=replace(recipe, rungs=rungs, moves=step.recipe.moves))

    def _passes(self, result: Validation) -> bool:
        return result.complete and self._errors_away(result) == 0

    def _errors_away(self, result: Validation) -> int:
        return max(0, result.errors - self.allowed) + rows_short(self.challenge, result.recalls)

    def miss(self) -> Miss | None:
        if self.passed:
            return None
        rules, rows = self.challenge.rules, len(self.challenge.train)
        if not self.tried:
            return Miss(f"never reached {rules.floor_text} on the training rows")
        contenders = [each for each in self.tried if each.size < self.leader]
        best = min(contenders or self.tried, key=self._errors_away)
        away = self._errors_away(best) if contenders else math.inf
        accuracy = f"{1 - best.errors / rows:.2%}"
        if not contenders:
            return Miss("no better than the networks already found", away)
        if not best.complete:
            cause = f"hopeless: its first folds averaged {accuracy}, and the floor is"
            return Miss(f"{cause} {rules.floor_text}", away)
        if best.errors > self.allowed:
            return Miss(
                f"never reached {rules.floor_text}: at best {accuracy} cross-validated", away
            )
        if away:
            return Miss(f"a class fell under the recall of {rules.recall_text}", away)
        return Miss(
            f"reached {rules.floor_text} in cross-validation, but not on the training rows", 1
        )
