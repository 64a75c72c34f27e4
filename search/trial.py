"""One Optuna trial: choose a recipe, follow it, and judge each network on the way."""

import warnings
from collections.abc import Iterator

import optuna
from optuna.samplers import PartialFixedSampler

from objectives.challenge import Challenge, Rows
from objectives.rules import none_broken
from objectives.scoring import count_errors
from search.augmenting import Augmenter
from search.events import Candidate, Problem, Progress
from search.recipe import Recipe
from search.shrinking import Step, shrink
from search.space import suggest_recipe
from search.starts import known_start
from search.training import Trainer

HOPELESS_LOSS = 0.5  # Starts that will fail stall near 0.7; the others are far lower by half-way.


def make_trainer(recipe: Recipe, challenge: Challenge, rows: Rows, unseen: list[Rows]) -> Trainer:
    """A trainer on `rows`. On the augmented track, it never draws a row of `unseen`."""
    augment = None
    if recipe.track == "augmented" and challenge.symmetry:
        augment = Augmenter(challenge.symmetry, *(each.x for each in unseen))
    return Trainer(recipe, rows.x, rows.y, len(challenge.classes), challenge.symmetry, augment)


def follow(recipe: Recipe, challenge: Challenge) -> Iterator[Progress | Step]:
    """Train and shrink on the challenge's training rows, within its rules."""
    rules, trainer = (
        challenge.rules,
        make_trainer(recipe, challenge, challenge.train, [challenge.test]),
    )
    allowed = rules.allowed_errors(len(challenge.train))
    return shrink(trainer, allowed, rules.max_epochs, rules.max_width)


def judge(step: Step, challenge: Challenge) -> Candidate:
    network = step.network
    train, test = (count_errors(network, rows) for rows in (challenge.train, challenge.test))
    passed = none_broken(challenge.checklist(network.layers, step.epochs, train, test))
    return Candidate(
        network, step.recipe, step.epochs, passed, train, test, None, not network.finite
    )


def choose_recipe(trial: optuna.Trial, problem: Problem, seed: int) -> Recipe:
    study, sampler = trial.study, trial.study.sampler
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        study.sampler = PartialFixedSampler(known_start(problem, trial.number), sampler)
    try:
        return suggest_recipe(trial, problem, seed)
    finally:
        study.sampler = sampler


def run_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Progress | Candidate]:
    """Raises TrialPruned, with the reason, unless a network passed."""
    if problem.challenge.folds:
        from search.crossval import run_table_trial

        yield from run_table_trial(trial, problem, seed)
        return
    recipe, judged = choose_recipe(trial, problem, seed), []
    for event in follow(recipe, problem.challenge):
        if isinstance(event, Step):
            judged.append(judge(event, problem.challenge))
            yield judged[-1]
            continue
        yield event
        if (
            recipe.start_epochs / 2 <= event.epoch < recipe.start_epochs
            and event.loss > HOPELESS_LOSS
        ):
            trial.report(len(problem.challenge.test), 0)
            raise optuna.TrialPruned(
                f"hopeless: the loss was still {event.loss:.2f} at epoch {event.epoch}"
            )
    if not any(candidate.passed for candidate in judged):
        closest = min(judged, key=lambda each: each.train_errors + (each.test_errors or 0))
        trial.report(closest.train_errors + (closest.test_errors or 0), 0)
        raise optuna.TrialPruned(
            "diverged: the weights are no longer finite"
            if closest.diverged
            else f"never reached {problem.challenge.rules.floor_text}: at best "
            f"{closest.train_errors:,} training and {closest.test_errors:,} test errors"
        )
