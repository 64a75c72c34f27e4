"""Where a network's neurons and weights go in its picture, in percent of its width and height."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from objectives.network import Network
from objectives.spec import Spec
from studies.dashboard.charts import strongest

_SHADES = 5


@dataclass(frozen=True)
class Column:
    x: float
    neurons: dict[int, float]  # The height of each that is drawn, by its number.
    width: int
    kind: str
    names: tuple[str, ...]


def diagram(network: Network, spec: Spec) -> dict[str, Any]:
    """Its columns, and an SVG path for each shade of weight. A wide layer shows its strongest."""
    most = 24 if len(network.layers) < 3 else 12
    outgoing = [*network.weights, network.weights[-1].T]
    drawn = [strongest(weights, most) for weights in outgoing]
    kinds = ["inputs", *network.activations, "classes"]
    names = {0: spec.columns, len(drawn) - 1: spec.classes}
    columns = []
    for index, neurons in enumerate(drawn):
        gap = min(100 / len(neurons), 10)
        heights = {
            n: round(50 + gap * (i - (len(neurons) - 1) / 2), 1) for i, n in enumerate(neurons)
        }
        x = round(100 * index / (len(drawn) - 1), 1)
        columns.append(Column(x, heights, len(outgoing[index]), kinds[index], names.get(index, ())))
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
        "partial": any(len(column.neurons) < column.width for column in columns),
    }
