"""Judging a recipe by cross-validation, and keeping each network that betters the study's curve."""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from objectives.arrays import Array
from objectives.costs import cost_of
from objectives.folds import STORED_REPEATS
from objectives.scorecard import rows_short
from objectives.scoring import count_errors
from search.events import Candidate, Event, FoldScores, Miss
from search.judging.cross_validation import CrossValidation, LearningCurve, Validation, polished
from search.method.following import follow
from search.method.recipe import Recipe
from search.method.retraining import retraining_recipe
from search.method.shrinking import Step, Training
from search.problem import Problem
from search.spaces.plain import Plan
from search.spaces.standing import Standing

Result = TypeVar("Result")
Judging = Generator[Event, None, Result]


def judge(plan: Plan, problem: Problem, standing: Standing) -> Judging[Miss]:
    contest = _Contest(plan, problem, standing)
    yield from contest.by_rungs() if plan.recipe.rungs else contest.by_wiring()
    return contest.miss()


def _hardness(problem: Problem) -> Array:
    """Each row's expected share of a network's errors. Most fall where the leader's do."""
    train, leaders = problem.challenge.train, problem.archive.passing(1)
    wrong = leaders[0].network.predict(train.x) != train.y if leaders else np.zeros(len(train))
    expected = wrong + (0.3 * wrong.sum() + 10) / len(train)
    return np.asarray(expected / expected.sum())


def _doubling(sizes: list[int]) -> list[int]:
    """The first, second, fourth and so on, and the last: a scout's fold may be far too easy."""
    return [size for n, size in enumerate(sizes, 1) if n.bit_count() == 1 or n == len(sizes)]


