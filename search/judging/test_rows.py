"""Judging each network of a recipe on the test rows."""

from collections.abc import Generator

from objectives.challenge import Challenge
from objectives.scoring import count_errors
from search.events import Candidate, Miss
from search.method.following import follow
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.shrinking import Step
from search.method.wiring import SPARE
from search.spaces.effort import allowance, epoch_effort
from search.spaces.standing import Standing

HOPELESS_LOSS = 0.5  # Starts that will fail stall near 0.7; the others are far lower by half-way.


def judge(
    recipe: Recipe, challenge: Challenge, standing: Standing, parent: Step | None = None
) -> Generator[Progress | Candidate, None, Miss | None]:
    """Follow the recipe until it ends or stalls. Returns a Miss unless a network passed."""
    judged, stop = [], None
    epoch, effort = parent.epochs if parent else 0, 0
    for event in follow(recipe, challenge, parent):
        if isinstance(event, Step):
            judged.append(score(event, challenge))
            yield judged[-1]
            continue
        yield event
        effort += (event.epoch - epoch) * epoch_effort(event.layers, challenge)
        epoch = event.epoch
        if stop := _too_large(event, effort, standing) or _hopeless(event, recipe, parent):
            break
    if any(candidate.passed for candidate in judged):
        return None
    if not judged:
        return Miss(stop or "stalled: no smaller network fitted the training rows")
    if judged[-1].diverged:
        return Miss("diverged: the weights are no longer finite")
    train, test = min(((c.train_errors, c.test_errors or 0) for c in judged), key=sum)
    counts = f"at best {train:,} training and {test:,} test errors"
    return Miss(f"never reached {challenge.rules.floor_text}: {counts}", train + test)


def score(step: Step, challenge: Challenge) -> Candidate:
    errors = count_errors(step.network, challenge.test)
    return Candidate.of(step.network, step.recipe, step.epochs, challenge, test_errors=errors)


def _too_large(progress: Progress, effort: float, standing: Standing) -> str | None:
    size, best = sum(progress.layers), standing.smallest
    if best is None or size <= best + SPARE or effort <= 1.25 * allowance(standing):
        return None
    return f"too large: it still had {size} neurons at epoch {progress.epoch}, against {best}"


def _hopeless(progress: Progress, recipe: Recipe, parent: Step | None) -> str | None:
    is_due = not (parent or recipe.grows) and 0.5 <= progress.epoch / recipe.start_epochs < 1
    if not is_due or progress.loss <= HOPELESS_LOSS:
        return None
    return f"hopeless: the loss was still {progress.loss:.2f} at epoch {progress.epoch}"
