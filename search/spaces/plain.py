"""The search space of a challenge with no symmetry: a start, and the sizes to try below it.

A trial aims just under the leader. Most keep the settings of a trial that did well there, and let
the sampler change a few.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from optuna import Trial

from objectives.activations import ACTIVATIONS
from objectives.challenge import Challenge
from search.method.packing import room_for
from search.method.recipe import Recipe
from search.problem import Problem
from search.spaces.presets import preset
from search.spaces.priors import DRIFT, FIRST_WIDTH, USUAL, given_params, usual_balance
from search.spaces.rungs import cost_of_start, rungs_below, within_epochs
from search.spaces.schedule import OPENING, is_survey
from search.spaces.standing import Standing

_LEAST_DEEP = 6  # Fewer neurons than this are not worth splitting into layers.
_STEPS = 450  # Of a retraining.
_POOL_CELLS = 1 << 23


@dataclass(frozen=True)
class Plan:
    """A recipe, and which of its rungs are to be judged."""

    recipe: Recipe
    aim: int | None = None  # The first that is. By default, all.
    surveys: bool = False  # Whether those that cannot lead are wanted too, for the curve.
    direct: bool = False  # Whether each size has a start of its own, and is not shrunk to.
    is_first: bool = False  # Whether it is the study's first trial.

    def recipe_for(self, size: int) -> Recipe:
        return replace(self.recipe, layers=(size,), rungs=(size,)) if self.direct else self.recipe


def choose(trial: Trial, problem: Problem, seed: int, standing: Standing) -> Plan:
    random, number = np.random.default_rng(seed), trial.number
    surveys, challenge = is_survey(number, standing), problem.challenge
    aim = None if surveys or standing.smallest is None else standing.smallest - _stride(number)
    with preset(trial, given_params(problem, number, standing, random)):
        layers = _suggest_layers(trial, problem, aim, standing)
        activations = tuple(
            str(trial.suggest_categorical(f"activation{depth}", sorted(problem.activations)))
            for depth in range(len(layers))
        )
        is_free = challenge.rules.cost == "neurons" and not (problem.start or problem.parent)
        direct = is_free and len(layers) == 1 and (aim is None or layers[0] <= max(aim, 1))
        recipe = _suggest_training(trial, problem, Recipe(seed, layers, activations), direct)
    top = cost_of_start(layers, challenge)
    rungs = rungs_below(top, top if direct and not surveys else aim)
    aim = None if aim is None else max(aim, rungs[-1])
    strides = 0 if direct else sum(size >= (aim or 0) for size in rungs) + 3
    # A narrower loop runs faster, but the first trials are too short to repay compiling it.
    shared = min(FIRST_WIDTH, challenge.rules.max_width) if number < OPENING else 0
    room = max([shared, *layers])
    recipe = within_epochs(replace(recipe, rungs=rungs, room=room), strides, challenge.rules)
    return Plan(recipe, aim, surveys, direct, is_first=number == 0)


def _stride(number: int) -> int:
    """Now and then, a better network of the leader's own size is worth having."""
    return 0 if number % 24 == 18 else 1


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
    if standing.smallest is None:  # Wider now and then, since width costs time.
        width = FIRST_WIDTH << (0, 0, 1, 0, 2, 1, 2, 0, 1, 4)[standing.trials % 10]
    elif rules.cost != "neurons":
        width = trial.suggest_int("start_width", FIRST_WIDTH // 2, 4 * FIRST_WIDTH, log=True)
    elif aim is None:
        width = max(FIRST_WIDTH, room_for(standing.smallest + 1))
    else:
        spare = trial.suggest_float("spare", 0, 1.2)
        width = min(round(aim * (1 + spare)), room_for(aim + 1))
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


def _suggest_training(trial: Trial, problem: Problem, start: Recipe, direct: bool) -> Recipe:
    challenge = problem.challenge
    rows, columns = challenge.train.x.shape
    batch = max(1, min(len(challenge.trainable) // 3, 256 if rows > 10_000 else 128))
    # Lengths are chosen in steps, since an epoch of a small table is only a step or two.
    epochs = _STEPS * max(1, rows / 20_000) ** 0.5 * batch / (0.8 * rows)
    is_lopsided = usual_balance(challenge) > 0
    plain = [name for name in sorted(problem.activations) if not ACTIVATIONS[name].repeats]
    starts = trial.suggest_int("starts", 1, 8, log=True)
    swaps = trial.suggest_int("swaps", 0, 4) if challenge.rules.cost != "inputs" else 0
    has_choices = not direct or starts > 1 or swaps > 0  # Or else one training is all it takes.
    return replace(
        start,
        rate=trial.suggest_float("rate", 0.01, 0.1, log=True),
        decay=trial.suggest_float("decay", 3e-4, 0.03, log=True),
        noise=trial.suggest_float("input_noise", 0.005, 0.8, log=True),
        cooling=trial.suggest_float("cooling", 0, 1),
        sparsity=trial.suggest_float("root_sparsity", 0, 0.3) ** 2,
        # A lenient loss would let go of the very rows that drift has moved.
        leniency=0.0 if challenge.is_ordered else trial.suggest_float("leniency", 0, 1),
        starts=starts,
        swaps=swaps,
        balance=trial.suggest_float("balance", 0, 1) if is_lopsided else 0.0,
        margin=trial.suggest_float("margin", 0.5, 3) if is_lopsided else USUAL["margin"],
        drift=trial.suggest_float("drift", 0, DRIFT) if challenge.is_ordered else 0.0,
        focus=0.0,  # Hard rows are often mislabelled ones.
        batch=batch,
        pool=max(1, min(max(rows * 3 // 4 // batch, 16), _STEPS, _POOL_CELLS // (batch * columns))),
        start_epochs=math.ceil(1.5 * epochs) if has_choices else 0,
        retrain_epochs=math.ceil(epochs),
        polish_epochs=math.ceil(epochs * trial.suggest_float("length", 2, 30, log=True)),
        palette=tuple(plain or sorted(problem.activations)),
        shortcut="all" if problem.shortcuts else "",
    )
