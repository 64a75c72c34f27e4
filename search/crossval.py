"""Cross-validation: one recipe followed from a fresh start on each fold's training rows."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import optuna
from optuna.trial import TrialState

from objectives.challenge import Challenge, Rows
from objectives.folds import split
from objectives.rules import none_broken
from objectives.scoring import count_errors
from search.events import Candidate, Problem, Progress
from search.fixing import fixing
from search.recipe import Recipe
from search.shrinking import Step
from search.table_space import fixed_params, suggest_table_recipe
from search.trial import follow_on

PATIENCE = 3  # Sizes in a row that may miss the floor: errors do not rise evenly as neurons go.


class Descent:
    """A recipe's way down on some of the training rows, followed only as far as it is asked to."""

    def __init__(self, recipe: Recipe, challenge: Challenge, rows: Rows, *unseen: Rows) -> None:
        self.events = follow_on(recipe, challenge, rows, list(unseen))
        self.step: Step | None = None

    def down_to(self, size: float) -> Generator[Progress, None, Step]:
        """Return the first network of at most `size` hidden neurons, or else the last of all."""
        while self.step is None or self.step.network.hidden_neurons > size:
            if (event := next(self.events, None)) is None:
                break
            if isinstance(event, Step):
                self.step = event
            else:
                yield event
        assert self.step, "Shrinking yields at least one network."
        return self.step


@dataclass(frozen=True)
class Score:
    """Validation errors at one size, estimated from the first folds unless `complete`."""

    size: int
    errors: int
    complete: bool


def run_table_trial(
    trial: optuna.Trial, problem: Problem, seed: int
) -> Iterator[Progress | Candidate]:
    """Train on all the training rows to each size that passes cross-validation."""
    challenge = problem.challenge
    allowed = challenge.rules.allowed_errors(len(challenge.train))
    recipe, closest = _choose_recipe(trial, problem, seed)
    whole, scores, judged = Descent(recipe, challenge, challenge.train), [], []
    # Until a trial passes, one that comes closer than any before it is worth finishing.
    bar = max(allowed, closest)
    for event in _score_sizes(recipe, challenge, bar):
        if isinstance(event, Progress):
            yield event
            continue
        scores.append(event)
        if event.complete and event.errors <= allowed:
            step = yield from whole.down_to(event.size)
            if step.network.hidden_neurons == event.size:
                judged.append(_judge(step, event, challenge))
                yield judged[-1]
        if len(scores) >= PATIENCE and min(s.errors for s in scores[-PATIENCE:]) > allowed:
            break
    if any(candidate.passed for candidate in judged):
        return
    best = min(scores, key=lambda score: score.errors)
    if best.complete and allowed < best.errors < bar:
        step = yield from whole.down_to(best.size)
        if step.network.hidden_neurons == best.size:
            yield _judge(step, best, challenge)
    trial.report(best.errors, 0)
    raise optuna.TrialPruned(_reason(best, allowed, challenge))


def _score_sizes(recipe: Recipe, challenge: Challenge, bar: float) -> Iterator[Progress | Score]:
    """Shrink the folds side by side, until one is stuck or their errors leave no hope of `bar`."""
    folds = [
        (Descent(recipe, challenge, fit), check)
        for fit, check in split(challenge.train, challenge.folds or 0)
    ]
    size, total = sum(recipe.layers), len(challenge.train)
    while size >= 0:
        errors = rows = 0
        for descent, check in folds:
            network = (yield from descent.down_to(size)).network
            if network.hidden_neurons > size:
                return
            if network.hidden_neurons < size:  # It skipped this size: meet it at its own.
                size = network.hidden_neurons
                break
            errors, rows = errors + count_errors(network, check), rows + len(check)
            expected = bar * rows / total
            if errors > expected + 2 * math.sqrt(expected) + 1:
                yield Score(size, math.ceil(errors * total / rows), rows == total)
                return
        else:
            yield Score(size, errors, True)
            size -= 1


def _judge(step: Step, score: Score, challenge: Challenge) -> Candidate:
    network, errors = step.network, count_errors(step.network, challenge.train)
    checks = challenge.checklist(network.layers, step.epochs, errors, None, score.errors)
    figures = errors, None, score.errors, not network.finite
    return Candidate(network, step.recipe, step.epochs, none_broken(checks), *figures)


def _choose_recipe(trial: optuna.Trial, problem: Problem, seed: int) -> tuple[Recipe, float]:
    """The recipe, and until a trial passes the fewest errors so far (after that, 0)."""
    study = trial.study
    passed = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    missed = study.get_trials(deepcopy=False, states=[TrialState.PRUNED])
    results = [(each.values[0], each) for each in passed] or [
        (errors, each) for each in missed for errors in each.intermediate_values.values()
    ]
    value, best = min(results, key=lambda result: result[0], default=(math.inf, None))
    with fixing(trial, fixed_params(problem, trial.number, best.params if best else {})):
        recipe = suggest_table_recipe(trial, problem, seed, int(value) if passed else None)
    return recipe, 0 if passed else value


def _reason(best: Score, allowed: int, challenge: Challenge) -> str:
    floor, accuracy = challenge.rules.floor_text, 1 - best.errors / len(challenge.train)
    if not best.complete:
        return f"hopeless: its first folds averaged {accuracy:.1%}, and the floor is {floor}"
    if best.errors <= allowed:
        return f"reached {floor} in cross-validation, but not when trained on all training rows"
    return f"never reached {floor}: at best {best.errors:,} cross-validated errors ({accuracy:.2%})"
