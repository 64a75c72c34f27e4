"""One Optuna trial. Any symmetry picks its space, and any folds pick how it is judged."""

from collections.abc import Iterator

import optuna

from search.events import Event
from search.judging import folds, test_rows
from search.problem import Problem
from search.spaces import plain, turns
from search.spaces.standing import standing_of


def run_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Event]:
    """Raises TrialPruned, with the reason, unless a network passed."""
    challenge, standing = problem.challenge, standing_of(trial.study)
    if challenge.symmetry:
        recipe, parent = turns.choose(trial, problem, seed, standing)
    else:
        recipe, parent = plain.choose_recipe(trial, problem, seed, standing), None
    yield recipe
    if challenge.folds:
        miss = yield from folds.judge(recipe, challenge, standing)
    else:
        miss = yield from test_rows.judge(recipe, challenge, standing, parent)
    if miss:
        trial.report(miss.errors, 0)  # Samplers rank pruned trials by this.
        raise optuna.TrialPruned(miss.reason)
