"""Runs the compiled loop on a model, and keeps its state between calls."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from objectives.arrays import Array
from search.method.loop import HISTORY, NOISE_WINDOWS, Settings, compile_loop, ready_noise
from search.method.model import Model
from search.method.packing import Packing


class Pace(NamedTuple):
    """The settings that change as training goes on."""

    rate: float
    noise: float = 0.0
    leniency: float = 0.0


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
    window: int | None = None  # Where in the ready-made noise to begin, if any is to be added.
    is_lenient: bool = False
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

    def run(self, xs: Array, ys: Array, steps: int, first: Pace, last: Pace) -> Model:
        """Cycle through float32 (batches, features, batch) and int32 (batches, batch) arrays."""
        start, end = np.array([self._settings(0, first), self._settings(steps, last)])
        plan = np.array([start, (end - start) / steps], np.float32)
        state = self.values, self.mean, self.square
        wiring = self.packing.index, self.packing.sign, self.packing.choices
        noise = None if self.window is None else ready_noise(xs[0].size)
        data = xs, ys, noise, self.is_lenient
        results = self.loop(state, wiring, self.axes, data, plan, np.array(steps, np.int32))
        self.values, self.mean, self.square, history = map(np.asarray, results)
        self.steps += steps
        if self.axes is not None and np.isfinite(history).all():
            self.axes = self._turn(self.axes, history)
        return self.packing.unpack(self.values)

    def _settings(self, later: int, pace: Pace) -> Settings:
        return Settings(
            step=self.steps + later,
            window=((self.window or 0) + self.steps) % NOISE_WINDOWS + later,
            decay=self.decay,
            sparsity=self.sparsity,
            boost=self.boost if self.steps else 0,
            beta1=self.betas[0],
            beta2=self.betas[1],
            **pace._asdict(),
        )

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
