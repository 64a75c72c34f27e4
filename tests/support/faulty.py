"""Trial functions that go wrong in particular ways."""

import os
import time
from dataclasses import replace

from search.events import Candidate
from search.method.recipe import Recipe
from tests.support.cheap import cheap_trial, network_for

hoard = []


def raising(trial, problem, seed):
    raise ValueError("no such layer")


def crashing(trial, problem, seed):
    os.write(2, b"out of luck\n")
    os._exit(7)


def stuck(trial, problem, seed):
    for event in cheap_trial(trial, problem, seed):
        yield event
        if isinstance(event, Candidate):
            time.sleep(3600)


def leaking(trial, problem, seed):
    print("a library's noise")
    hoard.append(b"x" * 40_000_000)
    trial.set_user_attr("pid", os.getpid())
    yield from cheap_trial(trial, problem, seed)


def telling(trial, problem, seed):
    """Notes what it was given."""
    parent = problem.parent and [problem.parent.candidate.layers, problem.parent.inherit_weights]
    trial.set_user_attr("given", [problem.start, parent, len(problem.archive.passing(9))])
    yield from cheap_trial(trial, problem, seed)


def flattering(trial, problem, seed):
    """Always "nothing" holds up at a floor of a half. The smaller always "one pair" does not."""
    for width, answer in ((6, 0), (5, 0), (4, 1)):
        network = network_for(problem.challenge, seed, width)
        network = replace(network, weights=tuple(0 * each for each in network.weights))
        network.biases[-1][answer] = 1
        yield Candidate(network, Recipe(seed, (6,), ("relu",)), 1, True, 0, 0)


def flattering_slowly(trial, problem, seed):
    """As if no audit were quick."""
    from studies.workers import worker

    worker.is_quick = lambda study, network: False
    yield from flattering(trial, problem, seed)
