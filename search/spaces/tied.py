"""The search space of a challenge with a symmetry: a fresh start, and how to train it.

Nothing here says which field gets which orbit, activation or period. Growing finds that from the
training rows, or the sampler does from earlier trials.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from optuna import Trial

from objectives.activations import ACTIVATIONS
from objectives.challenge import Challenge
from objectives.symmetry import Symmetry
from search.method.recipe import Recipe
from search.method.tying import Template, make_orbit
from search.method.wiring import SPARE
from search.problem import Problem
from search.spaces.effort import allowance, epoch_effort, weights_of
from search.spaces.standing import Standing

FIRST_LAYERS = ("grown", "tied", "plain")
_BATCH = 512
_MOST_TEMPLATES = {"pair": 2, "single": 2, "whole": 2, "free": 4}  # For each field.
_USUAL: dict[str, Any] = {
    **{"rate": 0.015, "decay": 1e-4, "block": 256, "boost": 0.1, "shortcut": True},
    **{"start_steps": 25_000, "retrain_steps": 7500, "tries": 1, "loosenings": 1, "regrows": 1},
}
_USUAL_PLAIN: dict[str, Any] = {"first_layer": "plain", "sparsity": 3e-3, "block": 32, "boost": 0}


def suggest_recipe(trial: Trial, problem: Problem, seed: int, standing: Standing) -> Recipe:
    """Build a start layer by layer, then choose how to train and shrink it."""
    challenge, start = problem.challenge, _suggest_start(trial, problem, seed)
    is_plain = not start.templates and start.layers != (0,)
    epochs = epochs_for(trial.suggest_int("start_steps", 2000, 40_000, log=True), challenge)
    affordable = allowance(standing) / epoch_effort(start.layers, challenge)
    weights = weights_of(start.layers, challenge)
    widest_block = 256 if weights < 3000 else 32 if weights < 8000 else 0  # Whitening costs time.
    palette = _palette(start.activations[-1], problem)
    # Only the last hidden layer can grow by screening, and only the first can hold orbits.
    can_grow = len(start.layers) == 1 and not is_plain
    has_periods = any(ACTIVATIONS[name].repeats for name in palette)
    return replace(
        start,
        rate=trial.suggest_float("rate", 2e-3, 4e-2, log=True),
        decay=trial.suggest_float("decay", 1e-4, 2e-2, log=True),
        sparsity=trial.suggest_float("sparsity", 1e-4, 2e-2, log=True) if is_plain else 0.0,
        block=min(trial.suggest_categorical("block", [0, 32, 256]), widest_block),
        boost=trial.suggest_float("boost", 0, 0.25),
        batch=_BATCH,
        start_epochs=int(max(1, min(epochs, affordable))),
        retrain_epochs=epochs_for(
            trial.suggest_int("retrain_steps", 4000, 16_000, log=True), challenge
        ),
        tries=trial.suggest_int("tries", 1, 3),
        loosenings=0 if is_plain or has_periods else _suggest_loosenings(trial, challenge),
        regrows=trial.suggest_int("regrows", 0, 4),
        palette=palette,
        grows=trial.suggest_int("grows", 1, 5) if can_grow else 0,
        ceiling=ceiling_for(problem, standing),
        tighten=True,
    )


def usual_params(problem: Problem) -> dict[str, Any]:
    """General priors: grow tied bumps from nothing, or without bumps, shrink two wide layers."""
    symmetry = problem.challenge.symmetry
    assert symmetry
    if bumps := [name for name in problem.activations if ACTIVATIONS[name].bump]:
        growing = {"first_layer": "grown", "activation0": bumps[0], "grows": 4, "regrows": 0}
        return _USUAL | growing | {"start_steps": 3000, "retrain_steps": 5000}
    name, rules = problem.activations[0], problem.challenge.rules
    deep = _USUAL | {"depth": min(2, rules.max_depth), "activation0": name, "activation1": name}
    if problem.track == "augmented":  # Its rows teach the symmetry, so nothing need be tied.
        return deep | _USUAL_PLAIN | _widths([min(32, rules.max_width)] * 2)
    fields = symmetry.fields
    most = {f"{kind}s_on_{field}": n for kind, n in _MOST_TEMPLATES.items() for field in fields}
    tied = {"first_layer": "tied", "reads_all": False, "width1": min(8, rules.max_width)}
    return deep | most | tied


def far_flung_params(problem: Problem, visit: int, random: np.random.Generator) -> dict[str, Any]:
    """Each depth in turn, at any widths. Left alone, a sampler stays near what first passed."""
    rules = problem.challenge.rules
    depth = rules.max_depth - 3 * visit % rules.max_depth
    widths = np.rint(rules.max_width ** random.uniform(0.3, 1, depth)).astype(int).tolist()
    first_layer = ("plain", "tied")[visit // 2 % 2]
    return {"first_layer": first_layer, "depth": depth} | _widths(widths)


def given_params(layers: tuple[int, ...]) -> dict[str, Any]:
    """A plain start of exactly these widths."""
    return _USUAL | _USUAL_PLAIN | {"depth": len(layers)} | _widths(list(layers))


def epochs_for(steps: int, challenge: Challenge) -> int:
    """Lengths are chosen in steps, since an epoch of a small table is only a step or two."""
    rows = len(challenge.train)
    return max(1, min(round(steps * min(_BATCH, rows) / rows), challenge.rules.max_epochs // 8))


def ceiling_for(problem: Problem, standing: Standing) -> int:
    """Growing far beyond the leader cannot end below it."""
    return standing.smallest + SPARE if standing.smallest else problem.challenge.rules.max_width


def _suggest_start(trial: Trial, problem: Problem, seed: int) -> Recipe:
    challenge, choices = problem.challenge, sorted(problem.activations)
    rules, symmetry = challenge.rules, challenge.symmetry
    assert symmetry
    first_layer = trial.suggest_categorical("first_layer", FIRST_LAYERS)
    depth = 1 if first_layer == "grown" else trial.suggest_int("depth", 1, rules.max_depth)
    activations = [trial.suggest_categorical(f"activation{i}", choices) for i in range(depth)]
    orbits: list[tuple[Template, int]] = []
    if first_layer == "tied":
        orbits = _suggest_orbits(trial, symmetry, activations[0], challenge)
        width = sum(neurons for _, neurons in orbits)
    else:
        width = 0 if first_layer == "grown" else _suggest_width(trial, 0, rules.max_width)
    later = [_suggest_width(trial, layer, rules.max_width) for layer in range(1, depth)]
    has_shortcut = problem.shortcuts and trial.suggest_categorical("shortcut", [True, False])
    return Recipe(
        seed=seed,
        layers=(width, *later),
        activations=tuple(activations),
        templates=tuple(template for template, _ in orbits),
        track=problem.track,
        shortcut="all" if has_shortcut else "",
    )


def _suggest_orbits(
    trial: Trial, symmetry: Symmetry, activation: str, challenge: Challenge
) -> list[tuple[Template, int]]:
    """Templates with their widths, as many of those chosen as the rules have room for."""
    columns, room = challenge.train.x.shape[1], challenge.rules.max_width
    fields = ["all"] if trial.suggest_categorical("reads_all", [False, True]) else symmetry.fields
    orbits = []
    for kind, most in _MOST_TEMPLATES.items():
        fitting = "directed" if kind == "pair" and not ACTIVATIONS[activation].even else kind
        for field in fields:
            width = len(make_orbit(fitting, field, columns, symmetry))
            count = min(trial.suggest_int(f"{kind}s_on_{field}", 0, most), room // width)
            orbits += [(Template(fitting, field), width)] * count
            room -= count * width
    return orbits or [(Template("whole"), 1)]


def _suggest_width(trial: Trial, layer: int, max_width: int) -> int:
    return trial.suggest_int(f"width{layer}", 1, max_width, log=True)


def _suggest_loosenings(trial: Trial, challenge: Challenge) -> int:
    assert challenge.symmetry
    return trial.suggest_int("loosenings", 0, challenge.symmetry.items - 1)


def _palette(activation: str, problem: Problem) -> tuple[str, ...]:
    """An activation, with its repeating or its plain form if that is allowed."""
    plain = ACTIVATIONS[activation].repeats or activation
    return tuple(name for name in problem.activations if plain in (name, ACTIVATIONS[name].repeats))


def _widths(widths: list[int]) -> dict[str, Any]:
    return {f"width{layer}": width for layer, width in enumerate(widths)}
