"""Training models on one set of rows: how rows are drawn, and the learning rate's schedule."""

from collections.abc import Callable, Generator
from functools import cached_property

import numpy as np

from objectives.arrays import Array
from objectives.network import Network
from objectives.symmetry import Symmetry
from search.method.drift import drift_of
from search.method.loop import HISTORY, NOISE_WINDOWS
from search.method.model import Model
from search.method.optimiser import Optimiser, Pace
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.scaling import Scaling
from search.method.screening import Sample
from search.method.starting import random_start

Augment = Callable[[Array, np.random.Generator], Array]
_SCALING_CELLS = 1 << 22


class Trainer:
    """Sees the training rows alone. The same recipe and rows always give the same weights."""

    def __init__(
        self,
        recipe: Recipe,
        x: Array,
        y: Array,
        classes: int,
        symmetry: Symmetry | None = None,
        augment: Augment | None = None,
        rows: Array | None = None,
    ) -> None:
        """Given `rows`, it trains on those of `x` alone, and keeps no copy of them."""
        self._table, self._rows = x, np.arange(len(y)) if rows is None else rows
        self.recipe, self.y, self.classes = recipe, y[self._rows].astype(np.int32), classes
        self.columns, self.symmetry = x.shape[1], symmetry
        self.augment, self._copies = augment or (lambda x, _: x), 16 if augment else 1
        self.random, self.drawn = np.random.default_rng(recipe.seed), 0
        self.scaling = Scaling.of(self.take(self.spread_evenly(_SCALING_CELLS)), symmetry)
        self.rarity = np.bincount(self.y)[self.y] ** -float(recipe.balance)
        self.hardness = np.ones(len(self.y))  # Each row's running loss.

    @property
    def x(self) -> Array:
        return self._table if len(self.y) == len(self._table) else self.take(np.s_[:])

    @cached_property
    def check(self) -> tuple[Array, Array]:
        """The rows on which a model is judged to fit."""
        x = self.augment(np.tile(self.x, (self._copies, 1)), self.random)
        return x, np.tile(self.y, self._copies)

    def take(self, rows: Array | slice) -> Array:
        return self._table.take(self._rows[rows], axis=0)

    def spread_evenly(self, cells: int) -> Array:
        """Every row, or as many from all over as hold about this many cells."""
        if len(self.y) * self.columns <= cells:
            return np.arange(len(self.y))
        return np.random.default_rng(0).permutation(len(self.y))[: cells // self.columns]

    @property
    def epochs(self) -> int:
        return -(-self.drawn // len(self.y))

    def scaled(self, x: Array) -> Array:
        return self.scaling.inputs(x)

    def start(self) -> Model:
        model = random_start(self.recipe, self.columns, self.classes, self.symmetry, self.random)
        if model.layers == (0,):  # Or the first neurons to grow would be spent on the class sizes.
            shares = np.bincount(self.y, self.rarity, self.classes) / self.rarity.sum()
            model.weights[-1][:, -1] = np.log(shares + 1e-6)
        return model

    def take_over(self, network: Network, epochs: int) -> Model:
        """Continue from a stored network, and from the epochs that it has already used."""
        self.drawn = epochs * len(self.y)
        model = self.scaling.model(network, self.symmetry)
        if self.recipe.focus:
            self.hardness = self._losses(model) + 1e-12
        return model

    def draw(self, count: int) -> tuple[Array, Array]:
        """Scaled rows, favouring rare classes and rows with a high running loss."""
        rows = self._drawn_rows(count)
        x = self._inputs(self.take(rows))
        if self.recipe.drift:
            x += self._drift[:, None] * self.random.standard_normal(x.shape, np.float32)
        return x, self.y[rows]

    def sample(self, model: Model, count: int) -> Sample:
        """Up to `count` rows that stand for all: the model's hardest, and weighted easy ones."""
        x = self._inputs(self.x)
        hard = np.sqrt(np.maximum(model.losses(x, self.y), 1e-12))
        chance = np.minimum(1, count / 2 * (1 / len(hard) + hard / hard.sum()))
        rows = np.flatnonzero(self.random.random(len(hard)) < chance)
        return Sample(x[:, rows], self.y[rows], (1 / chance[rows]).astype(np.float32))

    def train(
        self, model: Model, epochs: int, settles: bool = False
    ) -> Generator[Progress, None, Model]:
        """Warm the learning rate up, hold it, and take it down to zero over the last 40%.

        If it `settles`, the noise cools and the loss grows lenient along the way.
        """
        recipe, batch = self.recipe, min(self.recipe.batch, len(self.y))
        optimiser = Optimiser(
            model,
            block=recipe.block,
            boost=recipe.boost,
            decay=recipe.decay,
            sparsity=recipe.sparsity,
            window=int(self.random.integers(NOISE_WINDOWS)) if recipe.noise else None,
            is_lenient=bool(recipe.rungs),
            spare=recipe.palette if recipe.rungs else (),
            room=max([recipe.room, *recipe.layers]),
        )
        total = epochs * len(self.y) // batch
        pool = recipe.pool or (len(self.y) // batch // 64 + 1) * 64
        passes = 16 if recipe.focus else 64  # Over one pool. Hard rows change as training goes on.
        between_draws = max(pool, min(passes * pool, 500 if recipe.block else 1000))
        warm = min(HISTORY, total // 4 + 1)
        while (done := optimiser.steps) < total:
            steps = min(total - done, between_draws if done else warm)
            first, last = (self._pace(step / total, settles) for step in (done, done + steps))
            if not done:  # The first gradients only measure the axes.
                first = first._replace(rate=0)
                last = last._replace(rate=last.rate * (0.03 if recipe.block else 1))
            x, y = self.draw(pool * batch)
            xs = np.ascontiguousarray(x.reshape(-1, pool, batch).swapaxes(0, 1))
            model = optimiser.run(xs, y.reshape(pool, batch), steps, first, last)
            self.drawn += steps * batch
            with np.errstate(all="ignore"):
                losses = (
                    self._losses(model) if recipe.focus else model.losses(x[:, :1024], y[:1024])
                )
            if not np.isfinite(losses).all():
                break
            if recipe.focus:
                self.hardness = 0.7 * self.hardness + 0.3 * (losses + 1e-12)
            yield Progress(self.epochs, model.layers, float(losses.mean()))
        return model

    def network(self, model: Model) -> Network:
        return self.scaling.network(model)

    def errors(self, model: Model) -> float:
        """Errors in a training set's worth of rows."""
        x, y = self.check
        return float((self.network(model).predict(x) != y).sum() * len(self.y) / len(y))

    def _drawn_rows(self, count: int) -> Array:
        """Each row as near to its share of `count` as can be, in a random order."""
        focus = self.recipe.focus
        if not (focus or self.recipe.balance) and count <= len(self.y):  # Quick on any table.
            return self.random.choice(len(self.y), count, replace=False)
        hard = np.sqrt(self.hardness)
        chance = (1 - focus) * self.rarity / self.rarity.sum() + focus * hard / hard.sum()
        edges = (np.cumsum(chance) * count + self.random.random()).astype(int)
        rows = np.repeat(np.arange(len(edges)), np.diff(edges, prepend=0))
        return np.resize(self.random.permutation(rows), count)

    @cached_property
    def _drift(self) -> Array:
        rows = np.sort(self.spread_evenly(_SCALING_CELLS))
        return self.recipe.drift * drift_of(self.scaled(self.take(rows)), self.y[rows])

    def _inputs(self, x: Array) -> Array:
        return self.scaled(self.augment(x, self.random))

    def _losses(self, model: Model) -> Array:
        with np.errstate(all="ignore"):
            return model.losses(self._inputs(self.x), self.y)

    def _pace(self, share: float, settles: bool) -> Pace:
        recipe, settled = self.recipe, share if settles else 0
        return Pace(
            rate=recipe.rate * min(1, (1 - share) / 0.4),
            noise=recipe.noise * (1 - recipe.cooling * settled),
            leniency=recipe.leniency * settled,
        )
