"""The whole method: train a start, then shrink it while it still fits the training rows."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

from objectives.network import Network
from search.method.progress import Progress
from search.method.recipe import Move, Recipe
from search.method.removal import removals
from search.method.training import Trainer
from search.method.tying import Model
from search.method.widening import loosened, regrown


@dataclass(frozen=True)
class Step:
    """A network on the way down. `epochs` counts all training so far, undone attempts too."""

    network: Network
    recipe: Recipe
    epochs: int
    fits: bool


class Shrinker:
    """One model on its way down. Each move returns whether it left anything more to try."""

    def __init__(self, trainer: Trainer, allowed: int, max_epochs: int, max_width: int) -> None:
        self.trainer, self.recipe = trainer, trainer.recipe
        self.allowed, self.max_epochs, self.max_width = allowed, max_epochs, max_width
        self.near = 3 * allowed + len(trainer.y) / 5000  # Errors that more training may remove.
        self.moves: list[Move] = []
        self.smallest = math.inf
        self.regrows, self.loosened = self.recipe.regrows, 0

    def run(self) -> Iterator[Progress | Step]:
        """Yield each smallest-so-far network with at most `allowed` errors, or one with more."""
        epochs = min(self.recipe.start_epochs, self.max_epochs)
        self.model = yield from self.trainer.train(self.trainer.start(), epochs)
        self.errors, self.stride = self.trainer.errors(self.model), sum(self.model.layers)
        yield from self._report()
        while self.model.layers and self._has_time():
            if not ((yield from self._remove()) or (yield from self._regrow())):
                break
        if self.smallest == math.inf:
            yield self._step(fits=False)

    def _remove(self) -> Generator[Progress | Step, None, bool]:
        """Try the cheapest removals. Failing those, prepare for finer ones."""
        groups = len(self.model.orbits) + sum(self.model.layers[1:])
        self.stride = max(1, min(self.stride, groups // 12))
        if self.errors > self.allowed:
            return False
        options = removals(self.model, *self.trainer.draw(4096), self.stride)
        for smaller in options[: self.recipe.tries]:
            smaller, errors = yield from self._retrain(smaller)
            if errors <= self.allowed:
                self._keep("shrink", smaller, errors)
                yield from self._report()
                return True
        if options and self.stride > 1:
            self.stride //= 2
            return True
        return bool(options) and self._loosen()

    def _loosen(self) -> bool:
        symmetry = self.trainer.symmetry
        if not symmetry or self.loosened >= self.recipe.loosenings:
            return False
        self.loosened += 1
        looser = loosened(self.model, symmetry.items - self.loosened, len(symmetry.fields))
        self._keep("loosen", looser, self.errors)
        return True

    def _regrow(self) -> Generator[Progress | Step, None, bool]:
        if not self.regrows or self.errors >= 200 * self.near:
            return False
        self.regrows -= 1
        wider = regrown(self.model, self.trainer)
        if max(wider.layers) <= self.max_width:
            wider, errors = yield from self._retrain(wider)
            if errors <= self.allowed or errors < 0.8 * self.errors:
                self._keep("regrow", wider, errors)
                yield from self._report()
        return True

    def _retrain(self, model: Model) -> Generator[Progress, None, tuple[Model, float]]:
        """One round of training, and more while each halves the errors that are left."""
        errors = math.inf
        while self._has_time():
            model = yield from self.trainer.train(model, self.recipe.retrain_epochs)
            before, errors = errors, self.trainer.errors(model)
            if not self.allowed < errors <= min(self.near, before / 2):
                break
        return model, errors

    def _has_time(self) -> bool:
        return self.trainer.epochs + self.recipe.retrain_epochs <= self.max_epochs

    def _keep(self, kind: str, model: Model, errors: float) -> None:
        self.moves.append(Move(self.trainer.epochs, kind, self.model.layers, model.layers))
        self.model, self.errors = model, errors

    def _report(self) -> Iterator[Step]:
        size = sum(self.model.layers)
        if self.errors <= self.allowed and size <= self.smallest:
            if size < self.smallest:
                self.smallest, self.regrows = size, self.recipe.regrows
            yield self._step(fits=True)

    def _step(self, fits: bool) -> Step:
        recipe = replace(self.recipe, moves=tuple(self.moves))
        return Step(self.trainer.network(self.model), recipe, self.trainer.epochs, fits)
