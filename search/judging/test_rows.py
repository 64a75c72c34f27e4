"""Judging each network of a recipe on the test rows."""

from collections.abc import Generator

from objectives.challenge import Challenge
from objectives.scoring import count_errors
from search.events import Candidate, Miss
from search.method.following import follow
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.shrinking import Step
from search.spaces.standing import Standing

HOPELESS_LOSS = 0.5  # Starts that will fail stall near 0.7; the others are far lower by half-way.
WIDEST_START = 4  # In multiples of the study's best size.


def judge(
    recipe: Recipe, challenge: Challenge, standing: Standing
) -> Generator[Progress | Candidate, None, Miss | None]:
    size, best, judged = sum(recipe.layers), standing.smallest, []
    if best is not None and size > WIDEST_START * best:
        return Miss(f"too large: {size} neurons are unlikely to shrink below {best}")
    for event in follow(recipe, challenge):
        if isinstance(event, Step):
            judged.append(score(event, challenge))
            yield judged[-1]
            continue
        yield event
        if event.loss > HOPELESS_LOSS and 0.5 <= event.epoch / recipe.start_epochs < 1:
            return Miss(f"hopeless: the loss was still {event.loss:.2f} at epoch {event.epoch}")
    if judged[-1].diverged:
        return Miss("diverged: the weights are no longer finite")
    if any(candidate.passed for candidate in judged):
        return None
    train, test = min(((c.train_errors, c.test_errors or 0) for c in judged), key=sum)
    counts = f"at best {train:,} training and {test:,} test errors"
    return Miss(f"never reached {challenge.rules.floor_text}: {counts}", train + test)


def score(step: Step, challenge: Challenge) -> Candidate:
    errors = count_errors(step.network, challenge.test)
    return Candidate.of(step.network, step.recipe, step.epochs, challenge, test_errors=errors)
