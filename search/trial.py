"""One Optuna trial: choose a recipe, follow it, and judge each network on the way."""

import math
from collections.abc import Iterator
from typing import NoReturn

import optuna

from objectives.challenge import Challenge, Rows
from objectives.rules import none_broken
from objectives.scoring import count_errors
from search.augmenting import Augmenter
from search.events import Candidate, Problem, Progress
from search.fixing import fixing
from search.recipe import Recipe
from search.shrinking import Step, shrink
from search.space import suggest_recipe
from search.starts import known_start
from search.training import Trainer

HOPELESS_LOSS = 0.5  # Starts that will fail stall near 0.7; the others are far lower by half-way.
WIDEST_START = 4  # In multiples of the study's best size.


def make_trainer(recipe: Recipe, challenge: Challenge, rows: Rows, unseen: list[Rows]) -> Trainer:
    """A trainer on `rows`. On the augmented track, it never draws a row of `unseen`."""
    augment = None
    if recipe.track == "augmented" and challenge.symmetry:
        augment = Augmenter(challenge.symmetry, *(each.x for each in unseen))
        allowed = augment.allows(rows.x)
        rows = Rows(rows.x[allowed], rows.y[allowed])
    return Trainer(recipe, rows.x, rows.y, len(challenge.classes), challenge.symmetry, augment)


def follow_on(
    recipe: Recipe, challenge: Challenge, rows: Rows, unseen: list[Rows]
) -> Iterator[Progress | Step]:
    """Train and shrink on `rows`, within the challenge's rules."""
    rules, trainer = challenge.rules, make_trainer(recipe, challenge, rows, unseen)
    return shrink(trainer, rules.allowed_errors(len(rows)), rules.max_epochs, rules.max_width)


def follow(recipe: Recipe, challenge: Challenge) -> Iterator[Progress | Step]:
    """Train and shrink on all the challenge's training rows."""
    return follow_on(recipe, challenge, challenge.train, [challenge.test])


def judge(step: Step, challenge: Challenge) -> Candidate:
    network = step.network
    train, test = (count_errors(network, rows) for rows in (challenge.train, challenge.test))
    passed = none_broken(challenge.checklist(network.layers, step.epochs, train, test))
    return Candidate(
        network, step.recipe, step.epochs, passed, train, test, None, not network.finite
    )


def run_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Progress | Candidate]:
    """Raises TrialPruned, with the reason, unless a network passed."""
    if problem.challenge.folds:
        from search.crossval import run_table_trial

        yield from run_table_trial(trial, problem, seed)
        return
    with fixing(trial, known_start(problem, trial.number)):
        recipe = suggest_recipe(trial, problem, seed)
    challenge, size, judged = problem.challenge, sum(recipe.layers), []
    if size > WIDEST_START * (best := _best_size(trial.study)):
        _prune(trial, f"too large: {size} neurons are unlikely to shrink below {best:.0f}")
    for event in follow(recipe, challenge):
        if isinstance(event, Step):
            judged.append(judge(event, challenge))
            yield judged[-1]
            continue
        yield event
        if event.loss > HOPELESS_LOSS and 0.5 <= event.epoch / recipe.start_epochs < 1:
            _prune(trial, f"hopeless: the loss was still {event.loss:.2f} at epoch {event.epoch}")
    if judged[-1].diverged:
        _prune(trial, "diverged: the weights are no longer finite")
    if not any(candidate.passed for candidate in judged):
        train, test = min(((c.train_errors, c.test_errors or 0) for c in judged), key=sum)
        counts = f"at best {train:,} training and {test:,} test errors"
        _prune(trial, f"never reached {challenge.rules.floor_text}: {counts}", train + test)


def _best_size(study: optuna.Study) -> float:
    try:
        return int(study.best_value)
    except ValueError:  # No trial has passed yet.
        return math.inf


def _prune(trial: optuna.Trial, reason: str, errors: float = math.inf) -> NoReturn:
    trial.report(errors, 0)  # Samplers rank pruned trials by this.
    raise optuna.TrialPruned(reason)
