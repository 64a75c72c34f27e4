"""Runs the compiled loop on a model, and keeps its state between calls."""

from dataclasses import dataclass

import numpy as np

from objectives.arrays import Array
from search.method.loop import HISTORY, compile_loop
from search.method.model import Model
from search.method.packing import Packing


@dataclass
class Optimiser:
    """Adam or, with a `block` size, Adam along the principal axes of the recent gradients.

    Finding the axes costs the cube of the weights' count, so they are found block by block.
    """

    model: Model
    block: int = 0
    boost: float = 0.0
    decay: float = 0.0
    sparsity: float = 0.0
    noise: Array | None = None  # A batch of cells and NOISE_WINDOWS more.
    leniency: float | None = None
    spare: tuple[str, ...] = ()  # Activations for which the loop keeps room. See `Packing`.
    room: int = 0
    betas: tuple[float, float] = (0.95, 0.99)

    def __post_init__(self) -> None:
        self.packing, self.steps = Packing(self.model, self.spare, self.room), 0
        self.loop = compile_loop(self.packing.layout)
        self.axes: Array | None = None
        shape: tuple[int, ...] = (len(self.packing.index) + 1,)
        if self.block:
            shape = _blocks_for(int(self.packing.index.max()), self.block)
            self.axes = np.tile(np.eye(shape[1], dtype=np.float32), (shape[0], 1, 1))
            self.covariance = np.zeros(self.axes.shape)
        self.mean = self.square = np.zeros(shape, np.float32)
        self.values = self.packing.pack(self.mean.size)

    def run(self, xs: Array, ys: Array, steps: int, rate: float, final_rate: float) -> Model:
        """Cycle through float32 (batches, features, batch) and int32 (batches, batch) arrays."""
        slope, boost = (final_rate - rate) / steps, self.boost if self.steps else 0
        pulls = self.decay, self.sparsity
        plan = np.array([self.steps, steps, rate, slope, *pulls, boost, *self.betas], "float32")
        state = self.values, self.mean, self.square
        wiring = self.packing.index, self.packing.sign, self.packing.choices
        leniency = None if self.leniency is None else np.array(self.leniency, np.float32)
        results = self.loop(state, wiring, self.axes, (xs, ys, self.noise, leniency), plan)
        self.values, self.mean, self.square, history = map(np.asarray, results)
        self.steps += steps
        if self.axes is not None and np.isfinite(history).all():
            self.axes = self._turn(self.axes, history)
        return self.packing.unpack(self.values)

    def _turn(self, old: Array, history: Array) -> Array:
        """Find new axes, and carry Adam's averages over to them."""
        recent = history.reshape(HISTORY, *self.mean.shape).swapaxes(0, 1).astype(float)
        self.covariance = (self.covariance + recent.mT @ recent / HISTORY) / 2
        variance, axes = np.linalg.eigh(self.covariance)
        self.mean = (axes.mT @ (old @ self.mean[..., None]))[..., 0].astype(np.float32)
        self.square = np.maximum(variance, 1e-12 * variance.max()).astype(np.float32)
        return np.asarray(axes, np.float32)


def _blocks_for(values: int, block: int) -> tuple[int, int]:
    """The number and size of blocks, rounded up so that similar models share a compiled loop."""
    grain = max(64, 1 << values.bit_length() >> 3)
    capacity = (values // grain + 1) * grain
    blocks = -(-capacity // block)
    return blocks, -(-capacity // blocks)
