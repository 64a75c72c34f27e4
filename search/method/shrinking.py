"""The whole method: make a model fit the training rows, then shrink it while it still does."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from objectives.activations import ACTIVATIONS
from objectives.network import Network
from search.method.bumps import blurred, with_period
from search.method.margins import tightened
from search.method.model import Model
from search.method.progress import Progress
from search.method.recipe import Move, Recipe
from search.method.removal import removals, trimmed
from search.method.screening import grown
from search.method.training import Trainer
from search.method.widening import loosened, regrown

Result = TypeVar("Result")
Training = Generator[Progress, None, Result]  # Reports as it goes, and then returns.
ROWS = 4096  # Drawn to choose a move.


@dataclass(frozen=True)
class Step:
    """A network on the way down. `epochs` counts all training so far, undone attempts too."""

    network: Network
    recipe: Recipe
    epochs: int
    fits: bool


@dataclass(frozen=True)
class State:
    """A trained model, its training errors, and the moves that led to it."""

    model: Model
    errors: float
    moves: tuple[Move, ...] = ()


def _size_then_errors(state: State) -> tuple[int, float]:
    return state.model.size, state.errors


class Shrinker:
    """One model on its way down. Each move returns the state that it reached, or None."""

    def __init__(self, trainer: Trainer, allowed: int, max_epochs: int, max_width: int) -> None:
        self.trainer, self.recipe = trainer, trainer.recipe
        self.allowed, self.max_epochs, self.max_width = allowed, max_epochs, max_width
        self.near = 3 * allowed + len(trainer.y) / 5000  # Errors that more training may remove.
        self.regrows, self.loosened, self.stride = self.recipe.regrows, 0, math.inf
        self.has_trimmed, self.skips = False, self.recipe.skips
        self.periodic = next((n for n in self.recipe.palette if ACTIVATIONS[n].repeats), None)
        self.closest: State | None = None  # The best of the removals that nearly fitted.

    def run(self, parent: Step | None = None) -> Iterator[Progress | Step]:
        """Yield each smallest-so-far network with at most `allowed` errors, or one with more."""
        last = yield from (self._continue(parent) if parent else self._start())
        state: State | None = yield from self._repair(last, self.recipe.ceiling)
        smallest = math.inf
        while state:
            last = state
            if self._fits(state) and state.model.size <= smallest:
                if state.model.size < smallest:
                    smallest, self.regrows = state.model.size, self.recipe.regrows
                if not (parent and state.moves == parent.recipe.moves):
                    yield self._step(state)
            state = (
                (yield from self._trim(state))
                or (yield from self._remove(state))
                or (yield from self._loosen(state))
                or (yield from self._regrow(state))
            )
        if smallest == math.inf:
            yield self._step(last)
        elif self.closest and self.closest.model.size < smallest:
            yield self._step(self.closest)

    def _start(self) -> Training[State]:
        model = self.trainer.start()
        if model.layers == (0,):
            model = self._grown(model, self.recipe.ceiling) or model
        model = yield from self.trainer.train(model, min(self.recipe.start_epochs, self.max_epochs))
        return State(model, self.trainer.errors(model))

    def _continue(self, parent: Step) -> Training[State]:
        model = self.trainer.take_over(parent.network, parent.epochs)
        strides = (sum(m.before) - sum(m.after) for m in parent.recipe.moves if m.kind == "shrink")
        self.stride = min(strides, default=math.inf)
        state = State(model, self.trainer.errors(model), parent.recipe.moves)
        if (epochs := min(self.recipe.further_epochs, self.max_epochs - parent.epochs)) <= 0:
            return state
        model = yield from self.trainer.train(model, epochs)
        return State(model, self.trainer.errors(model), self._after(state, "continue", model))

    def _repair(self, state: State, ceiling: int) -> Training[State]:
        """Give periods and grow until the model fits, or until too many moves have not helped."""
        misses = 0
        while not self._fits(state):
            for kind, model in self._repairs(state.model, ceiling):
                if misses >= self.recipe.grows or not self._has_time():
                    return state
                tried = yield from self._try(state, kind, model)
                if tried.errors - self.allowed < 0.75 * (state.errors - self.allowed):
                    state = tried
                    break
                misses += 1
            else:
                break
        return state

    def _repairs(self, model: Model, ceiling: int) -> Iterator[tuple[str, Model]]:
        """What to try, in order, on a model that does not fit."""
        if not (self.recipe.grows and self.trainer.network(model).finite):
            return
        if periodic := self._with_period(model):
            yield "period", periodic
        if wider := self._grown(model, ceiling):
            yield "grow", wider
        if softer := blurred(model):
            yield "blur", softer
        while wider := self._grown(model, ceiling):
            yield "grow", wider

    def _trim(self, state: State) -> Training[State | None]:
        if self.has_trimmed or not (self._fits(state) and self._has_time()):
            return None
        self.has_trimmed = True
        if not (model := trimmed(state.model, *self.trainer.draw(ROWS), self.trainer.symmetry)):
            return None
        tried = yield from self._try(state, "trim", model)
        return tried if self._fits(tried) else None

    def _remove(self, state: State) -> Training[State | None]:
        """Try the cheapest removals, and failing those, finer ones."""
        model = state.model
        stride = int(max(1, min(self.stride, sum(map(len, model.blocks)) // 12)))
        while stride and self._fits(state) and self._has_time():
            self.stride = stride
            options = removals(model, *self.trainer.draw(ROWS), stride)
            first, self.skips = max(0, min(self.skips, len(options) - 1)), 0
            for smaller in options[first : first + self.recipe.tries]:
                tried = yield from self._try(state, "shrink", smaller)
                # A period can stand in for what was removed. New neurons alone would memorise.
                if self.periodic and tried.errors < 10 * self.near:
                    tried = yield from self._repair(tried, model.size - 1)
                if self._fits(tried):
                    return tried
                if self.recipe.keeps_misses and tried.errors < 3 * self.near:
                    self.closest = min(self.closest or tried, tried, key=_size_then_errors)
            stride //= 2
        return None

    def _loosen(self, state: State) -> Training[State | None]:
        """Untie items one by one, until that lets something be removed."""
        symmetry = self.trainer.symmetry
        while symmetry and self._fits(state) and self.loosened < self.recipe.loosenings:
            self.loosened += 1
            model = loosened(state.model, symmetry.items - self.loosened, len(symmetry.fields))
            state = State(model, state.errors, self._after(state, "loosen", model))
            if smaller := (yield from self._remove(state)):
                return smaller
        return None

    def _regrow(self, state: State) -> Training[State | None]:
        trainer = self.trainer
        while self.regrows and state.model.layers and state.errors < 200 * self.near:
            self.regrows -= 1
            wider = regrown(state.model, self.recipe, trainer.symmetry, trainer.random)
            if max(wider.layers) <= self.max_width and self._has_time():
                tried = yield from self._try(state, "regrow", wider)
                if self._fits(tried) or tried.errors < 0.8 * state.errors:
                    return tried
        return None

    def _try(self, state: State, kind: str, model: Model) -> Training[State]:
        """One round of training, and more while each halves the errors that are left."""
        errors = math.inf
        while self._has_time():
            model = yield from self.trainer.train(model, self.recipe.retrain_epochs)
            before, errors = errors, self.trainer.errors(model)
            if not self.allowed < errors <= min(self.near, before / 2):
                break
        return State(model, errors, self._after(state, kind, model))

    def _grown(self, model: Model, ceiling: int) -> Model | None:
        if not model.layers:
            return None
        trainer, palette = self.trainer, self.recipe.palette
        room = min(ceiling - model.size, self.max_width - model.layers[-1])
        # A period is easier to find for a group that is already trained.
        names = [name for name in palette if ACTIVATIONS[name].repeats not in palette]
        sample = trainer.sample(model, ROWS // 2)
        return grown(model, sample, names, room, trainer.symmetry, trainer.random)

    def _with_period(self, model: Model) -> Model | None:
        if not self.periodic:
            return None
        x, y = self.trainer.draw(ROWS // 4)
        return with_period(model, x, y, self.periodic, self.trainer.random)

    def _fits(self, state: State) -> bool:
        return state.errors <= self.allowed

    def _has_time(self) -> bool:
        return self.trainer.epochs + self.recipe.retrain_epochs <= self.max_epochs

    def _after(self, state: State, kind: str, model: Model) -> tuple[Move, ...]:
        return (*state.moves, Move(self.trainer.epochs, kind, state.model.layers, model.layers))

    def _step(self, state: State) -> Step:
        model = state.model
        if self.recipe.tighten and self._fits(state):
            x, y = self.trainer.check
            model = tightened(model, self.trainer.scaled(x), y)
        network, recipe = self.trainer.network(model), replace(self.recipe, moves=state.moves)
        return Step(network, recipe, self.trainer.epochs, self._fits(state))
