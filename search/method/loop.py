"""The one training loop: forward pass, gradients and update, compiled whole by XLA."""

from functools import cache
from typing import Any

from objectives.activations import ACTIVATIONS
from search.method.runtime import tensorflow

tf = tensorflow()
HISTORY = 256  # How many of its last gradients the loop returns.
NOISE_WINDOWS = 65521  # A prime.


@cache
def compile_loop(shapes: tuple[tuple[int, int], ...], activations: tuple[str, ...]) -> Any:
    """AdamW on softmax cross-entropy. Given `axes`, it steps along those, not along the weights."""

    def gradient_of(weights: Any, x: Any, y: Any) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            parts = tf.split(weights, [rows * columns for rows, columns in shapes])
            for part, shape, name in zip(parts, shapes, (*activations, None), strict=True):
                matrix = tf.reshape(part, shape)
                x = matrix[:, :-1] @ x + matrix[:, -1:]  # On a CPU, (features, batch) is fastest.
                x = ACTIVATIONS[name].arrays(tf, x) if name else x
        odds = tf.exp(tf.maximum(x - tf.reduce_max(x, 0), -30.0))
        error = odds / tf.reduce_sum(odds, 0) - tf.one_hot(y, x.shape[0], axis=0)
        return tape.gradient(x, weights, error / y.shape[0])

    def train(state: Any, index: Any, sign: Any, axes: Any, data: Any, plan: Any) -> Any:
        done, steps, rate, slope, decay, sparsity, boost, beta1, beta2 = tf.unstack(plan)
        xs, ys, noise = data

        def step(i: Any, values: Any, mean: Any, square: Any, history: Any) -> Any:
            time, batch = tf.cast(i, "float32"), i % xs.shape[0]
            x = xs[batch]
            if noise is not None:  # A moving window on ready-made noise is as good as fresh noise.
                start = (tf.cast(done, "int32") + i) * 7919 % NOISE_WINDOWS
                x += tf.reshape(tf.slice(noise, [start], [x.shape.num_elements()]), x.shape)
            pull = sign * gradient_of(sign * tf.gather(values, index), x, ys[batch])
            gradient = tf.math.unsorted_segment_sum(pull, index, values.shape[0])
            if axes is not None:
                history = tf.tensor_scatter_nd_update(history, [[i % HISTORY]], [gradient])
                gradient = tf.reduce_sum(axes * tf.reshape(gradient, (axes.shape[0], -1, 1)), 1)
            unbiased = 1 / (done + time + 1)
            mean += tf.maximum(1 - beta1, unbiased) * (gradient - mean)
            square += tf.maximum(1 - beta2, unbiased) * (gradient * gradient - square)
            move = mean * tf.math.rsqrt(square + 1e-24)
            if axes is not None:  # Flat directions can take longer steps than steep ones.
                move *= tf.minimum((tf.reduce_max(square) / (square + 1e-24)) ** boost, 30.0)
                move = tf.reshape(tf.reduce_sum(axes * move[:, None], 2), [-1])
            values -= (rate + slope * time) * (move + decay * values + sparsity * tf.sign(values))
            return i + 1, values, mean, square, history

        history = tf.zeros((HISTORY, 0 if axes is None else state[0].shape[0]))
        last = tf.cast(steps, "int32")
        return tf.while_loop(lambda i, *_: i < last, step, (0, *state, history))[1:]

    return tf.function(train, jit_compile=True, autograph=False)
