"""Choosing the whole numbers that stand for a trained ReLU network.

One step of each signal is made to move the logits by about as much as one step of its
neighbours. A neuron's weights are then of like size, so that eight bits hold them all.
"""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from objectives.integer import (
    ACTIVATIONS_IN_INTEGERS,
    HIGHEST,
    LOWEST,
    WEIGHT_BUDGET,
    IntegerInputs,
    IntegerLayer,
    IntegerNetwork,
)
from objectives.network import Network
from objectives.spec import Spec
from objectives.tables.encoding import each_input

_ROWS = 1024  # Enough to find ranges and correct biases.
_STEPS = 1 << 13  # For a signal's range in training, which leaves room for four times as much.
_COARSEST = 1 / 64  # The most that a step may move a logit. Outliers saturate instead.
_TINY = 1e-30


def quantised(network: Network, x: Array, spec: Spec) -> Network:
    """The network as it runs in integers, given the rows that it was trained on.

    Its float weights become those that the whole numbers stand for.
    """
    assert set(network.activations) <= set(ACTIVATIONS_IN_INTEGERS)
    if not network.finite:
        return network
    offsets = np.array([each.offset for each in each_input(spec.encoding, spec.columns)])
    extremes = np.r_[x.argmin(axis=0), x.argmax(axis=0)]
    sample = x[np.union1d(extremes, np.arange(0, len(x), 1 + len(x) // _ROWS))].astype(float)
    raw = sample + offsets
    as_written = (raw.min(axis=0) >= LOWEST) & (raw.max(axis=0) <= HIGHEST)
    as_written &= (offsets % 1 == 0) & (np.rint(x) == x).all(axis=0)

    inputs = _inputs(sample, _effects(network)[0], as_written, offsets)
    unscaled = inputs._replace(origins=0 * inputs.origins, gains=np.ones_like(inputs.gains))
    plain, rescaled = (_built_on(each, network, sample) for each in (unscaled, inputs))
    # Rescaling takes bytes and time, so it has to be clearly better.
    tolerance = max(3 * _disagreement(rescaled, network, sample), 1e-3)
    return plain if _disagreement(plain, network, sample) <= tolerance else rescaled


def _effects(network: Network) -> list[Array]:
    """About how far a change of 1 in each input, and in each hidden neuron, can move a logit."""
    effects = [np.ones(len(network.biases[-1]))]
    for weight in reversed(network.weights):
        effects.insert(0, (np.abs(weight) * effects[0]).max(axis=1))
    if network.shortcut is not None:
        effects[0] = np.maximum(effects[0], np.abs(network.shortcut).max(axis=1))
    return effects


def _logit_step(reaches: Array, effects: Array) -> float:
    """How far one step of a layer's signals should move a logit, given how large they get."""
    return float(np.clip((reaches * effects).max() / _STEPS, _TINY, _COARSEST))


def _inputs(x: Array, effects: Array, as_written: Array, offsets: Array) -> IntegerInputs:
    middles, read = np.median(x, axis=0), effects > 0
    steps = effects / _logit_step(np.abs(x - middles).max(axis=0), effects)  # In a change of 1.
    powers = np.rint(np.log2(np.where(read, steps, 1))).clip(-100, 100)
    scales = np.where(as_written, 1, 2**powers)
    grain = _STEPS / 4 / scales  # Centres are round numbers, and often 0.
    centres = np.where(as_written, -offsets, read * np.rint(middles / grain) * grain) + 0.0
    origins = np.where(as_written & read, np.rint(middles + offsets), 0)
    gains = np.where(as_written, np.rint(steps).clip(1, HIGHEST), 1)
    centres, scales = centres.astype(np.float32), scales.astype(np.float32)
    return IntegerInputs(centres, scales, origins.astype(np.int16), gains.astype(np.int16))


def _built_on(inputs: IntegerInputs, network: Network, x: Array) -> Network:
    """Round layer by layer. Each layer's biases make up for the rounding so far."""
    signals, real = inputs.signals(inputs.converted(x)), x
    # A signal stands for `zero + unit * signal`.
    units = 1 / (inputs.scales.astype(float) * inputs.gains)
    zeros = inputs.centres + inputs.origins / inputs.scales.astype(float)
    sources, effects = np.arange(x.shape[1]), _effects(network)
    layers, weights, biases = [], [], []
    for n, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        is_hidden = n < len(network.layers)
        if not is_hidden and network.shortcut is not None:
            weight, sources = np.vstack([weight, network.shortcut]), np.r_[sources, : x.shape[1]]
        sums = real[:, sources] @ weight + bias
        per_step = weight.T * units[sources]
        layer, unit = _layer(
            per_step, sources, signals, sums, effects[n + 1] if is_hidden else None
        )
        layers.append(layer)
        weights.append((layer.weights.T * (unit / 2.0**layer.shifts)) / units[sources, None])
        biases.append((layer.biases - _lost(layer.shifts)) * unit - zeros[sources] @ weights[-1])
        if is_hidden:
            sources = len(units) + np.arange(len(bias))
            signals, real = layer.extend(signals), np.hstack([real, sums.clip(0)])
            units, zeros = np.r_[units, unit], np.r_[zeros, 0 * unit]
    weights[-1], shortcut = np.split(weights[-1], [len(network.weights[-1])])
    return replace(
        network,
        weights=tuple(each.astype(np.float32, order="C") for each in weights),
        biases=tuple(each.astype(np.float32) for each in biases),
        shortcut=shortcut.astype(np.float32, order="C") if len(shortcut) else None,
        integer=IntegerNetwork(inputs, tuple(layers), float(unit[0])),
    )


def _layer(
    weights: Array, sources: Array, signals: Array, sums: Array, effects: Array | None
) -> tuple[IntegerLayer, Array]:
    """A layer whose sums follow `sums`, and each neuron's unit. Outputs have no `effects`."""
    sizes = np.abs(weights)
    # Rounding can at most double a weight, hence half of the budget.
    quanta = np.maximum(sizes.max(axis=1) / 127, sizes.sum(axis=1) / (WEIGHT_BUDGET // 2))
    quanta = np.maximum(quanta, np.abs(np.median(sums, axis=0)) / 2**32 + _TINY)
    if effects is None:  # Scores are compared, so they share a unit.
        quanta[:] = quanta.max()
    whole = np.rint(weights / quanta[:, None])
    missing = np.median(sums / quanta - signals[:, sources] @ whole.T, axis=0)
    shifts = np.ceil(np.log2(np.maximum(np.abs(missing) / (HIGHEST - 1), 1)))  # So that biases fit.
    if effects is None:
        shifts[:] = shifts.max()
    else:
        finest = quanta * 2**shifts * effects + _TINY
        step = max(_logit_step(sums.max(axis=0), effects), finest.max())
        shifts += np.rint(np.log2(step / finest))
    shifts = shifts.clip(0, 30).astype(np.uint8)
    biases = np.rint(missing / 2.0**shifts + _lost(shifts)).clip(LOWEST, HIGHEST).astype(np.int16)
    return IntegerLayer(sources, whole.astype(np.int8), shifts, biases), quanta * 2.0**shifts


def _lost(shifts: Array) -> Array:
    """What shifting rounds away, on average."""
    return np.asarray((1 - 0.5**shifts) / 2)


def _disagreement(first: Network, second: Network, x: Array) -> float:
    """The mean share of probability that the two give to different classes."""
    chances = []
    for logits in (first.logits(x), second.logits(x)):
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances.append(odds / odds.sum(axis=1, keepdims=True))
    return float(np.abs(chances[0] - chances[1]).sum(axis=1).mean() / 2)
