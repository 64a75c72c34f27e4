"""Starts that are known to work, which a study tries before its sampler takes over."""

from typing import Any

from search.events import Problem

ROUNDS = 8  # One start does not always end at the same size, so each is tried with several seeds.


def known_start(problem: Problem, number: int) -> dict[str, Any]:
    """The parameters of a study's trial `number`, or none if the sampler should choose."""
    symmetry = problem.challenge.symmetry
    if symmetry is None or number >= ROUNDS:
        return {}
    named = symmetry.fields[symmetry.relabelled]
    ordered = next(field for field in symmetry.fields if field != named)
    training = {"rate": 1e-2, "block": 256, "boost": 0.1, "retrain_epochs": 200, "regrows": 2}
    if "gaussian" in problem.activations:
        return training | {
            "activation0": "gaussian",
            "tied": True,
            **{"pairs": 1, "singles": 2, "wholes": 0, "frees": 3},
            **{f"{kind}_reads": ordered for kind in ("pair", "single", "whole")},
            "free_reads": named,
            "after1": "stop",
            "start_epochs": 300,
            "loosenings": 1,
        }
    return {}
