"""The search space of a challenge with no symmetry.

Some tables are hard to generalise from and others are hard to fit, so there are two styles of
training: `smooth` adds noise and a pull towards zero, and `sharp` takes whitened steps.
"""

from itertools import pairwise
from typing import Any

from optuna import Trial

from search.method.recipe import Recipe
from search.problem import Problem
from search.spaces.presets import preset
from search.spaces.standing import Standing

_FIRST_WIDTH = 12
_OUTLINE = ("style", "activation0")
_REGULARISATION = ("noise", "root_sparsity", "sharp_noise")
_USUAL: dict[str, dict[str, Any]] = {
    "smooth": {"activation0": "relu", "rate": 0.01, "noise": 0.5, "root_sparsity": 0.22},
    "sharp": {"activation0": "gaussian", "rate": 0.025, "sharp_noise": 0.01},
}


def choose_recipe(trial: Trial, problem: Problem, seed: int, standing: Standing) -> Recipe:
    with preset(trial, _preset_params(problem, trial.number, standing.params)):
        return suggest_recipe(trial, problem, seed, standing.smallest)


def _preset_params(problem: Problem, number: int, best: dict[str, Any]) -> dict[str, Any]:
    """What a trial takes as given. `best` holds the parameters of the best trial so far.

    The first four try each style, with no hidden layer and then with one. After them, two trials
    in three keep the best one's outline, and one of those its regularisation too: a search is too
    short to keep finding them again.
    """
    if number >= 4:
        if number % 3 == 0 or "width0" not in best:
            return {}
        kept = _OUTLINE + (_REGULARISATION if number % 3 == 1 else ())
        depth = sum(name.startswith("width") for name in best)
        return _at_depth(depth) | {name: best[name] for name in kept if name in best}
    rows, columns = problem.challenge.train.x.shape
    style = "sharp" if (rows > 100 * columns) != number % 2 else "smooth"
    fixed = _at_depth(number // 2) | _USUAL[style] | {"style": style, "length": 1.0, "decay": 0.005}
    if fixed["activation0"] not in problem.activations:
        del fixed["activation0"]
    return fixed


def suggest_recipe(trial: Trial, problem: Problem, seed: int, smallest: int | None) -> Recipe:
    """`smallest` is the size to beat. Starts are a little wider, or grow until one passes."""
    challenge, choices = problem.challenge, sorted(problem.activations)
    rules, (rows, columns) = challenge.rules, challenge.train.x.shape
    size = _FIRST_WIDTH + 3 * trial.number if smallest is None else smallest
    deepest = min(rules.max_depth, 1 + trial.number // 6, size)
    layers: list[int] = []
    activations: list[str] = []
    for i in range(deepest):
        if trial.suggest_categorical(f"after{i}", ["stop", "deeper"]) == "stop":
            break
        low, high = (2, size // 2 + 2) if i else (size, size + size // 4 + 2)
        widths = min(low, rules.max_width), min(high, rules.max_width)
        layers.append(trial.suggest_int(f"width{i}", *widths))
        activations.append(trial.suggest_categorical(f"activation{i}", choices))
    settings: dict[str, Any]
    if trial.suggest_categorical("style", list(_USUAL)) == "smooth":
        noise = trial.suggest_float("noise", 0.1, 0.9)
        settings = {"noise": noise, "sparsity": trial.suggest_float("root_sparsity", 0, 0.5) ** 2}
    else:
        weights = sum(a * b for a, b in pairwise([columns, *layers, len(challenge.classes)]))
        block = 256 if weights < 1000 else 32 if weights < 4000 else 0  # Whitening costs time.
        settings = {"noise": trial.suggest_float("sharp_noise", 0.003, 0.3, log=True)}
        settings |= {"block": block, "boost": 0.1}
    # Lengths are chosen in steps, since an epoch of a small table is only a step or two.
    batch = min(rows // 2, 128 if rows < 10_000 else 512)
    steps = 1500 * trial.suggest_float("length", 0.7, 2.5, log=True) * max(1, rows / 20_000) ** 0.5
    epochs = min(steps * batch / rows, rules.max_epochs / 4)
    return Recipe(
        seed=seed,
        layers=tuple(layers),
        activations=tuple(activations),
        rate=trial.suggest_float("rate", 5e-3, 4e-2, log=True),
        decay=trial.suggest_float("decay", 1e-3, 0.03, log=True),
        batch=batch,
        balance=0.0,  # Every error counts the same, and hard rows are often mislabelled ones.
        focus=0.0,
        start_epochs=max(1, round(epochs)),
        retrain_epochs=max(1, round(epochs / (2 if settings.get("block") else 3))),
        tries=1,
        **settings,
    )


def _at_depth(depth: int) -> dict[str, Any]:
    return {f"after{i}": "deeper" if i < depth else "stop" for i in range(depth + 1)}
