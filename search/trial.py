"""One Optuna trial. Any symmetry picks its space, and any folds pick how it is judged."""

from collections.abc import Iterator

import optuna

from search.events import Event
from search.judging import folds, test_rows
from search.problem import Problem
from search.spaces import plain, tied
from search.spaces.standing import standing_of


def run_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Event]:
    """Raises TrialPruned, with the reason, unless a network passed."""
    challenge, standing = problem.challenge, standing_of(trial.study)
    space = tied if challenge.symmetry else plain
    judging = folds if challenge.folds else test_rows
    recipe = space.choose_recipe(trial, problem, seed, standing)
    miss = yield from judging.judge(recipe, challenge, standing)
    if miss:
        trial.report(miss.errors, 0)  # Samplers rank pruned trials by this.
        raise optuna.TrialPruned(miss.reason)
