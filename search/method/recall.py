"""Keeping every protected class, at the least cost in accuracy."""

from dataclasses import replace

import numpy as np

from objectives.network import Network
from objectives.rules import Rules
from search.method.training import Trainer

_ROWS = 1000  # Of each class.
_ROUNDS = 4  # Lifting one class may sink another.
_CLEARANCE = 0.05


def with_recall(network: Network, trainer: Trainer, rules: Rules) -> Network:
    """Lift each class's bias until it finds enough of its own training rows.

    If no lifts serve every class, the network stays as it is.
    """
    floor, lifts = float(rules.recall), np.zeros(trainer.classes, np.float32)
    owned = {number: np.flatnonzero(trainer.y == number) for number in rules.protected}
    logits = {
        number: network.logits(trainer.take(rows[:: 1 + len(rows) // _ROWS]))
        for number, rows in owned.items()
        if len(rows) and floor
    }
    for _ in range(_ROUNDS):
        before = lifts.copy()
        for number, own in logits.items():
            scores = own + lifts
            behind = np.sort(np.delete(scores, number, axis=1).max(axis=1) - scores[:, number])
            wanted = floor + trainer.recipe.margin * (floor * (1 - floor) / len(own)) ** 0.5
            gap = behind[min(int(wanted * len(own)), len(own) - 1)]
            lifts[number] += gap + _CLEARANCE if gap >= 0 else 0
        if np.array_equal(lifts, before):
            return replace(network, biases=(*network.biases[:-1], network.biases[-1] + lifts))
    return network
