"""A trial that trains nothing, for stressing and testing the storage and the workers.

Its networks are random, so its scores are made up. Select it with
FEWEST_TRIAL=tests.support.cheap:cheap_trial; CHEAP_SECONDS is how long each size takes.
"""

import os
import time
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import optuna

from objectives.challenge import Challenge, Rows
from objectives.network import Network
from objectives.rules import Rules
from search.events import Candidate, Event
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.problem import Problem

SIZES = 3


def small_table(rows: int = 100) -> Challenge:
    def made_up(seed: int) -> Rows:
        x = np.random.default_rng(seed).normal(size=(rows, 3)).astype(np.float32)
        return Rows(x, (x[:, 0] > 0).astype(np.int32), "made-up rows")

    rules = Rules(Fraction(9, 10))
    return Challenge(
        "table", made_up(0), made_up(1), rules, ("a", "b", "c"), ("no", "yes"), folds=2
    )


def network_for(challenge: Challenge, seed: int, width: int) -> Network:
    """The same network whenever it is asked for, so that a stored one can be checked."""
    random = np.random.default_rng([seed, width])
    shapes = ((len(challenge.columns), width), (width, len(challenge.classes)))
    weights = tuple(random.normal(size=shape).astype(np.float32) for shape in shapes)
    return Network(weights, tuple(np.zeros(shape[1], np.float32) for shape in shapes), ("relu",))


def cheap_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Event]:
    start = trial.suggest_int("width", 10, 60)
    rate = trial.suggest_float("rate", 1e-3, 1e-1, log=True)
    for index in range(6):  # As many settings as a real trial has.
        trial.suggest_categorical(f"choice{index}", ["a", "b", "c"])
    recipe = Recipe(seed, (start,), ("relu",), rate=rate)
    yield recipe
    for step in range(SIZES):
        width, epoch = start - step, 10 * (step + 1)
        until = time.monotonic() + float(os.environ.get("CHEAP_SECONDS", 0))
        yield Progress(epoch, (width,), rate / epoch)
        while step and time.monotonic() < until:
            time.sleep(0.02)
            yield Progress(epoch, (width,), rate / epoch)
        passed = step < SIZES - 1 and trial.number % 4 != 3
        errors = seed % 5 if passed else 50
        network = network_for(problem.challenge, seed, width)
        yield Candidate(network, recipe, epoch, passed, 0, None, errors)
    if trial.number % 4 == 3:
        raise optuna.TrialPruned("never reached the floor")
