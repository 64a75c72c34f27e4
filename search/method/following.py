"""Following a recipe on a challenge's rows, within its rules."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge
from objectives.network import Network
from objectives.quantising import quantised
from search.method.augmenting import Augmenter
from search.method.ladder import descend
from search.method.progress import Progress
from search.method.recall import with_recall
from search.method.recipe import Recipe
from search.method.shrinking import Shrinker, Step
from search.method.training import Trainer

_RANGE_CELLS = 1 << 22  # Enough to find the range of each signal.


def make_trainer(recipe: Recipe, challenge: Challenge, unseen: Array | None = None) -> Trainer:
    """A trainer that never draws a test row, nor any of the training rows numbered in `unseen`."""
    train, allowed, augment = challenge.train, challenge.may_train.copy(), None
    unseen = np.arange(0) if unseen is None else unseen
    allowed[unseen] = False
    if recipe.track == "augmented" and challenge.symmetry:
        augment = Augmenter(challenge.symmetry, challenge.test.x, train.x[unseen])
        allowed &= augment.allows(train.x)
    classes, rows = len(challenge.classes), np.flatnonzero(allowed)
    return Trainer(recipe, train.x, train.y, classes, challenge.symmetry, augment, rows)


def follow(
    recipe: Recipe, challenge: Challenge, parent: Step | None = None, unseen: Array | None = None
) -> Iterator[Progress | Step]:
    """Train and shrink within the rules, from a random start or else from `parent`."""
    rules, trainer = challenge.rules, make_trainer(recipe, challenge, unseen)
    if recipe.rungs:
        events = descend(trainer, challenge, parent)
    else:
        allowed = rules.allowed_errors(len(trainer.y))
        events = Shrinker(trainer, allowed, rules.max_epochs, rules.max_width).run(parent)
    for event in events:
        if isinstance(event, Step) and event.network.finite:
            event = replace(event, network=_as_shipped(event.network, trainer, challenge))
        yield event


def _as_shipped(network: Network, trainer: Trainer, challenge: Challenge) -> Network:
    network = with_recall(network, trainer, challenge.rules)
    if challenge.rules.integer:
        return quantised(network, trainer.take(trainer.spread_evenly(_RANGE_CELLS)), challenge)
    return network
