"""The sizes that a start is taken down through, and the epochs that this may use."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from objectives.challenge import Challenge
from objectives.costs import cost_of
from objectives.network import Network
from objectives.rules import Rules
from search.method.recipe import Recipe


def cost_of_start(layers: tuple[int, ...], challenge: Challenge) -> int:
    widths = [len(challenge.columns), *layers, len(challenge.classes)]
    weights = tuple(np.ones(shape, bool) for shape in pairwise(widths))
    biases = tuple(np.ones(width, bool) for width in widths[1:])
    return cost_of(Network(weights, biases, ("relu",) * len(layers)), challenge)


def rungs_below(top: int, aim: int | None) -> tuple[int, ...]:
    """Long strides down to the aim, and short ones after it."""
    rungs = [top]
    while (last := rungs[-1]) > 1:
        is_far = aim is None or last > aim
        lower = max(round(0.75 * last), aim or 1) if is_far else round(0.92 * last)
        rungs.append(min(last - 1, lower))
    return tuple(rungs)


def within_epochs(recipe: Recipe, strides: int, rules: Rules) -> Recipe:
    """Shorten every training alike, until so many strides and a polish are within the limit."""
    retrainings = strides + 2 * recipe.swaps + 2
    unpolished = recipe.starts * recipe.start_epochs + retrainings * recipe.retrain_epochs
    needed = unpolished + 1.5 * recipe.polish_epochs
    lengths = ("start_epochs", "retrain_epochs", "polish_epochs")
    shorter: dict[str, Any] = {
        name: max(1, int(getattr(recipe, name) * min(1, rules.max_epochs / needed)))
        for name in lengths
        if getattr(recipe, name)
    }
    return replace(recipe, **shorter)
