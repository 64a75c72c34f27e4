"""Where a network's neurons and weights go in its picture, in percent of its width and height."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from objectives.network import Network, by_neuron
from objectives.spec import Spec
from studies.dashboard.charts.weights import strongest

_SHADES = 5


@dataclass(frozen=True)
class Column:
    x: float
    neurons: dict[int, float]  # The height of each that is drawn, by its number.
    kinds: dict[str, int]  # How many neurons have each activation, or how many inputs or classes.
    tints: list[int]  # Each neuron's place among the kinds.
    names: tuple[str, ...]


def diagram(network: Network, spec: Spec) -> dict[str, Any]:
    """Its columns, and an SVG path for each shade of weight. A wide layer shows its strongest."""
    most = 24 if len(network.layers) < 3 else 12
    outgoing = [*network.weights, network.weights[-1].T]
    drawn = [strongest(weights, most) for weights in outgoing]
    hidden = [[block.activation for block in by_neuron(layer)] for layer in network.blocks]
    labels = [["inputs"] * len(outgoing[0]), *hidden, ["classes"] * len(outgoing[-1])]
    names = {0: spec.columns, len(drawn) - 1: spec.classes}
    columns = []
    for index, neurons in enumerate(drawn):
        gap = min(100 / len(neurons), 10)
        heights = {
            n: round(50 + gap * (i - (len(neurons) - 1) / 2), 1) for i, n in enumerate(neurons)
        }
        x = round(100 * index / (len(drawn) - 1), 1)
        kinds = Counter(labels[index])
        tints = [*map(list(kinds).index, labels[index])]
        columns.append(Column(x, heights, kinds, tints, names.get(index, ())))
    paths: dict[int, str] = defaultdict(str)
    for weights, (left, right) in zip(network.weights, pairwise(columns), strict=True):
        sizes = np.abs(weights).max(axis=0).clip(1e-30)
        shades = np.rint(_SHADES * weights / sizes).astype(int)
        for source, start in left.neurons.items():
            for target, end in right.neurons.items():
                if shade := int(shades[source, target]):
                    paths[shade] += f"M{left.x} {start}L{right.x} {end}"
    return {
        "columns": columns,
        "paths": [(shade / _SHADES, paths[shade]) for shade in sorted(paths, key=abs)],
        "shortcut": _shortcut(network, drawn[0]),
        "periods": [
            each for layer in network.blocks for block in layer for each in block.constants
        ],
        "partial": any(len(column.neurons) < len(column.tints) for column in columns),
    }


def _shortcut(network: Network, drawn: list[int]) -> dict[str, Any] | None:
    """Its lines would cross every neuron, so it is one arc, from inputs that are marked."""
    if network.shortcut is None:
        return None
    read = np.flatnonzero(network.shortcut.any(axis=1))
    return {"inputs": len(read), "marked": [index for index in drawn if index in read]}
