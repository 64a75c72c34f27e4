"""The whole method: train a start, then shrink it while it still fits the training rows."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

from objectives.network import Network
from search.events import Progress
from search.recipe import Recipe
from search.removal import removals
from search.training import Trainer
from search.tying import Model
from search.widening import loosened, regrown


@dataclass(frozen=True)
class Step:
    """A network on the way down. `epochs` counts all training so far, undone attempts too."""

    network: Network
    recipe: Recipe
    epochs: int
    fits: bool


def shrink(
    trainer: Trainer, allowed: int, max_epochs: int, max_width: int
) -> Iterator[Progress | Step]:
    """Yield each smallest-so-far network with at most `allowed` errors, or one that has more."""
    recipe, symmetry = trainer.recipe, trainer.symmetry
    path: list[tuple[int, str]] = []

    def retrain(model: Model) -> Generator[Progress, None, tuple[Model, float]]:
        """One round of training, and more while each halves the errors that are left."""
        errors = before = float("inf")
        while allowed < errors <= before / 2 and (errors == before or errors <= near):
            if trainer.epochs + recipe.retrain_epochs > max_epochs:
                break
            model = yield from trainer.train(model, recipe.retrain_epochs)
            before, errors = errors, trainer.errors(model)
        return model, errors

    def note(verb: str, old: Model, new: Model) -> None:
        shapes = ("-".join(map(str, each.layers)) for each in (old, new))
        path.append((trainer.epochs, "{} {} to {}".format(verb, *shapes)))

    def step(model: Model, fits: bool) -> Step:
        so_far = replace(recipe, removals=tuple(path))
        return Step(trainer.network(model), so_far, trainer.epochs, fits)

    near = 3 * allowed + len(trainer.y) / 5000
    model = yield from trainer.train(trainer.start(), min(recipe.start_epochs, max_epochs))
    errors, smallest = trainer.errors(model), float("inf")
    stride, regrows, loosenings, is_new = sum(model.layers), recipe.regrows, 0, True
    while True:
        if is_new and errors <= allowed and sum(model.layers) <= smallest:
            regrows = recipe.regrows if sum(model.layers) < smallest else regrows
            smallest, is_new = sum(model.layers), False
            yield step(model, True)
        if not model.layers or trainer.epochs + recipe.retrain_epochs > max_epochs:
            break
        stride = max(1, min(stride, (len(model.orbits) + sum(model.layers[1:])) // 12))
        options = removals(model, *trainer.draw(4096), stride) if errors <= allowed else []
        for smaller in options[: recipe.tries]:
            smaller, left = yield from retrain(smaller)
            if left <= allowed:
                note("shrink", model, smaller)
                model, errors, is_new = smaller, left, True
                break
        else:
            if options and stride > 1:
                stride //= 2
            elif options and symmetry and loosenings < recipe.loosenings:
                loosenings += 1
                model = loosened(model, symmetry.items - loosenings, len(symmetry.fields))
                note("loosen", model, model)
            elif regrows and errors < 200 * near:
                regrows, wider = regrows - 1, regrown(model, trainer)
                if max(wider.layers) > max_width:
                    continue
                wider, left = yield from retrain(wider)
                if left <= allowed or left < 0.8 * errors:
                    note("regrow", model, wider)
                    model, errors, is_new = wider, left, True
            else:
                break
    if smallest == float("inf"):
        yield step(model, False)
