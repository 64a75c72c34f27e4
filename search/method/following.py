"""Following a recipe on a challenge's rows, within its rules."""

from collections.abc import Iterator

from objectives.challenge import Challenge, Rows
from search.method.augmenting import Augmenter
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.shrinking import Shrinker, Step
from search.method.training import Trainer


def make_trainer(recipe: Recipe, challenge: Challenge, rows: Rows, unseen: list[Rows]) -> Trainer:
    """A trainer on `rows`. On the augmented track, it never draws a row of `unseen`."""
    augment = None
    if recipe.track == "augmented" and challenge.symmetry:
        augment = Augmenter(challenge.symmetry, *(each.x for each in unseen))
        allowed = augment.allows(rows.x)
        rows = Rows(rows.x[allowed], rows.y[allowed])
    return Trainer(recipe, rows.x, rows.y, len(challenge.classes), challenge.symmetry, augment)


def follow_on(
    recipe: Recipe, challenge: Challenge, rows: Rows, unseen: list[Rows], parent: Step | None = None
) -> Iterator[Progress | Step]:
    """Train and shrink on `rows`, within the rules, from a random start or else from `parent`."""
    rules, trainer = challenge.rules, make_trainer(recipe, challenge, rows, unseen)
    allowed = rules.allowed_errors(len(rows))
    return Shrinker(trainer, allowed, rules.max_epochs, rules.max_width).run(parent)


def follow(
    recipe: Recipe, challenge: Challenge, parent: Step | None = None
) -> Iterator[Progress | Step]:
    """Train and shrink on every row that may be trained on."""
    return follow_on(recipe, challenge, challenge.trainable, [challenge.test], parent)