class _Contest:
    """One trial against the study's leader and its curve."""

    def __init__(self, plan: Plan, problem: Problem, standing: Standing) -> None:
        self.challenge, self.curve = problem.challenge, problem.archive.curve()
        self.allowed = self.challenge.rules.allowed_in_folds(len(self.challenge.train))
        self.leader = math.inf if standing.smallest is None else standing.smallest
        self.tried: list[Validation] = []
        self.passed, self.learning = False, LearningCurve()
        self.plan, self.hardness = plan, _hardness(problem)
        self._validations: dict[tuple[Recipe, int], CrossValidation] = {}

    def by_rungs(self) -> Judging[None]:
        """Find the lowest rung that passes or, in a survey, judge every one for the curve."""
        plan = self.plan
        sizes = [size for size in plan.recipe.rungs if plan.aim is None or size <= plan.aim]
        if plan.surveys:
            for size in reversed(sizes):  # Each has then only the smaller ones to beat.
                yield from self._consider_rung(size)
        # The next weight down is no likelier to pass than many fewer, as most are near zero.
        elif plan.aim is None or self.challenge.rules.cost == "weights":
            yield from self._lowest_pass(sizes)
        else:
            yield from self._from_aim(sizes)

    def _from_aim(self, sizes: list[int]) -> Judging[None]:
        passes = yield from self._consider_rung(sizes[0])
        result = self.tried[-1]
        if passes and sizes[1:] and (self._is_clear(result) or not self.plan.direct):
            yield from self._lowest_pass(sizes[1:])
        elif self.plan.direct and result.complete and (small := self._long_shot(sizes)):
            yield from self._consider_rung(small)

    def _long_shot(self, sizes: list[int]) -> int | None:
        """Where the curve is flat, a far smaller network is about as likely to pass as the next."""
        far = self.allowed + 2 * math.sqrt(self.allowed)
        hopeless = [size for size, errors in self.curve.items() if errors > far and size]
        least = max(hopeless, default=sizes[0] // 3)
        return min((size for size in sizes if least < size <= 2 * sizes[0] / 3), default=None)

    def _lowest_pass(self, sizes: list[int]) -> Judging[None]:
        """One fold brackets the answer. All then go from there: down if it passes, or else up."""
        doubt = math.sqrt(self.allowed * (self.challenge.folds or 1))  # Of one fold, scaled up.
        doubt /= 1 if self.plan.direct else 2  # A size that is shrunk to costs more to judge.
        hopeful, hopeless = 0, len(sizes)
        while hopeless - hopeful > 1:
            size = sizes[middle := (hopeful + hopeless) // 2]
            scout = yield from self._folds(self.plan.recipe_for(size)).at(size, most_folds=1)
            if scout.errors <= self.allowed + doubt:
                hopeful = middle
            else:
                hopeless = middle
        passes = yield from self._consider_rung(sizes[hopeful])
        above = sizes[:hopeful][::-1]
        # Errors do not rise evenly as one network shrinks, so then every rung is worth a try.
        above = _doubling(above) if self.plan.direct else above
        for size in sizes[hopeful + 1 :] if passes else above:
            for_curve = size == sizes[0] and not self.curve
            if (yield from self._consider_rung(size, for_curve)) != passes:
                break

    def by_wiring(self) -> Judging[None]:
        """Shrink on all the training rows, and then train the wiring afresh on each fold."""
        found: dict[int, Step] = {}
        for event in follow(self.plan.recipe, self.challenge):
            if isinstance(event, Step):
                found[cost_of(event.network, self.challenge)] = event
            else:
                yield event
        for size, step in sorted(found.items())[:2]:
            if not self.passed and step.network.finite and (step.fits or not self.curve):
                afresh = retraining_recipe(step.recipe, step.network, self.challenge.symmetry)
                yield from self._consider(afresh, size, whole=step)

    def _folds(self, recipe: Recipe, repeat: int = 0) -> CrossValidation:
        if (recipe, repeat) not in self._validations:
            folds = CrossValidation(recipe, self.challenge, self.learning, self.hardness, repeat)
            self._validations[recipe, repeat] = folds
        return self._validations[recipe, repeat]

    def _consider_rung(self, size: int, for_curve: bool = True) -> Judging[bool]:
        return self._consider(self.plan.recipe_for(size), size, for_curve)

    def _consider(
        self, recipe: Recipe, size: int, for_curve: bool = True, whole: Step | None = None
    ) -> Judging[bool]:
        """Keep a network of this size if it is worth it. Returns whether the size passes.

        One that cannot lead is worth it only `for_curve`.
        """
        rivals = [errors for cost, errors in self.curve.items() if cost <= size]
        to_improve = min(rivals, default=math.inf) - 1 if for_curve else -1
        bar = max(to_improve, self.allowed if size < self.leader else -1)
        result = yield from self._folds(recipe).at(size, max(bar, 0))
        may_lead = self._passes(result) and result.errors <= bar and size <= self.leader
        if may_lead and self._could_be_luck(result):
            result = yield from self._confirmed(recipe, result, bar)
        self.tried.append(result)
        yield FoldScores(size, result.accuracies)
        if not result.complete or result.errors > bar:
            return self._passes(result)
        whole = whole or (yield from self.learning.reported(self._on_all_rows(recipe, result)))
        scores = {"validation_errors": result.errors, "recalls": result.recalls}
        candidate = Candidate.of(
            whole.network, whole.recipe, whole.epochs, self.challenge, **scores
        )
        yield candidate
        self.curve[size] = min(result.errors, self.curve.get(size, result.errors))
        if candidate.passed:
            self.passed, self.leader = True, min(self.leader, size)
        return candidate.passed

    def _could_be_luck(self, result: Validation) -> bool:
        """Not if it was chosen from no others, or clears the floor by a standard deviation."""
        return not (self.plan.is_first or (self._is_clear(result) and result.size < self.leader))

    def _is_clear(self, result: Validation) -> bool:
        return result.errors <= self.allowed - math.sqrt(self.allowed)

    def _confirmed(self, recipe: Recipe, first: Validation, bar: float) -> Judging[Validation]:
        """The best of many is partly luck: train again on fresh folds, and score both together."""
        repeat = 1 + recipe.seed % (STORED_REPEATS - 1)
        fresh = self._folds(replace(recipe, seed=recipe.seed + 100), repeat)
        second = yield from fresh.at(first.size, 2 * bar - first.errors)
        return first.pooled_with(second)

    def _on_all_rows(self, recipe: Recipe, result: Validation) -> Training[Step]:
        """Train the best of the folds' networks further, now on every training row."""
        rows = self.challenge.trainable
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

    def miss(self) -> Miss:
        rules, rows = self.challenge.rules, len(self.challenge.train)
        if not self.tried:
            return Miss(f"never reached {rules.floor_text} on the training rows")
        contenders = [each for each in self.tried if each.size < self.leader]
        best = min(contenders or self.tried, key=self._errors_away)
        away = self._errors_away(best) if contenders else math.inf
        accuracy = f"{1 - best.errors / rows:.2%}"
        if self.passed:
            return Miss(None, away)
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
