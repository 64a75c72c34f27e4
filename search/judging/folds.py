"""Cross-validation: one recipe followed from a fresh start on each fold's training rows."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from objectives.challenge import Challenge, Rows
from objectives.folds import split
from objectives.scoring import count_errors
from search.events import Candidate, Miss
from search.method.following import follow_on
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.shrinking import Step
from search.spaces.standing import Standing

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
class SizeErrors:
    """Validation errors at one size, estimated from the first folds unless `complete`."""

    size: int
    errors: int
    complete: bool


def judge(
    recipe: Recipe, challenge: Challenge, standing: Standing
) -> Generator[Progress | Candidate, None, Miss | None]:
    """Train on all the training rows to each size that passes cross-validation."""
    allowed = challenge.rules.allowed_errors(len(challenge.train))
    whole, scores, judged = Descent(recipe, challenge, challenge.train), [], []
    # Until a trial passes, one that comes closer than any before it is worth finishing.
    bar = max(allowed, standing.closest)
    for event in _score_sizes(recipe, challenge, bar):
        if isinstance(event, Progress):
            yield event
            continue
        scores.append(event)
        if event.complete and event.errors <= allowed:
            step = yield from whole.down_to(event.size)
            if step.network.hidden_neurons == event.size:
                judged.append(_candidate(step, event, challenge))
                yield judged[-1]
        if len(scores) >= PATIENCE and min(s.errors for s in scores[-PATIENCE:]) > allowed:
            break
    if any(candidate.passed for candidate in judged):
        return None
    best = min(scores, key=lambda score: score.errors)
    if best.complete and allowed < best.errors < bar:
        step = yield from whole.down_to(best.size)
        if step.network.hidden_neurons == best.size:
            yield _candidate(step, best, challenge)
    return Miss(_reason(best, allowed, challenge), best.errors)


def _score_sizes(
    recipe: Recipe, challenge: Challenge, bar: float
) -> Iterator[Progress | SizeErrors]:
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
                yield SizeErrors(size, math.ceil(errors * total / rows), rows == total)
                return
        else:
            yield SizeErrors(size, errors, True)
            size -= 1


def _candidate(step: Step, size: SizeErrors, challenge: Challenge) -> Candidate:
    return Candidate.of(
        step.network, step.recipe, step.epochs, challenge, validation_errors=size.errors
    )


def _reason(best: SizeErrors, allowed: int, challenge: Challenge) -> str:
    floor, accuracy = challenge.rules.floor_text, 1 - best.errors / len(challenge.train)
    if not best.complete:
        return f"hopeless: its first folds averaged {accuracy:.1%}, and the floor is {floor}"
    if best.errors <= allowed:
        return f"reached {floor} in cross-validation, but not when trained on all training rows"
    return f"never reached {floor}: at best {best.errors:,} cross-validated errors ({accuracy:.2%})"
