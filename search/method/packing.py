"""A model's learned numbers as one vector, and where each goes in the compiled loop."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import Block, Layer, by_neuron
from search.method.model import Model
from search.method.tying import spread_over

PERIOD_SCALE = 8.0  # A period is exp(value / this): always positive, and moved by small steps.


def room_for(width: int) -> int:
    return max(8, 1 << (width - 1).bit_length())


class Layout(NamedTuple):
    """All that a compiled loop depends on. Models of about one size share it."""

    widths: tuple[int, ...]  # Of the inputs, the padded hidden layers and the classes.
    activations: tuple[tuple[str, ...], ...]  # Those that each hidden layer may use.
    shortcut: bool

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The matrices, each hidden layer's periods, and any shortcut."""
        matrices = [(outputs, inputs + 1) for inputs, outputs in pairwise(self.widths)]
        periods = [(width, 1) for width in self.widths[1:-1]]
        return matrices + periods + [(self.widths[-1], self.widths[0])] * self.shortcut


class Packing:
    """Numbers a model's learned values from 1. Value 0 stands for every weight that is absent.

    With `spare` activations, the layout has room for those, and for any width up to `room`. That
    suits short trainings, where one more compile costs as much as twenty of them.
    """

    def __init__(self, model: Model, spare: tuple[str, ...] = (), room: int = 0) -> None:
        self.model, self.ties = model, _ties(model)
        hidden = [width + -width % 4 for width in model.layers]
        if spare:
            hidden = [room_for(max(room, width)) for width in hidden]
        widths = (model.weights[0].shape[1] - 1, *hidden, len(model.weights[-1]))
        names = tuple(_names(layer, spare) for layer in model.blocks)
        self.layout = Layout(widths, names, model.shortcut is not None)
        padded = [np.zeros(shape, np.int32) for shape in self.layout.shapes]
        for matrix, ties in zip(padded, self.ties, strict=True):
            matrix[: len(ties), np.r_[: ties.shape[1] - 1, -1]] = ties  # The bias stays last.
        flat = np.concatenate(padded, axis=None)
        self.index, self.sign = abs(flat), np.sign(flat).astype(np.float32)
        # Which of its layer's activations each neuron has.
        self.choices = [np.zeros((width, 1), np.int32) for width in hidden]
        for choice, layer, known in zip(self.choices, model.blocks, names, strict=True):
            neurons = by_neuron(layer)
            choice[: len(neurons), 0] = [known.index(each.activation) for each in neurons]

    def pack(self, length: int) -> Array:
        model, values = self.model, np.zeros(length, np.float32)
        periods = [[[each.period or 1] for each in by_neuron(layer)] for layer in model.blocks]
        arrays = [*model.weights, *(PERIOD_SCALE * np.log(each) for each in periods)]
        arrays += [model.shortcut.weights] if model.shortcut else []
        for array, ties in zip(arrays, self.ties, strict=True):
            values[np.abs(ties)] = array * np.sign(ties)
        return values

    def unpack(self, values: Array) -> Model:
        model, depth = self.model, len(self.model.layers)
        arrays = [spread_over(values, ties) for ties in self.ties]
        blocks = tuple(map(_with_periods, model.blocks, arrays[depth + 1 :]))
        shortcut = model.shortcut and replace(model.shortcut, weights=arrays[-1])
        return replace(model, weights=tuple(arrays[: depth + 1]), blocks=blocks, shortcut=shortcut)


def _ties(model: Model) -> list[Array]:
    """The signed number of the value behind each entry of the arrays in `Layout.shapes`."""
    parts = list(model.orbits)
    for layer, matrix in enumerate(model.weights[1:]):
        parts.append(_for_each_row(model.ties_after(layer), len(matrix)))
    for layer, blocks in enumerate(model.blocks):
        periodic = np.array([block.period is not None for block in blocks])
        parts.append((periodic.cumsum() * periodic)[model.groups(layer), None])
    if model.shortcut:
        parts.append(_for_each_row(model.shortcut.ties, len(model.shortcut.weights)))
    used = 0
    for index, part in enumerate(parts):
        parts[index], used = part + used * np.sign(part), used + abs(part).max()
    ties = [np.vstack(parts[: len(model.orbits)]), *parts[len(model.orbits) :]]
    if model.sparse:
        for marks, matrix in zip(ties, model.weights, strict=False):
            marks[:, :-1] *= matrix[:, :-1] != 0
        if model.shortcut:
            ties[-1] *= model.shortcut.weights != 0
    return ties


def _for_each_row(ties: Array, rows: int) -> Array:
    return np.asarray(ties + np.sign(ties) * ties.max() * np.arange(rows)[:, None])


def _names(layer: Layer, spare: tuple[str, ...]) -> tuple[str, ...]:
    names = {*spare, *(block.activation for block in layer)}
    # An activation that repeats usually comes with its plain form, so one loop serves both.
    return tuple(sorted(names | {ACTIVATIONS[name].repeats or name for name in names}))


def _with_periods(layer: Layer, values: Array) -> Layer:
    blocks: list[Block] = []
    neuron = 0
    for block in layer:
        if block.period is not None:
            with np.errstate(all="ignore"):
                period = np.exp(np.clip(values[neuron, 0] / np.float32(PERIOD_SCALE), -30, 30))
            block = block._replace(period=float(period))
        blocks.append(block)
        neuron += block.width
    return tuple(blocks)
