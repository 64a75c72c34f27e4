"""Drawing each class's region in around its training rows."""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from search.method.model import Model

KEPT = 0.05  # The share of a class's narrowest margin that always stays.


def tightened(model: Model, x: Array, y: Array) -> Model:
    """Lower each class's bias by the margin that its rows do not need. None of them turns wrong.

    Training puts a boundary midway between two classes. But unseen rows stray only as far as
    the seen ones vary, so a class whose rows all score alike should claim little room.
    """
    logits, own = model.signals(x)[-1], (y, np.arange(len(y)))
    scores = logits[own]
    logits[own] = -np.inf
    margins, last = scores - logits.max(axis=0), model.weights[-1].copy()
    for label in np.unique(y):
        rows = margins[y == label]
        if len(rows) > 2:
            last[label, -1] -= max(0, (1 - KEPT) * rows.min() - rows.std())
    return replace(model, weights=(*model.weights[:-1], last))
