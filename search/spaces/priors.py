"""The settings that a trial on a ladder takes as given. The sampler chooses the rest."""

import math
from typing import Any

import numpy as np

from objectives.challenge import Challenge
from search.problem import Problem
from search.spaces.schedule import OPENING, is_survey
from search.spaces.standing import Standing

# A wave or a bump can enclose a region of a few dimensions, but seldom one of many.
_FEW_COLUMNS = 8
_FOR_FEW_COLUMNS = ("sine", "gaussian", "abs", "tanh", "silu", "square", "relu")
_FOR_MANY_COLUMNS = ("silu", "square", "sine", "abs", "gaussian", "relu", "tanh")
# Where inputs drift, later rows land where a wave has come round again, or a square has shot up.
_FOR_ORDERED_ROWS = ("tanh", "silu", "gaussian", "abs", "relu")
USUAL: dict[str, Any] = {"decay": 0.008, "spare": 0.0, "margin": 1.5, "after1": "stop"}
# How closely a network follows its rows. Noise that cools leads it past poor minima.
_SHARP = {"input_noise": 0.03, "cooling": 0.9, "root_sparsity": 0.0, "leniency": 0.9}
_MIDDLING = {"input_noise": 0.1, "cooling": 0.9, "root_sparsity": 0.0, "leniency": 0.7}
_COOLED = {"input_noise": 0.25, "cooling": 0.9, "root_sparsity": 0.0, "leniency": 0.7}
_SMOOTH = {"input_noise": 0.4, "cooling": 0.2, "root_sparsity": 0.15, "leniency": 0.2}
# How much it trains.
_QUICK = {"rate": 0.07, "starts": 1, "swaps": 0, "length": 3.5}
_CAREFUL = {"rate": 0.05, "starts": 3, "swaps": 0, "length": 6.0}
_THOROUGH = {"rate": 0.05, "starts": 4, "swaps": 2, "length": 14.0}
# Where weights are counted.
_SPARSE = {"rate": 0.02, "decay": 0.02, "swaps": 2, "length": 4.0, "cooling": 0.0, "leniency": 1.0}
FIRST_WIDTH = 16
DRIFT = 2.0  # Later rows may wander further than the file's own stretches did.
_LOPSIDED = 20  # Rows of the commonest class for each one of a rare class.
_KEPT = 0.8  # The chance that each setting is inherited.


def given_params(
    problem: Problem, number: int, standing: Standing, random: np.random.Generator
) -> dict[str, Any]:
    settings = _settings(problem, number, standing, random)
    return settings | _parents_activations(problem) | _given_drift(number, standing)


def _settings(
    problem: Problem, number: int, standing: Standing, random: np.random.Generator
) -> dict[str, Any]:
    """The opening makes large changes to the best settings so far, and later trials small ones."""
    challenge, activations = problem.challenge, _likeliest_activations(problem)
    usual = USUAL | _QUICK | _styles(challenge)[0]
    usual |= {"activation0": activations[0], "balance": usual_balance(challenge)}
    counts_weights = challenge.rules.cost == "weights"
    if counts_weights:
        usual |= _sparse(challenge, number)
    promising = [usual | each for each in (*standing.nearest, standing.winner) if each] or [usual]
    proven = usual | standing.winner if standing.winner else promising[0]
    if is_survey(number, standing):  # In the one loop that is sure to be compiled.
        name = proven["activation0"] if proven["activation0"] in activations else activations[0]
        return proven | _QUICK | {"after1": "stop", "activation0": name}
    if number < OPENING and counts_weights:
        return usual | {"activation0": activations[number % len(activations)]}
    if number < OPENING:
        # The winner's own settings come before most changes, which are measured against them.
        return (proven if number <= 2 else promising[0]) | _opening_change(problem, number)
    good = promising[min(*random.integers(3, size=2), len(promising) - 1)]
    if counts_weights:
        return _varied(good, activations, number, random)
    return _later(good | _THOROUGH, activations, number, random)


