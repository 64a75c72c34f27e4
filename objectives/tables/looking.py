"""Quick models that show, before a search, what a table allows. They are seeded and subsampled."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.folds import DEFAULT_FOLDS, deal, sides

Folds = list[tuple[Array, Array]]

_QUICK_ROWS, _WIDE_ROWS, _CHECKED_ROWS = 2_500, 20_000, 10_000  # In each fold.
_VALUES_PER_ROW = 100  # A wider table is sampled more thinly.
_ROWS_OF_A_CLASS = 50  # A sample keeps this many of each class, so that rare ones are seen.
_WIDE_STEPS, _WIDE_BATCH, _WIDE_CHECKED = 1_800, 256, 2_000


@dataclass(frozen=True, eq=False)
class Guesses:
    """A model's probability of each class, on rows that it was not fitted on."""

    y: Array
    probabilities: Array

    @property
    def errors(self) -> int:
        return int((self.probabilities.argmax(axis=1) != self.y).sum())

    @property
    def accuracy(self) -> float:
        return round(1 - self.errors / len(self.y), 6)

    def recognises(self, number: int) -> bool:
        """Whether half of a class can be found for no more errors than giving it up would make."""
        rows = int((self.y == number).sum())
        if not rows:
            return False
        scores = self.probabilities[:, number]
        claimed = scores >= np.sort(scores[self.y == number])[(rows - 1) // 2]
        precision, chance = (self.y[claimed] == number).mean(), rows / len(self.y)
        return bool(precision >= max(0.5, chance + 0.3 * (1 - chance)))


def quick_guesses(rows: Rows, folds: Folds, alike: bool) -> dict[str, Guesses]:
    models = {
        "tree": DecisionTreeClassifier(min_samples_leaf=2, random_state=0),
        "linear": LogisticRegression(max_iter=30),
        "forest": ExtraTreesClassifier(12, random_state=0),
    }
    return _guess(models, rows, _joined(folds, rows.y) if alike else folds, _QUICK_ROWS)


def wide_guesses(rows: Rows, folds: Folds, alike: bool) -> Guesses:
    """Those of a wide network. If the folds are `alike`, the first few are enough."""
    folds = folds[: math.ceil(_WIDE_CHECKED / len(folds[0][1]))] if alike else folds
    batches = math.ceil(min(len(folds[0][0]), _WIDE_ROWS) / _WIDE_BATCH)
    width = max(rows.x.shape[1], int(rows.y.max()), _VALUES_PER_ROW) / _VALUES_PER_ROW
    epochs = math.ceil(_WIDE_STEPS / len(folds) / batches / math.sqrt(width))
    model = MLPClassifier(
        (64, 32),
        alpha=0.01,
        batch_size=_WIDE_BATCH,
        learning_rate_init=0.01,
        max_iter=epochs,
        random_state=0,
    )
    return _guess({"wide": model}, rows, folds, _WIDE_ROWS)["wide"]


def order_effect(rows: Rows, copies: Array | None) -> tuple[float, float] | None:
    """The accuracy on shuffled folds and on folds in order, if the second is clearly worse."""
    units = len(rows) if copies is None else len(np.unique(copies))
    if units < 2 * DEFAULT_FOLDS or (copies is None and _is_sorted_list(rows.x)):
        return None
    shuffled, ordered = (
        _guess(
            {"forest": ExtraTreesClassifier(4, random_state=0)},
            rows,
            sides(deal(rows.y, copies, in_order, DEFAULT_FOLDS)),
            _QUICK_ROWS,
        )["forest"]
        for in_order in (False, True)
    )
    more = ordered.errors - shuffled.errors
    beyond_chance = more > 3 * math.sqrt(ordered.errors + shuffled.errors)
    large = more > max(0.01 * len(ordered.y), min(shuffled.errors / 2, 0.05 * len(ordered.y)))
    return (shuffled.accuracy, ordered.accuracy) if beyond_chance and large else None


def _joined(folds: Folds, y: Array) -> Folds:
    """Fewer folds, if each still leaves more rows of every class to fit on than a sample takes."""
    counts = np.bincount(y)
    spare = 1 - max(_QUICK_ROWS / len(y), _ROWS_OF_A_CLASS / counts[counts > 0].min())
    together = max(1, min(int(spare * len(folds)), math.ceil(len(folds) / 2)))
    joined = []
    for start in range(0, len(folds), together):
        fits, checks = zip(*folds[start : start + together], strict=True)
        in_all = np.bincount(np.concatenate(fits)) == len(fits)
        joined.append((np.flatnonzero(in_all), np.concatenate(checks)))
    return joined


def _is_sorted_list(x: Array) -> bool:
    """Whether the rows enumerate cases: few values, small steps, and no row the same as the last.

    A recording that changed so little would often stand still.
    """
    x = x[:_CHECKED_ROWS]
    changed = (x[1:] != x[:-1]).mean(axis=1)
    few_values = all(len(np.unique(column)) <= 10 for column in x.T)
    return bool(few_values and changed.min() > 0 and np.median(changed) <= 1 / 3)


def _guess(models: dict[str, Any], rows: Rows, folds: Folds, most: int) -> dict[str, Guesses]:
    classes = int(rows.y.max()) + 1
    share = min(1, _VALUES_PER_ROW / max(rows.x.shape[1], classes))
    true = []
    found: dict[str, list[Array]] = {name: [] for name in models}
    for fit, check in folds:
        fit = _sample(fit, rows.y, max(500, round(most * share)))
        check = _sample(check, rows.y, max(500, round(_CHECKED_ROWS * share)))
        x, unseen = _scaled(rows.x[fit], rows.x[check])
        true.append(rows.y[check])
        for name, model in models.items():
            model = model if np.ptp(rows.y[fit]) else DummyClassifier()
            probabilities = np.zeros((len(check), classes), np.float32)
            with warnings.catch_warnings(action="ignore"):  # They are stopped early on purpose.
                model.fit(x, rows.y[fit])
                probabilities[:, model.classes_] = model.predict_proba(unseen)
            found[name].append(probabilities)
    return {name: Guesses(np.concatenate(true), np.vstack(found[name])) for name in models}


def _sample(indices: Array, y: Array, most: int) -> Array:
    """About `most` of these rows."""
    if len(indices) <= most:
        return indices
    counts = np.bincount(y[indices])
    least = min(_ROWS_OF_A_CLASS, most / len(counts))
    chance = np.maximum(most / len(indices), least / np.maximum(counts, 1))
    return np.asarray(indices[np.random.RandomState(0).rand(len(indices)) < chance[y[indices]]])


def _scaled(fit: Array, check: Array) -> tuple[Array, Array]:
    """Standardised, once wild values have been drawn in."""
    low, high = np.percentile(fit[:: 1 + len(fit) // 500].astype(float), [2, 98], axis=0)
    reach = np.where(high > low, 5 * (high - low), np.inf)
    fit, check = (np.clip(x, low - reach, high + reach) for x in (fit, check))
    mean, spread = fit.mean(axis=0), np.where(np.ptp(fit, axis=0) > 0, fit.std(axis=0), np.inf)
    return ((fit - mean) / spread).astype(np.float32), ((check - mean) / spread).astype(np.float32)
