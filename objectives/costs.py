"""The ways of measuring a network's size."""

import numpy as np

from objectives.arrays import Array
from objectives.network import Network
from objectives.spec import Spec


def sizes(network: Network, spec: Spec) -> dict[str, int]:
    """Each figure that `COSTS` names."""
    read = np.abs(network.weights[0]).max(axis=1) > 0
    return {
        "hidden_neurons": network.hidden_neurons,
        "weights": sum(int(np.count_nonzero(weight)) for weight in network.weights),
        "inputs": len(np.unique(column_of_each_input(spec)[read])),
    }


def column_of_each_input(spec: Spec) -> Array:
    """A column of categories gives several inputs, which can only go together."""
    columns = spec.encoding["inputs"] if spec.encoding else [{}] * len(spec.columns)
    return np.repeat(np.arange(len(columns)), [len(c.get("categories", [0])) for c in columns])
