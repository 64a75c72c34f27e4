"""What each trial of a challenge with a symmetry does: start afresh, or build on a network."""

from dataclasses import replace

import numpy as np
from optuna import Trial

from objectives.errors import FewestError
from search.events import Candidate
from search.method.recipe import Recipe
from search.method.shrinking import Step
from search.method.wiring import wired_like
from search.problem import Parent, Problem
from search.spaces import tied
from search.spaces.presets import preset
from search.spaces.standing import Standing

OPENING = 4  # Trials that take the usual start, before the turns begin.
TURNS = (
    "polish",  # Train a leader for longer, for fewer errors.
    "sample",  # The sampler chooses everything.
    "shrink",  # Try again to make a leader smaller.
    "usual",
    "mend",  # Train a near miss for longer, and repair it.
    "explore",  # A deep or wide start.
)
_CONTINUING = ("polish", "shrink", "mend")
_NAMES = ("polish", "sample", "shrink", "usual", "mend", "explore")  # As studies store them.
_CONTENDERS = 24  # The stored networks among which a parent is drawn.
_NEAR_MISSES, _NEAR = 4, 0.01  # How many are considered, and how far below the floor.
_SKIPS = 5  # Trials that continue one network begin with different removals.
_LEAST_STEPS = 10_000  # What a parent must have left of its epochs.


def choose(
    trial: Trial, problem: Problem, seed: int, standing: Standing
) -> tuple[Recipe, Step | None]:
    """The recipe, and the network from which it continues if there is one."""
    random, (visit, place) = np.random.default_rng(seed), divmod(trial.number - OPENING, len(TURNS))
    turn = "usual" if visit < 0 or problem.start else TURNS[place]
    if problem.parent:
        turn = _CONTINUING[trial.number % len(_CONTINUING)]
    parent = _stored_parent(turn, problem, random) if turn in _CONTINUING else None
    if problem.parent and not parent:
        parent = _within_rules(problem.parent, problem)
    elif turn in _CONTINUING and not parent:
        turn = "usual"
    with preset(trial, {"turn": turn}):
        trial.suggest_categorical("turn", _NAMES)
    if parent:
        return _build_on(parent, turn, trial, problem, seed, standing)
    params = tied.usual_params(problem) if turn == "usual" else {}
    if problem.start:
        params = tied.given_params(problem.start)
    elif turn == "explore":
        params = tied.far_flung_params(problem, visit, random)
    with preset(trial, params):
        return tied.suggest_recipe(trial, problem, seed, standing), None


def _stored_parent(turn: str, problem: Problem, random: np.random.Generator) -> Parent | None:
    archive, challenge = problem.archive, problem.challenge
    stored = (archive.near_misses if turn == "mend" else archive.passing)(_CONTENDERS)
    if turn == "mend":
        rows = len(challenge.train)
        most = challenge.rules.allowed_errors(rows) + _NEAR * rows
        stored = [each for each in stored[:_NEAR_MISSES] if each.train_errors <= most]
    else:
        stored = [each for each in stored if _size(each) == _size(stored[0])]
    if problem.parent:
        stored = [each for each in stored if _descends(each, problem.parent.candidate)]
    latest = challenge.rules.max_epochs - tied.epochs_for(_LEAST_STEPS, challenge)
    stored = [each for each in stored if each.epochs <= latest and _keeps_its_ties(each)]
    if not stored:
        return None
    # Of three, the one with most epochs left: they are what a line of descent runs out of.
    drawn = min((stored[i] for i in random.integers(len(stored), size=3)), key=lambda c: c.epochs)
    # Format 1 has no count of rows, and may have trained on some that are also test rows.
    return Parent(drawn, inherit_weights=drawn.trained_rows is not None)


def _size(candidate: Candidate) -> int:
    return candidate.network.hidden_neurons


def _descends(candidate: Candidate, ancestor: Candidate) -> bool:
    moves, earlier = candidate.recipe.moves, ancestor.recipe.moves
    return len(moves) > len(earlier) and moves[: len(earlier)] == earlier


def _keeps_its_ties(candidate: Candidate) -> bool:
    """A loosened orbit would come back as free neurons, which memorise."""
    return all(move.kind != "loosen" for move in candidate.recipe.moves)


def _within_rules(parent: Parent, problem: Problem) -> Parent:
    network, rules = parent.candidate.network, problem.challenge.rules
    used = {block.activation for layer in network.blocks for block in layer}
    if barred := sorted(used - set(problem.activations)):
        raise FewestError(f"--from: that network has {barred[0]} neurons, which this study bars.")
    if len(network.layers) > rules.max_depth or max(network.layers, default=0) > rules.max_width:
        raise FewestError("--from: that network is deeper or wider than this study allows.")
    if not network.finite:
        raise FewestError("--from: that network diverged, so there is nothing to continue.")
    allowed = network if problem.shortcuts else replace(network, shortcut=None)
    has_time = parent.candidate.epochs < rules.max_epochs
    return Parent(replace(parent.candidate, network=allowed), parent.inherit_weights and has_time)


def _build_on(
    parent: Parent, turn: str, trial: Trial, problem: Problem, seed: int, standing: Standing
) -> tuple[Recipe, Step | None]:
    challenge, found = problem.challenge, parent.candidate
    recipe = replace(
        found.recipe,
        seed=seed,
        track=problem.track,
        shortcut=found.recipe.shortcut if problem.shortcuts else "",
        palette=tuple(name for name in found.recipe.palette if name in problem.activations),
        tighten=True,
        moves=(),
    )
    # Weights that have seen every training row would spoil cross-validation.
    if challenge.folds or not parent.inherit_weights:
        return wired_like(found.network, recipe, challenge.symmetry) or recipe, None
    epochs = tied.epochs_for(trial.suggest_int("further_steps", 5000, 20_000, log=True), challenge)
    recipe = replace(
        recipe,
        rate=trial.suggest_float("further_rate", 0.01, 0.04, log=True),
        balance=trial.suggest_float("further_balance", 0, Recipe.balance),
        skips=seed % _SKIPS,
        further_epochs=0 if turn == "shrink" else epochs,
        retrain_epochs=epochs if turn == "shrink" else recipe.retrain_epochs,
        regrows=min(recipe.regrows, 1),
        keeps_misses=True,
        ceiling=tied.ceiling_for(problem, standing),
    )
    return recipe, Step(found.network, found.recipe, found.epochs, fits=found.passed)
