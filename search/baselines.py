"""Textbook training, as a baseline: no scaling, tying, row weights or schedule."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from objectives.challenge import Rows
from objectives.network import Block, Network
from search.method.model import Model
from search.method.optimiser import Optimiser, Pace
from search.method.tying import make_orbit

# Keras's defaults, and the range of its "uniform" initialiser.
_BATCH, _PACE, _BETAS, _INITIAL_RANGE = 32, Pace(rate=1e-3), (0.9, 0.999), 0.05


def train_plainly(rows: Rows, layers: Sequence[int], classes: int, seed: int) -> Iterator[Network]:
    """A ReLU network under Adam, after each epoch, for as long as it is asked for."""
    random, columns = np.random.default_rng(seed), rows.x.shape[1]
    weights = tuple(
        np.pad(random.uniform(-_INITIAL_RANGE, _INITIAL_RANGE, (after, before)), [(0, 0), (0, 1)])
        for before, after in pairwise([columns, *layers, classes])
    )
    untied = (make_orbit("free", "all", columns, None),) * layers[0]
    blocks = tuple((Block("relu", 1),) * width for width in layers)
    optimiser = Optimiser(Model(weights, blocks, untied), betas=_BETAS)
    batch = min(_BATCH, len(rows))
    steps = len(rows) // batch
    while True:
        order = random.permutation(len(rows))[: steps * batch].reshape(steps, batch)
        xs = np.ascontiguousarray(rows.x[order].swapaxes(1, 2), np.float32)
        model = optimiser.run(xs, rows.y[order].astype(np.int32), steps, _PACE, _PACE)
        yield Network(
            tuple(matrix[:, :-1].T for matrix in model.weights),
            tuple(matrix[:, -1] for matrix in model.weights),
            model.runs,
        )
