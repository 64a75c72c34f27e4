"""One Optuna trial. Any symmetry picks its space, and any folds pick how it is judged."""

from collections.abc import Iterator

import optuna

from search.events import Event, Miss
from search.judging import folds, test_rows
from search.problem import Problem
from search.spaces import plain, turns
from search.spaces.standing import standing_of


def run_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Event]:
    """Raises TrialPruned, with the reason, unless a network passed."""
    challenge, standing = problem.challenge, standing_of(trial.study)
    # Declared ties may not be what a table needs, so some of its trials do without them.
    if challenge.symmetry and not (challenge.folds and trial.number % 3 == 2):
        recipe, parent = turns.choose(trial, problem, seed, standing)
        plan = plain.Plan(recipe)
    else:
        plan, parent = plain.choose(trial, problem, seed, standing), None
    yield plan.recipe
    miss: Miss | None
    if challenge.folds:
        miss = yield from folds.judge(plan, problem, standing)
    else:
        miss = yield from test_rows.judge(plan.recipe, challenge, standing, parent)
    if miss:
        trial.report(miss.errors, 0)  # Samplers rank pruned trials by this.
    if miss and miss.reason:
        raise optuna.TrialPruned(miss.reason)
