"""Reading a Keras graph back as one of our networks, whose audit is far quicker."""

from functools import cache

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import Block, Layer, Network
from search.method.runtime import keras
from studies.saved.structure import Neurons, Structure

_SCORES = ("z", "softmax(z)", "Softmax(z)")


def block_of(neurons: Neurons) -> Block | None:
    """These neurons as a block, if their activation is written just as we write one of ours."""
    if part := neurons.output:
        for name, activation in ACTIVATIONS.items():
            for period in filter(None, sorted(part.scales)[::-1]) if activation.repeats else [None]:
                if _formula(name, period) == part.formula:
                    return Block(name, part.width, period)
    return None


def as_network(structure: Structure) -> Network | None:
    """The same function as a Network, if the graph is layer upon layer with at most a shortcut."""
    last = structure.last
    if not last or structure.output[0].formula not in _SCORES:
        return None
    if any(use.layer.compute_dtype != "float32" for use in structure.uses):
        return None
    weight, bias = _arrays([last])
    source, shortcut = last.source, None
    if len(source) > 1 and source[-1] is structure.inputs:
        source, (weight, shortcut) = source[:-1], np.split(weight, [-structure.inputs.width])
    layers = [(weight, bias)]
    hidden: list[Layer] = []
    while source != (structure.inputs,):
        uses = [part.owner for part in source if part.owner]
        blocks = tuple(filter(None, map(block_of, uses)))
        if not len(source) == len(set(uses)) == len(blocks) or len({u.source for u in uses}) > 1:
            return None
        layers.insert(0, _arrays(uses))
        hidden.insert(0, blocks)
        source = uses[0].source
    weights, biases = zip(*layers, strict=True)
    return Network(weights, biases, tuple(hidden), shortcut)


def _arrays(uses: list[Neurons]) -> tuple[Array, Array]:
    """The weights and biases of Dense layers side by side."""
    layers, to_numpy = [use.layer for use in uses], keras().ops.convert_to_numpy
    biases = [to_numpy(d.bias) if d.use_bias else np.zeros(d.units, np.float32) for d in layers]
    return np.hstack([to_numpy(layer.kernel) for layer in layers]), np.concatenate(biases)


@cache
def _formula(activation: str, period: float | None) -> str:
    from studies.export.keras_model import neurons

    inputs, block = keras().Input((1,)), Block(activation, 1, period)
    model = keras().Model(inputs, neurons(inputs, block, np.zeros((1, 1)), np.zeros(1)))
    return Structure.of(model).output[0].formula
