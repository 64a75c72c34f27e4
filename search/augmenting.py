"""The augmented track: training rows in other orders and under other names, less the test rows."""

from itertools import permutations

import numpy as np
import pandas as pd

from objectives.arrays import Array
from objectives.challenge import Symmetry


class Augmenter:
    """Knows the test rows only so that it never returns one."""

    def __init__(self, symmetry: Symmetry, *unseen: Array) -> None:
        fields = len(symmetry.fields)
        columns = np.arange(symmetry.items * fields).reshape(-1, fields)
        self.orders = np.array([np.ravel(order) for order in permutations(columns)])
        self.names = np.array([(0, *new) for new in permutations(range(1, symmetry.names + 1))])
        self.named = slice(symmetry.relabelled, None, fields)
        self.digits = 64 ** np.arange(columns.size)  # A row of small integers is one number.
        self.forbidden = pd.Index(np.vstack(unseen) @ self.digits).unique()

    def __call__(self, x: Array, random: np.random.Generator) -> Array:
        """Return one random variant of each row."""
        variants, pending = np.empty_like(x), np.arange(len(x))
        for _ in range(100):
            order = self.orders.take(random.integers(len(self.orders), size=len(pending)), axis=0)
            rows = x.take(order + pending[:, None] * x.shape[1])
            naming = random.integers(len(self.names), size=(len(rows), 1)) * self.names.shape[1]
            rows[:, self.named] = self.names.take(rows[:, self.named] + naming)
            variants[pending] = rows
            pending = pending[self.forbidden.get_indexer(pd.Index(rows @ self.digits)) >= 0]
            if not len(pending):
                return variants
        raise ValueError("the test rows hold nearly every variant of a training row")