def _later(
    good: dict[str, Any], activations: list[str], number: int, random: np.random.Generator
) -> dict[str, Any]:
    """Most changes at random do harm, so two trials in three keep to settings that are known."""
    turn, kind = divmod(number, 3)
    if kind == 0:
        return good
    if kind == 1:
        likeliest = activations[:3]
        return good | _COOLED | {"activation0": likeliest[(turn + 1) % len(likeliest)]}
    return _varied(good, activations, number, random)


def _opening_change(problem: Problem, number: int) -> dict[str, Any]:
    names, (_, other, last) = _likeliest_activations(problem), _styles(problem.challenge)
    second, third, fourth = ({"activation0": names[n % len(names)]} for n in (1, 2, 3))
    changes = [second, {}, other, last, third, fourth, _THOROUGH | _COOLED]
    return _CAREFUL | changes[number - 1] if number else {}


def _varied(
    good: dict[str, Any], activations: list[str], number: int, random: np.random.Generator
) -> dict[str, Any]:
    kept = {name: value for name, value in good.items() if random.random() < _KEPT}
    # Another depth, or a period, needs a loop of its own, so those are tried less often.
    if number % 24 != 23:
        kept["after1"] = good["after1"]
        kept.setdefault("activation0", activations[min(random.integers(len(activations), size=2))])
    return kept


def _likeliest_activations(problem: Problem) -> list[str]:
    likeliest: tuple[str, ...]
    if problem.challenge.is_ordered:
        likeliest = _FOR_ORDERED_ROWS
    elif len(problem.challenge.columns) <= _FEW_COLUMNS:
        likeliest = _FOR_FEW_COLUMNS
    else:
        likeliest = _FOR_MANY_COLUMNS
    allowed = [name for name in likeliest if name in problem.activations]
    return allowed or sorted(problem.activations)


def _styles(challenge: Challenge) -> tuple[dict[str, Any], ...]:
    """The likeliest first. The fewer rows there are for each column, the more noise they need."""
    rows, columns = challenge.train.x.shape
    if rows <= 20 * columns:
        return _SMOOTH, _COOLED, _SHARP
    return (_SHARP, _COOLED, _MIDDLING) if columns <= _FEW_COLUMNS else (_MIDDLING, _COOLED, _SHARP)


def _sparse(challenge: Challenge, number: int) -> dict[str, Any]:
    """Tables differ in how much L1 they bear. Few weights cannot average much noise out."""
    rows, columns = challenge.train.x.shape
    noise = 0.1 if number % 2 and rows <= 150 * columns else 0.03
    pull = {"root_sparsity": (0.1, 0.17, 0.03)[number % 3], "input_noise": noise}
    return _SPARSE | pull | {"start_width": FIRST_WIDTH * (1 + (len(challenge.classes) > 10))}


def _given_drift(number: int, standing: Standing) -> dict[str, float]:
    """Distrust of drifting inputs may be given up to reach the floor, but never to save size."""
    if standing.smallest is not None:
        return {"drift": standing.winner.get("drift", DRIFT)}
    return {"drift": DRIFT} if number < OPENING + 4 else {}


def _parents_activations(problem: Problem) -> dict[str, str]:
    """Only a parent's shape is of use: its weights have seen every fold's rows."""
    layers = problem.parent.candidate.network.blocks if problem.parent else ()
    names = {f"activation{depth}": layer[0].activation for depth, layer in enumerate(layers)}
    return {key: name for key, name in names.items() if name in sorted(problem.activations)}


def usual_balance(challenge: Challenge) -> float:
    """What draws the rarest protected class often enough to be learned. 0 if it is anyway."""
    counts = np.bincount(challenge.train.y)
    rarest = min((counts[number] for number in challenge.rules.protected), default=counts.max())
    ratio = counts.max() / rarest
    return 1 - math.log(_LOPSIDED, ratio) if ratio > _LOPSIDED else 0.0
