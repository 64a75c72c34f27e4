"""The one training loop: forward pass, gradients and update, compiled whole by XLA."""

import math
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.network import forward
from search.method.packing import PERIOD_SCALE, Layout
from search.method.runtime import tensorflow

tf = tensorflow()
HISTORY = 256  # How many of its last gradients the loop returns.
NOISE_WINDOWS = 65521  # A prime.
_LEAST_PULL = 0.03  # Of a hopeless row. With none, a class that is once lost stays lost.


class Settings(NamedTuple):
    """Those of one step. The loop's plan holds the first step's, and what each step adds."""

    step: Any
    window: Any  # Where its noise is taken from.
    rate: Any
    noise: Any
    leniency: Any
    decay: Any
    sparsity: Any
    boost: Any
    beta1: Any
    beta2: Any


class _Operations:
    """TensorFlow with a quicker sine: XLA's own takes one number at a time, ten times slower."""

    def __getattr__(self, name: str) -> Any:
        return getattr(tf, name)

    def sin(self, angle: Any) -> Any:
        half_turns = tf.stop_gradient(tf.floor(angle * (1 / math.pi) + 0.5))
        sign = 1 - 2 * (half_turns - 2 * tf.floor(half_turns / 2))
        rest = angle - math.pi * half_turns
        series, square = 1.0, rest * rest
        for n in (10, 8, 6, 4, 2):  # Taylor's series, which is exact in float32 up to pi / 2.
            series = 1 - series * square * (1 / (n * (n + 1)))
        return sign * rest * series


def _activate(names: tuple[str, ...], choice: Any, period: Any, z: Any) -> Any:
    """Each neuron's activation is an input, so that a new mixture needs no new loop."""
    output = None
    for number, row in enumerate(ACTIVATIONS[name] for name in names):
        constants = [tf.exp(period / PERIOD_SCALE)] if row.repeats else []
        own = row.arrays(_Operations(), z, *constants)
        output = own if output is None else tf.where(choice == number, own, output)
    return output


def _gradient(
    layout: Layout, choices: list[Any], weights: Any, x: Any, y: Any, leniency: Any
) -> Any:
    """The gradient of softmax cross-entropy, for all the padded arrays end to end."""
    depth, shapes = len(layout.activations), layout.shapes
    with tf.GradientTape() as tape:
        tape.watch(weights)
        arrays = list(map(tf.reshape, tf.split(weights, list(map(math.prod, shapes))), shapes))
        layers = [(matrix[:, :-1], matrix[:, -1:]) for matrix in arrays[: depth + 1]]
        mixtures = zip(layout.activations, choices, arrays[depth + 1 :], strict=False)
        activations = [partial(_activate, *mixture) for mixture in mixtures]
        logits = forward(x, layers, activations, arrays[-1] if layout.shortcut else None)[-1]
    odds = tf.exp(tf.maximum(logits - tf.reduce_max(logits, 0), -30.0))
    chances, truth = odds / tf.reduce_sum(odds, 0), tf.one_hot(y, logits.shape[0], axis=0)
    error = chances - truth
    if leniency is not None:  # Rows that a small model cannot get right stop pulling at it.
        error *= _LEAST_PULL + tf.exp(leniency * tf.math.log(tf.reduce_sum(chances * truth, 0)))
    return tape.gradient(logits, weights, error / y.shape[0])


@cache
def ready_noise(cells: int) -> Any:
    """Enough for every window of so many cells."""
    return tf.constant(np.random.default_rng(0).standard_normal(cells + NOISE_WINDOWS, np.float32))


def _window(noise: Any, step: Any, shape: Any) -> Any:
    """A moving window on ready-made noise is as good as fresh noise."""
    from tensorflow.compiler.tf2xla.python.xla import dynamic_slice

    start = step % NOISE_WINDOWS * 7919 % NOISE_WINDOWS
    # tf.slice would make its start a constant, and so compile the loop anew for every call.
    return tf.reshape(dynamic_slice(noise, [start], [shape.num_elements()]), shape)


@cache
def compile_loop(layout: Layout) -> Any:
    """AdamW. Given `axes`, it steps along those, not along the weights."""

    def train(state: Any, wiring: Any, axes: Any, data: Any, plan: Any, steps: Any) -> Any:
        (index, sign, choices), (xs, ys, noise, is_lenient) = wiring, data
        first, change = tf.unstack(plan)

        def step(i: Any, values: Any, mean: Any, square: Any, history: Any) -> Any:
            time, batch = tf.cast(i, "float32"), i % xs.shape[0]
            now = Settings(*tf.unstack(first + change * time))
            x, leniency = xs[batch], now.leniency if is_lenient else None
            if noise is not None:
                x += now.noise * _window(noise, tf.cast(now.window, "int32"), x.shape)
            weights = sign * tf.gather(values, index)
            pull = sign * _gradient(layout, choices, weights, x, ys[batch], leniency)
            gradient = tf.math.unsorted_segment_sum(pull, index, values.shape[0])
            if axes is not None:
                history = tf.tensor_scatter_nd_update(history, [[i % HISTORY]], [gradient])
                gradient = tf.reduce_sum(axes * tf.reshape(gradient, (axes.shape[0], -1, 1)), 1)
            unbiased = 1 / (now.step + 1)
            mean += tf.maximum(1 - now.beta1, unbiased) * (gradient - mean)
            square += tf.maximum(1 - now.beta2, unbiased) * (gradient * gradient - square)
            move = mean * tf.math.rsqrt(square + 1e-24)
            if axes is not None:  # Flat directions can take longer steps than steep ones.
                move *= tf.minimum((tf.reduce_max(square) / (square + 1e-24)) ** now.boost, 30.0)
                move = tf.reshape(tf.reduce_sum(axes * move[:, None], 2), [-1])
            values -= now.rate * (move + now.decay * values + now.sparsity * tf.sign(values))
            return i + 1, values, mean, square, history

        history = tf.zeros((HISTORY, 0 if axes is None else state[0].shape[0]))
        return tf.while_loop(lambda i, *_: i < steps, step, (0, *state, history))[1:]

    return tf.function(train, jit_compile=True, autograph=False)
