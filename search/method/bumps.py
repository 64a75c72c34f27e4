"""Changes to bump-shaped neurons that gradient descent cannot make: their slopes are too flat."""

from dataclasses import replace

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import Block, spans
from search.method.model import Model
from search.method.starting import Random

SCANNED = 160  # Periods for each group, about 1.5% apart.
GROUPS = 4  # The most that are scanned.
BLURRED = 5.0  # The most that a blurred neuron's weights measure, on scaled inputs.
WIDEST = 100.0  # Sums that range further are too sharp for a scan this coarse.


def with_period(model: Model, x: Array, y: Array, activation: str, random: Random) -> Model | None:
    """The model with one group made periodic that gets most rows right, if that is a gain."""
    seen = model.signals(x)
    groups = [
        (layer, group, neurons)
        for layer, blocks in enumerate(model.blocks)
        for group, (block, neurons) in enumerate(spans(blocks))
        if block.activation in (activation, ACTIVATIONS[activation].repeats)
    ]
    # Only the widest: beside an orbit, a lone neuron would use a period to memorise rows.
    widths = np.array([model.blocks[layer][group].width for layer, group, _ in groups], int)
    widest = random.permutation(np.flatnonzero(widths == widths.max(initial=0)))
    best, fewest = None, _wrong(model, x, y)
    for layer, group, neurons in (groups[i] for i in widest[:GROUPS]):
        matrix, blocks = model.weights[layer][neurons], list(model.blocks[layer])
        reach = float(abs(matrix[:, :-1] @ seen[layer] + matrix[:, -1:]).max()) + 3
        if reach > WIDEST:
            continue
        # From a bump that only just comes back, to one that does so ten times. The first wins.
        for period in np.geomspace(reach, reach / 10, SCANNED) / np.pi:
            blocks[group] = Block(activation, len(matrix), float(period))
            candidate = model.with_layer(layer, tuple(blocks))
            if (wrong := _wrong(candidate, x, y)) < fewest:
                best, fewest = candidate, wrong
    return best


def blurred(model: Model) -> Model | None:
    """Widen the bumps of the largest orbit, so that they also respond to near misses."""
    groups = spans(model.blocks[0]) if model.blocks else ()
    bumps = [each for each in groups if ACTIVATIONS[each[0].activation].bump]
    if not bumps:
        return None
    first = model.weights[0].copy()
    _, neurons = max(bumps, key=lambda each: each[0].width)
    first[neurons] *= min(0.5, BLURRED / (np.linalg.norm(first[neurons.start, :-1]) + 1e-9))
    return replace(model, weights=(first, *model.weights[1:]))


def _wrong(model: Model, x: Array, y: Array) -> int:
    logits = model.signals(x)[-1]
    return int((logits[y, np.arange(len(y))] < logits.max(axis=0)).sum())
