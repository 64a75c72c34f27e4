"""The ways of measuring a network's size."""

import numpy as np

from objectives.arrays import Array
from objectives.network import Network
from objectives.rules import COSTS
from objectives.spec import Spec


def sizes(network: Network, spec: Spec) -> dict[str, int]:
    """Each figure that `COSTS` names."""
    matrices = [*network.weights, *([] if network.shortcut is None else [network.shortcut])]
    return {
        "hidden_neurons": network.hidden_neurons,
        "weights": sum(int(np.count_nonzero(matrix)) for matrix in matrices),
        "inputs": len(np.unique(column_of_each_input(spec)[inputs_read(network)])),
    }


def cost_of(network: Network, spec: Spec) -> int:
    return sizes(network, spec)[COSTS[spec.rules.cost]]


def inputs_read(network: Network) -> Array:
    """Whether each input has any weight."""
    return np.asarray(weights_on_inputs(network).any(axis=1))


def weights_on_inputs(network: Network) -> Array:
    """A row for each input: its weights in the first layer, then in any shortcut."""
    return np.hstack(
        [network.weights[0], *([] if network.shortcut is None else [network.shortcut])]
    )


def column_of_each_input(spec: Spec) -> Array:
    """A column of categories gives several inputs, which can only go together."""
    columns = spec.encoding["inputs"] if spec.encoding else [{}] * len(spec.columns)
    return np.repeat(np.arange(len(columns)), [len(c.get("categories", [0])) for c in columns])
