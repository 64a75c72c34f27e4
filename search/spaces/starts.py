"""Starts that are known to work, which a study tries before its sampler takes over."""

from typing import Any

from search.problem import Problem

SEEDS = 8  # One start does not always end at the same size, so it is tried several times.


def known_start(problem: Problem, number: int) -> dict[str, Any]:
    """The parameters of a study's trial `number`, or none if the sampler should choose."""
    symmetry = problem.challenge.symmetry
    if symmetry is None or number >= SEEDS:
        return {}
    named = symmetry.fields[symmetry.relabelled]
    ordered = next(field for field in symmetry.fields if field != named)
    first = "gaussian" if "gaussian" in problem.activations else problem.activations[0]
    tied = {
        **{"activation0": first, "tied": True, "wholes": 0},
        **{"pair_reads": ordered, "single_reads": ordered, "free_reads": named},
        **{"rate": 1e-2, "decay": 1e-4, "block": 256, "boost": 0.1},
        **{"start_epochs": 300, "retrain_epochs": 200, "tries": 2, "loosenings": 2, "regrows": 2},
    }
    if first == "gaussian":  # The lean start is quicker, and the one with spares is surer.
        spare = 1 - number % 2
        return tied | {"pairs": 1, "singles": 1 + spare, "frees": 2 + spare, "after1": "stop"}
    second_layer = {"after1": "deeper", "activation1": first, "after2": "stop"}
    if problem.track == "strict":
        return tied | second_layer | {"pairs": 3, "singles": 1, "frees": 4, "width1": 8}
    return second_layer | {
        **{"activation0": first, "tied": False, "width0": 28, "width1": 32},
        **{"rate": 1e-2, "decay": 1e-4, "sparsity": 3e-3, "block": 32, "boost": 0.0},
        **{"start_epochs": 500, "retrain_epochs": 150, "tries": 1, "regrows": 6},
    }
