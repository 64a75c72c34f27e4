"""Training a found wiring again from random weights, without relying on equal rounding."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from objectives.challenge import Challenge
from objectives.costs import cost_of
from objectives.network import Network
from objectives.symmetry import Symmetry
from search.method.following import follow
from search.method.recipe import Recipe
from search.method.shrinking import Step
from search.method.wiring import wired_like


def retraining_recipe(recipe: Recipe, network: Network, symmetry: Symmetry | None) -> Recipe:
    """What to follow to get a network like this one, which `recipe` found.

    A tied network starts from its own wiring. Any other is too tight to train from random
    weights, so it starts as wide as its search did.
    """
    return replace(wired_like(network, recipe, symmetry) or recipe, moves=())


def retrain(
    recipe: Recipe, challenge: Challenge, size: int, passes: Callable[[Step], bool]
) -> Step | None:
    """Try seed after seed for a network of at most `size` that `passes`, while epochs last.

    Size is in the rules' cost. `passes` only judges, and sees each network that fits and is
    smaller than the best so far. Returns the smallest that passed, with every attempt's epochs.
    """
    best, smallest, spent, needed = None, math.inf, 0, recipe.start_epochs
    for seed in count(recipe.seed):
        left = challenge.rules.max_epochs - spent
        if spent and left < needed:
            break
        limited = replace(challenge, rules=replace(challenge.rules, max_epochs=left))
        used = 1
        for event in follow(replace(recipe, seed=seed), limited):
            used = max(used, event.epochs if isinstance(event, Step) else event.epoch)
            if not (isinstance(event, Step) and event.fits):
                continue
            step = replace(event, epochs=spent + used)
            cost = cost_of(step.network, challenge)
            if cost < smallest and passes(step):
                if cost <= size:
                    return step
                best, smallest = step, cost
        spent += used
        if recipe.rungs:  # A ladder does not stop at the limit, so a whole one must fit.
            needed = max(needed, used)
    return best and replace(best, epochs=spent)
