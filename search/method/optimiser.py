"""Runs the compiled loop on a model, and keeps its state between calls."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from objectives.arrays import Array
from search.method.loop import HISTORY, compile_loop
from search.method.tying import Model


class Optimiser:
    """Adam or, with a `block` size, Adam along the principal axes of the recent gradients.

    Finding the axes costs the cube of the weights' count, so they are found block by block.
    """

    def __init__(self, model: Model, block: int = 0, boost: float = 0.0, decay: float = 0.0):
        self.model, self.ties, self.boost, self.decay = model, model.ties(), boost, decay
        self.betas, self.steps, self.sparsity = (0.95, 0.99), 0, 0.0
        self.noise: Array | None = None  # A batch of cells and NOISE_WINDOWS more.
        # Sizes are padded with zeros, so that models of about one size share a compiled loop.
        hidden = [width + -width % 4 for width in model.layers]
        widths = pairwise([self.ties[0].shape[1] - 1, *hidden, len(self.ties[-1])])
        padded = [np.zeros((outputs, inputs + 1), np.int32) for inputs, outputs in widths]
        for matrix, tie in zip(padded, self.ties, strict=True):
            matrix[: len(tie), np.r_[: tie.shape[1] - 1, -1]] = tie
        self.loop = compile_loop(tuple(matrix.shape for matrix in padded), model.activations)
        flat = np.concatenate(padded, axis=None)
        self.index, self.sign = abs(flat), np.sign(flat).astype(np.float32)
        self.axes: Array | None = None
        shape: tuple[int, ...] = (len(flat) + 1,)
        if block:
            grain = max(64, 1 << int(self.index.max()).bit_length() >> 3)
            capacity = (self.index.max() // grain + 1) * grain
            blocks = -(-capacity // block)
            shape = blocks, -(-capacity // blocks)
            self.axes = np.tile(np.eye(shape[1], dtype=np.float32), (blocks, 1, 1))
            self.covariance = np.zeros(self.axes.shape)
        self.mean = self.square = np.zeros(shape, np.float32)
        self.values: Array = self.mean.flatten()
        for matrix, tie in zip(model.weights, self.ties, strict=True):
            self.values[np.abs(tie)] = matrix * np.sign(tie)

    def run(self, xs: Array, ys: Array, steps: int, rate: float, final_rate: float) -> Model:
        """Cycle through float32 (batches, features, batch) and int32 (batches, batch) arrays."""
        slope, boost = (final_rate - rate) / steps, self.boost if self.steps else 0
        pulls = self.decay, self.sparsity
        plan = np.array([self.steps, steps, rate, slope, *pulls, boost, *self.betas], "float32")
        state = self.values, self.mean, self.square
        results = self.loop(state, self.index, self.sign, self.axes, (xs, ys, self.noise), plan)
        self.values, self.mean, self.square, history = map(np.asarray, results)
        self.steps += steps
        if self.axes is not None and np.isfinite(history).all():
            recent = history.reshape(HISTORY, *self.mean.shape).swapaxes(0, 1).astype(float)
            self.covariance = (self.covariance + recent.mT @ recent / HISTORY) / 2
            variance, axes = np.linalg.eigh(self.covariance)
            self.mean = np.matvec(axes.mT, np.matvec(self.axes, self.mean)).astype(np.float32)
            self.square = np.maximum(variance, 1e-12 * variance.max()).astype(np.float32)
            self.axes = axes.astype(np.float32)
        weights = (np.sign(tie, dtype=np.float32) * self.values[np.abs(tie)] for tie in self.ties)
        return replace(self.model, weights=tuple(weights))
