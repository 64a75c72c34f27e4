"""The search space of a challenge with no symmetry: a start, and a ladder of sizes below it.

A trial aims just under the leader. Most keep some settings of a trial that did well there, and
let the sampler choose the rest.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from optuna import Trial

from objectives.activations import ACTIVATIONS
from objectives.challenge import Challenge
from objectives.costs import column_of_each_input
from objectives.rules import Rules
from search.method.packing import room_for
from search.method.recipe import Recipe
from search.problem import Problem
from search.spaces.presets import preset
from search.spaces.standing import Standing

# A bump can enclose a region of a few dimensions, but seldom one of many.
_FOR_FEW_COLUMNS = ("gaussian", "abs", "silu", "tanh", "relu")
_FOR_MANY_COLUMNS = ("silu", "abs", "gaussian", "relu", "tanh")
_SHARP = {"input_noise": 0.03, "root_sparsity": 0.0, "leniency": 0.5}  # For many rows,
_SMOOTH = {"input_noise": 0.4, "root_sparsity": 0.15, "leniency": 0.0}  # and for few.
_USUAL = {"rate": 0.04, "decay": 0.003, "length": 4.0, "spare": 0.5, "swaps": 0, "margin": 1.5}
_SPARSE = {"rate": 0.02, "decay": 0.02, "swaps": 2}  # Where weights are counted.
_FIRST_WIDTH = 16
_OPENING = 4
_FIRST_SURVEY = 8
_LEAST_DEEP = 6  # Fewer neurons than this are not worth splitting into layers.
_DRIFT = 2.0  # Later rows may wander further than the file's own stretches did.
_LOPSIDED = 20  # Rows of the commonest class for each one of a rare class.
_KEPT = 0.65  # The chance that each setting is inherited.
_STEPS = 450  # Of a retraining.
_POOL_CELLS = 1 << 23


@dataclass(frozen=True)
class Plan:
    """A recipe, and which of its rungs are to be judged."""

    recipe: Recipe
    aim: int | None = None  # The first that is. By default, all.
    surveys: bool = False  # Whether those that cannot lead are wanted too, for the curve.


def choose(trial: Trial, problem: Problem, seed: int, standing: Standing) -> Plan:
    random, number = np.random.default_rng(seed), trial.number
    surveys = _is_survey(number, standing)
    # Now and then, a better network of the leader's own size is worth having.
    aim = None if surveys or standing.smallest is None else standing.smallest - (number % 7 != 6)
    given = _given_params(problem, number, standing, random) | _parents_activations(problem)
    with preset(trial, given | _given_drift(number, standing)):
        layers = _suggest_layers(trial, problem, aim, standing)
        activations = tuple(
            str(trial.suggest_categorical(f"activation{depth}", sorted(problem.activations)))
            for depth in range(len(layers))
        )
        recipe = _suggest_training(trial, problem, Recipe(seed, layers, activations))
    rungs = _rungs(_cost_of_start(layers, problem.challenge), aim)
    aim = None if aim is None else max(aim, rungs[-1])
    strides = sum(size >= (aim or 0) for size in rungs) + 3
    recipe = _within_epochs(replace(recipe, rungs=rungs), strides, problem.challenge.rules)
    return Plan(recipe, aim, surveys)


def _is_survey(number: int, standing: Standing) -> bool:
    return number % (10 if standing.smallest == 0 else 40) == _FIRST_SURVEY


def _given_params(
    problem: Problem, number: int, standing: Standing, random: np.random.Generator
) -> dict[str, Any]:
    """The opening trials try each activation, and later ones vary a good trial's settings."""
    (rows, columns), known = problem.challenge.train.x.shape, sorted(problem.activations)
    likeliest = _FOR_FEW_COLUMNS if columns <= 8 else _FOR_MANY_COLUMNS
    firsts = [name for name in likeliest if name in known] or known
    # With few rows for each column, either style may be right, so the opening tries both.
    styles = [_SHARP] if rows > 150 * columns else [_SHARP, _SMOOTH]
    styles = styles if rows > 20 * columns else styles[::-1]
    turn, style = divmod(number, len(styles))
    usual: dict[str, Any] = _USUAL | styles[style] | {"balance": _usual_balance(problem.challenge)}
    usual |= {"after1": "stop", "activation0": firsts[turn % len(firsts)]}
    if problem.challenge.rules.cost == "weights":  # Tables differ in how much L1 they bear.
        usual |= _SPARSE | {"root_sparsity": (0.1, 0.17, 0.03)[number % 3]}
        usual["start_width"] = _FIRST_WIDTH * (1 + (len(problem.challenge.classes) > 10))
        usual["input_noise"] = min(usual["input_noise"], 0.1)  # Few weights cannot average it out.
    if _is_survey(number, standing) and standing.promising:
        quick = {"after1": "stop", "swaps": 0, "length": 2.0}
        best = usual | standing.promising[0] | quick
        return best if best["activation0"] in firsts else best | {"activation0": firsts[0]}
    if number < _OPENING or not standing.promising:
        return usual
    good = standing.promising[random.integers(len(standing.promising))]
    kept = {name: value for name, value in good.items() if random.random() < _KEPT}
    # Another depth, or a period, needs a loop of its own, so those are tried less often.
    if number % 12 != 11:
        kept["after1"] = good.get("after1", "stop")
        kept.setdefault("activation0", firsts[random.integers(len(firsts))])
    if number % 2:
        kept.setdefault("root_sparsity", good.get("root_sparsity", 0.0))
    return kept


