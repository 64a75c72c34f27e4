"""Training models on one set of rows: scaling, random starts, row drawing and the schedule."""

from collections.abc import Callable, Generator, Iterable
from itertools import pairwise

import numpy as np

from objectives.arrays import Array
from objectives.network import Network
from objectives.symmetry import Symmetry
from search.method.loop import HISTORY, NOISE_WINDOWS
from search.method.optimiser import Optimiser
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.tying import Model, make_orbit

Augment = Callable[[Array, np.random.Generator], Array]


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
    ) -> None:
        self.recipe, self.x, self.y, self.classes = recipe, x, y.astype(np.int32), classes
        self.symmetry, self.augment = symmetry, augment or (lambda x, _: x)
        self.random, self.drawn = np.random.default_rng(recipe.seed), 0
        fields = x.reshape(-1, len(symmetry.fields)) if symmetry else x  # Items share a scale.
        self.centre = np.resize(fields.mean(axis=0, dtype=float), x.shape[1]).astype(np.float32)
        spread = np.resize(fields.std(axis=0, dtype=float), x.shape[1]).astype(np.float32)
        self.spread = np.where(spread > 0, spread, np.float32(1))
        self.rarity = np.bincount(self.y)[self.y] ** -float(recipe.balance)
        self.hardness = np.ones(len(y))  # Each row's running loss.
        copies = 16 if augment else 1  # Whether a model fits is judged on these rows.
        self.check = self.augment(np.tile(x, (copies, 1)), self.random), np.tile(self.y, copies)

    @property
    def epochs(self) -> int:
        return -(-self.drawn // len(self.y))

    def scaled(self, x: Array) -> Array:
        inputs = x.T.astype(np.float32, order="C")
        inputs -= self.centre[:, None]
        return np.divide(inputs, self.spread[:, None], out=inputs)

    def random_orbits(self, templates: Iterable[tuple[str, str]]) -> tuple[Array, list[Array]]:
        """First-layer neurons with random weights, and their ties."""
        rows, orbits = [], []
        for kind, reads in templates:
            ties = make_orbit(kind, reads, self.x.shape[1], self.symmetry)
            values = self.random.standard_normal(ties.max() + 1)
            uses = np.maximum(1, np.bincount(abs(ties[0]), minlength=len(values)))
            if kind in ("pair", "single"):
                values *= 2 / abs(values[1:] / uses[1:]).max() / uses
                values *= 1 if kind == "pair" else 0.5
            else:
                values /= np.sqrt(np.count_nonzero(ties[0]))
            rows.append(np.sign(ties) * values[abs(ties)])
            orbits.append(ties)
        return np.vstack(rows, dtype=np.float32), orbits

    def start(self) -> Model:
        widths = [*self.recipe.layers, self.classes]
        first, orbits = self.random_orbits(self.recipe.templates or [("free", "all")] * widths[0])
        sources = np.repeat(np.arange(len(orbits)), [len(orbit) for orbit in orbits])
        weights = [first]
        for inputs, outputs in pairwise([len(first), *widths[1:]]):
            matrix = self.random.standard_normal((outputs, inputs + 1), np.float32) / inputs**0.5
            weights.append(matrix[:, np.append(sources, -1)])
            sources = np.arange(outputs)
        return Model(tuple(weights), self.recipe.activations, tuple(orbits))

    def draw(self, count: int) -> tuple[Array, Array]:
        """Scaled rows, favouring rare classes and rows with a high running loss."""
        focus, hard = self.recipe.focus, np.sqrt(self.hardness)
        chance = (1 - focus) * self.rarity / self.rarity.sum() + focus * hard / hard.sum()
        edges = (np.cumsum(chance) * count + self.random.random()).astype(int)
        rows = np.repeat(np.arange(len(edges)), np.diff(edges, prepend=0))
        rows = np.resize(self.random.permutation(rows), count)
        return self.scaled(self.augment(self.x.take(rows, axis=0), self.random)), self.y[rows]

    def train(self, model: Model, epochs: int) -> Generator[Progress, None, Model]:
        """Warm the learning rate up, hold it, and take it down to zero over the last 40%."""
        recipe, batch = self.recipe, min(self.recipe.batch, len(self.y))
        optimiser = Optimiser(model, recipe.block, recipe.boost, recipe.decay)
        optimiser.sparsity = recipe.sparsity
        if recipe.noise:
            cells = batch * self.x.shape[1] + NOISE_WINDOWS
            optimiser.noise = recipe.noise * self.random.standard_normal(cells, np.float32)
        total, pool = epochs * len(self.y) // batch, (len(self.y) // batch // 64 + 1) * 64
        warm = min(HISTORY, total // 4 + 1)
        while (done := optimiser.steps) < total:
            steps = min(total - done, max(pool, 500 if recipe.block else 1000) if done else warm)
            rates = recipe.rate * np.interp([done, done + steps], [0.6 * total, total], [1, 0])
            if not done:  # The first gradients only measure the axes.
                rates *= [0, 0.03 if recipe.block else 1]
            x, y = self.draw(pool * batch)
            xs = np.ascontiguousarray(x.reshape(-1, pool, batch).swapaxes(0, 1))
            model = optimiser.run(xs, y.reshape(pool, batch), steps, *rates)
            self.drawn += steps * batch
            with np.errstate(all="ignore"):
                losses = model.losses(self.scaled(self.augment(self.x, self.random)), self.y)
            if not np.isfinite(losses).all():
                break
            self.hardness = 0.7 * self.hardness + 0.3 * (losses + 1e-12)
            yield Progress(self.epochs, model.layers, float(losses.mean()))
        return model

    def network(self, model: Model) -> Network:
        """Fold the scaling into the first layer, so that it takes the raw columns."""
        first = model.weights[0].astype(float)
        first[:, :-1] /= self.spread
        first[:, -1] -= np.sort(first[:, :-1] * self.centre).sum(axis=1)  # Sorted: ties stay exact.
        matrices = [first.astype(np.float32), *model.weights[1:]]
        weights = tuple(matrix[:, :-1].T.copy() for matrix in matrices)
        return Network(weights, tuple(m[:, -1].copy() for m in matrices), model.activations)

    def errors(self, model: Model) -> float:
        """Errors in a training set's worth of rows."""
        x, y = self.check
        return float((self.network(model).predict(x) != y).sum() * len(self.y) / len(y))
