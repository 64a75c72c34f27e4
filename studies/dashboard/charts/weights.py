"""A network's weights as a heat map."""

from html import escape

import numpy as np

from objectives.network import Network
from objectives.spec import Spec
from studies.dashboard.charts import layout
from studies.dashboard.charts.layout import Figure

MOST_INPUTS = 100


def first_layer(network: Network, spec: Spec) -> Figure:
    """The weights into each neuron as shares of its largest, since neurons differ in scale."""
    inputs = strongest(network.weights[0], MOST_INPUTS)
    weights = network.weights[0].T[:200, inputs]
    shares = weights / np.abs(weights).max(axis=1, keepdims=True).clip(1e-30)
    names = [escape(spec.columns[index][:24], quote=False) for index in inputs]
    gap = 2 if max(weights.shape) <= 32 else 0
    heat = {
        "type": "heatmap",
        "z": shares.astype(float).round(2).tolist(),
        "zmin": -1,
        "zmax": 1,
        "xgap": gap,
        "ygap": gap,
        "colorscale": [[0, "var(--negative)"], [0.5, "var(--well)"], [1, "var(--positive)"]],
        "colorbar": {"thickness": 8, "outlinewidth": 0, "tickvals": [-1, 0, 1]},
        "hovertemplate": "Neuron %{y}, %{x}: %{z}<extra></extra>",
    }
    # Numbers as aliases keep two names that were cut short from merging into one column.
    across = {"labelalias": dict(enumerate(names)), "dtick": 1 + len(names) // 34}
    down = {"autorange": "reversed", "dtick": layout.tick_step(len(weights), 20)}
    return layout.figure(
        [heat],
        layout.axis("Input", showgrid=False, **across),
        layout.axis("Neuron" if network.layers else "Output", showgrid=False, **down),
    )


def strongest(weights: np.ndarray, most: int) -> list[int]:
    """The rows with the largest weights, in their own order."""
    return sorted(np.argsort(-np.abs(weights).sum(axis=1), kind="stable")[:most].tolist())
