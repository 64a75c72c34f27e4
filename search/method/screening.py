"""Growing by screening. Gradient descent finds no wiring, so many random orbits are scored."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import Block, activate
from objectives.symmetry import Symmetry
from search.method.model import Model
from search.method.starting import Random, new_block
from search.method.tying import make_orbit, spread_over, templates_for
from search.method.widening import with_group

NEURONS = 400  # Screened for each template.
SMOOTHNESS = 0.1
BUMP_SCALES, OTHER_SCALES = (0.3, 300.0), (0.3, 3.0)


class Sample(NamedTuple):
    """Scaled rows as (features, rows), their classes, and how many rows each stands for."""

    x: Array
    y: Array
    weights: Array


def grown(
    model: Model,
    sample: Sample,
    activations: Iterable[str],
    room: int,
    symmetry: Symmetry | None,
    random: Random,
) -> Model | None:
    """Add the most promising group of at most `room` neurons to the last hidden layer."""
    layer = len(model.layers) - 1
    *_, inputs, _, logits = model.signals(sample.x)
    inputs = np.vstack([inputs, np.ones(len(sample.y), np.float32)])
    gradient, curvature = _slopes(logits, sample)
    wrongness = abs(gradient).sum(axis=0, dtype=float) + 1e-12
    best, best_score = None, -1.0
    for activation in activations:
        for ties in _wirings(model, activation, symmetry):
            if len(ties) > room:
                continue
            count = NEURONS // len(ties)
            block = new_block(activation, len(ties), random)
            centres = inputs[:, random.choice(len(wrongness), count, p=wrongness / wrongness.sum())]
            incoming = _candidates(ties, block, centres, random)
            sums = (incoming.reshape(-1, len(inputs)) @ inputs).reshape(count, len(ties), -1)
            outputs = activate(np, (block,), sums.swapaxes(0, 1)).sum(axis=0)
            scores = _gains(outputs, gradient, curvature) / _price(ties, model, symmetry)
            # Of near equals take the smoothest, which leaves gradient descent a slope to follow.
            scores /= np.linalg.norm(incoming[:, 0, :-1], axis=1) ** SMOOTHNESS
            if scores.max() > best_score:
                best, best_score = (incoming[scores.argmax()], block, ties), scores.max()
    return best and with_group(model, layer, *best)


def _slopes(logits: Array, sample: Sample) -> tuple[Array, Array]:
    """The loss's first and second derivatives by each logit."""
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -30))
    chances = odds / odds.sum(axis=0)
    truth = np.arange(len(logits))[:, None] == sample.y
    return sample.weights * (chances - truth), sample.weights * chances * (1 - chances)


def _wirings(model: Model, activation: str, symmetry: Symmetry | None) -> list[Array]:
    """The ties of every kind of group that the last hidden layer can take."""
    if len(model.layers) > 1:
        return [model.ties_after(len(model.layers) - 2)[None]]
    columns = model.weights[0].shape[1] - 1
    templates = templates_for(activation, symmetry)
    return [make_orbit(each.kind, each.reads, columns, symmetry) for each in templates]


def _price(ties: Array, model: Model, symmetry: Symmetry | None) -> float:
    """A group's neurons, and what would let it memorise: learned values, and reading all fields."""
    mixes = symmetry and len(model.layers) == 1 and ties[:, :-1].any(axis=0).sum() > symmetry.items
    return float(len(ties) + abs(ties).max()) * (2 if mixes else 1)


def _candidates(ties: Array, block: Block, centres: Array, random: Random) -> Array:
    """Random weights as (candidates, neurons, inputs and a bias), each centred on its own row."""
    count, marks = centres.shape[1], abs(ties).max() + 1
    values = random.standard_normal((count, marks))
    # Half are contrasts, whose weights add up to 0: they compare the inputs with each other.
    uses = np.bincount(abs(ties[0, :-1]), np.sign(ties[0, :-1]), marks)
    if np.count_nonzero(uses) > 1:
        values[::2] -= np.outer(values[::2] @ uses, uses) / (uses @ uses)
    weights = spread_over(values, ties)
    weights[:, :, -1] = 0
    is_bump = ACTIVATIONS[block.activation].bump
    low, high = np.log(BUMP_SCALES if is_bump else OTHER_SCALES)
    scales = np.exp(random.uniform(low, high, count))
    weights *= (scales / np.linalg.norm(weights[:, 0], axis=1))[:, None, None]
    if ties[0, -1]:
        weights[:, :, -1] = -(weights[:, 0] * centres.T).sum(axis=1, keepdims=True)
    return weights.astype(np.float32)


def _gains(outputs: Array, gradient: Array, curvature: Array) -> Array:
    """The fall in loss that one Newton step promises for each candidate's outgoing weights."""
    total = curvature.sum(axis=1) + 1e-9
    mean = outputs @ curvature.T / total  # The biases can already supply a constant.
    slope = outputs @ gradient.T - mean * gradient.sum(axis=1)
    bend = np.maximum(0, outputs**2 @ curvature.T - mean**2 * total)
    return np.asarray((slope**2 / (bend + 1)).sum(axis=1))
