"""The augmented track: training rows in other orders and under other names, less the test rows."""

from itertools import permutations

import numpy as np

from objectives.arrays import Array
from objectives.symmetry import Symmetry


class Augmenter:
    """Knows the test rows only so that it never returns one."""

    def __init__(self, symmetry: Symmetry, *unseen: Array) -> None:
        import pandas as pd  # Slow to load, and no other training needs it.

        fields, columns = len(symmetry.fields), np.arange(unseen[0].shape[1])
        items, rest = columns[: symmetry.columns].reshape(-1, fields), columns[symmetry.columns :]
        self.orders = np.array([np.append(order, rest) for order in permutations(items)])
        self.names = np.array([(0, *new) for new in permutations(range(1, symmetry.names + 1))])
        relabelled = symmetry.relabelled
        self.named = slice(0) if relabelled is None else slice(relabelled, symmetry.columns, fields)
        self.digits = 64**columns  # A row of small integers is one number.
        self.forbidden = pd.Index(np.vstack(unseen) @ self.digits).unique()

    def allows(self, x: Array) -> Array:
        return np.asarray(self.forbidden.get_indexer(x @ self.digits) < 0)

    def __call__(self, x: Array, random: np.random.Generator) -> Array:
        """Return one random variant of each allowed row, or the row if that is a test row."""
        order = self.orders.take(random.integers(len(self.orders), size=len(x)), axis=0)
        variants = x.take(order + np.arange(0, x.size, x.shape[1])[:, None])
        naming = random.integers(len(self.names), size=(len(x), 1)) * self.names.shape[1]
        variants[:, self.named] = self.names.take(variants[:, self.named] + naming)
        return np.where(self.allows(variants)[:, None], variants, x)