def _given_drift(number: int, standing: Standing) -> dict[str, float]:
    """Distrust of drifting inputs may be given up to reach the floor, but never to save size."""
    if standing.smallest is not None:
        return {"drift": standing.promising[0].get("drift", _DRIFT)}
    return {"drift": _DRIFT} if number < 3 * _OPENING else {}


def _parents_activations(problem: Problem) -> dict[str, str]:
    """Only a parent's shape is of use: its weights have seen every fold's rows."""
    layers = problem.parent.candidate.network.blocks if problem.parent else ()
    names = {f"activation{depth}": layer[0].activation for depth, layer in enumerate(layers)}
    return {key: name for key, name in names.items() if name in sorted(problem.activations)}


def _usual_balance(challenge: Challenge) -> float:
    """What draws the rarest protected class often enough to be learned. 0 if it is anyway."""
    counts = np.bincount(challenge.train.y)
    rarest = min((counts[number] for number in challenge.rules.protected), default=counts.max())
    ratio = counts.max() / rarest
    return 1 - math.log(_LOPSIDED, ratio) if ratio > _LOPSIDED else 0.0


def _suggest_layers(
    trial: Trial, problem: Problem, aim: int | None, standing: Standing
) -> tuple[int, ...]:
    challenge, rules = problem.challenge, problem.challenge.rules
    if problem.parent:
        return tuple(problem.parent.candidate.layers)
    if problem.start:
        return problem.start
    if not rules.max_depth or _tries_no_hidden_layer(challenge, trial.number, aim):
        return ()
    spare = trial.suggest_float("spare", 0, 1.2)
    if standing.smallest is None:  # Wider now and then, since width costs time.
        width = _FIRST_WIDTH << (0, 0, 1, 0, 1, 2, 0, 1, 2, 4)[standing.trials % 10]
    elif rules.cost != "neurons":
        width = trial.suggest_int("start_width", _FIRST_WIDTH // 2, 4 * _FIRST_WIDTH, log=True)
    elif aim is None:
        width = max(
            _FIRST_WIDTH, (2 + 2 * (trial.number > _FIRST_SURVEY)) * standing.smallest * 2 // 3
        )
    else:
        width = min(math.ceil(aim * (1 + spare)), room_for(aim + 1))
    layers = [min(max(width, 1), rules.max_width)]
    # Each depth needs compiled loops of its own, so only a long search goes deep.
    deepest = 1 if aim is not None and aim < _LEAST_DEEP else 1 + (trial.number + 30) // 50
    while len(layers) < min(rules.max_depth, deepest):
        if trial.suggest_categorical(f"after{len(layers)}", ["stop", "deeper"]) == "stop":
            break
        layers.append(max(1, layers[-1] // 2))
    return tuple(layers)


def _tries_no_hidden_layer(challenge: Challenge, number: int, aim: int | None) -> bool:
    """First of all if a linear model is near the floor. Otherwise now and then, for the curve."""
    reference, floor = challenge.reference, float(challenge.rules.floor)
    is_near = not reference or 1 - reference.linear <= 1.1 * (1 - floor) + 3 / len(challenge.train)
    if challenge.rules.cost == "neurons" and aim is not None and aim <= 0:
        return is_near or number % 2 == 0
    return number in ((0, 1) if is_near else ()) or number % 25 == 9


def _suggest_training(trial: Trial, problem: Problem, start: Recipe) -> Recipe:
    challenge = problem.challenge
    rows, columns = challenge.train.x.shape
    batch = max(1, min(len(challenge.trainable) // 3, 256 if rows > 10_000 else 128))
    # Lengths are chosen in steps, since an epoch of a small table is only a step or two.
    epochs = _STEPS * max(1, rows / 20_000) ** 0.5 * batch / (0.8 * rows)
    is_lopsided, swaps = _usual_balance(challenge) > 0, challenge.rules.cost != "inputs"
    is_ordered = challenge.reference and challenge.reference.ordered
    plain = [name for name in sorted(problem.activations) if not ACTIVATIONS[name].repeats]
    return replace(
        start,
        rate=trial.suggest_float("rate", 0.01, 0.1, log=True),
        decay=trial.suggest_float("decay", 3e-4, 0.03, log=True),
        noise=trial.suggest_float("input_noise", 0.005, 0.8, log=True),
        sparsity=trial.suggest_float("root_sparsity", 0, 0.3) ** 2,
        leniency=trial.suggest_float("leniency", 0, 1),
        swaps=trial.suggest_int("swaps", 0, 3) if swaps else 0,
        balance=trial.suggest_float("balance", 0, 1) if is_lopsided else 0.0,
        margin=trial.suggest_float("margin", 0.5, 3) if is_lopsided else _USUAL["margin"],
        drift=trial.suggest_float("drift", 0, _DRIFT) if is_ordered else 0.0,
        focus=0.0,  # Hard rows are often mislabelled ones.
        batch=batch,
        pool=max(1, min(rows // batch + 1, _POOL_CELLS // (batch * columns))),
        start_epochs=math.ceil(1.5 * epochs),
        retrain_epochs=math.ceil(epochs),
        polish_epochs=math.ceil(epochs * trial.suggest_float("length", 2, 20, log=True)),
        palette=tuple(plain or sorted(problem.activations)),
        shortcut="all" if problem.shortcuts else "",
    )


def _cost_of_start(layers: tuple[int, ...], challenge: Challenge) -> int:
    widths = [len(challenge.columns), *layers, len(challenge.classes)]
    return {
        "neurons": sum(layers),
        "weights": sum(before * after for before, after in pairwise(widths)),
        "inputs": int(column_of_each_input(challenge).max()) + 1,
    }[challenge.rules.cost]


def _rungs(top: int, aim: int | None) -> tuple[int, ...]:
    """Long strides down to the aim, and short ones after it."""
    rungs = [top]
    while (last := rungs[-1]) > 1:
        is_far = aim is None or last > aim
        lower = max(round(0.75 * last), aim or 1) if is_far else round(0.92 * last)
        rungs.append(min(last - 1, lower))
    return tuple(rungs)


def _within_epochs(recipe: Recipe, strides: int, rules: Rules) -> Recipe:
    """Shorten every training alike, until so many strides and a polish are within the limit."""
    retrainings = strides + 2 * recipe.swaps + 2
    needed = recipe.start_epochs + retrainings * recipe.retrain_epochs + 1.5 * recipe.polish_epochs
    lengths = ("start_epochs", "retrain_epochs", "polish_epochs")
    shorter: dict[str, Any] = {
        name: max(1, int(getattr(recipe, name) * min(1, rules.max_epochs / needed)))
        for name in lengths
    }
    return replace(recipe, **shorter)
