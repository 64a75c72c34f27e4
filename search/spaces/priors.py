"""The settings that a trial on a ladder takes as given. The sampler chooses the rest."""

import math
from typing import Any

import numpy as np

from objectives.challenge import Challenge
from search.problem import Problem
from search.spaces.standing import Standing

# A bump can enclose a region of a few dimensions, but seldom one of many.
_FOR_FEW_COLUMNS = ("gaussian", "abs", "silu", "tanh", "relu")
_FOR_MANY_COLUMNS = ("silu", "abs", "gaussian", "relu", "tanh")
_SHARP = {"input_noise": 0.03, "root_sparsity": 0.0, "leniency": 0.5}  # For many rows,
_SMOOTH = {"input_noise": 0.4, "root_sparsity": 0.15, "leniency": 0.0}  # and for few.
USUAL = {"rate": 0.04, "decay": 0.003, "length": 4.0, "spare": 0.5, "swaps": 0, "margin": 1.5}
_SPARSE = {"rate": 0.02, "decay": 0.02, "swaps": 2}  # Where weights are counted.
FIRST_WIDTH = 16
_OPENING = 4
FIRST_SURVEY = 8
DRIFT = 2.0  # Later rows may wander further than the file's own stretches did.
_LOPSIDED = 20  # Rows of the commonest class for each one of a rare class.
_KEPT = 0.65  # The chance that each setting is inherited.


def is_survey(number: int, standing: Standing) -> bool:
    return number % (10 if standing.smallest == 0 else 40) == FIRST_SURVEY


def given_params(
    problem: Problem, number: int, standing: Standing, random: np.random.Generator
) -> dict[str, Any]:
    settings = _settings(problem, number, standing, random)
    return settings | _parents_activations(problem) | _given_drift(number, standing)


def _settings(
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
    usual: dict[str, Any] = USUAL | styles[style] | {"balance": usual_balance(problem.challenge)}
    usual |= {"after1": "stop", "activation0": firsts[turn % len(firsts)]}
    if problem.challenge.rules.cost == "weights":  # Tables differ in how much L1 they bear.
        usual |= _SPARSE | {"root_sparsity": (0.1, 0.17, 0.03)[number % 3]}
        usual["start_width"] = FIRST_WIDTH * (1 + (len(problem.challenge.classes) > 10))
        usual["input_noise"] = min(usual["input_noise"], 0.1)  # Few weights cannot average it out.
    if is_survey(number, standing) and standing.promising:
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
        return {"drift": standing.promising[0].get("drift", DRIFT)}
    return {"drift": DRIFT} if number < 3 * _OPENING else {}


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
