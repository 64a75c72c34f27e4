"""Retraining a trial's recipe on each stratified fold of the training rows."""

import statistics
from collections.abc import Callable
from typing import Any

from joblib import Parallel, cpu_count, delayed

from objectives.arrays import Array
from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.folds import fold_indices, rare_classes
from objectives.scoring import count_errors
from search.method.recipe import Recipe
from studies.storage import Study, ranking
from studies.storage.details import find_trial, load_network


def cross_validate(
    study: Study,
    trial: int | None = None,
    folds: int = 10,
    workers: int | None = None,
    report: Callable[[dict[str, Any]], None] = lambda fold: None,
) -> dict[str, Any]:
    """What `fewest cv --json` prints. `report` is told of each fold as it ends."""
    entry = ranking.leader(study) if trial is None else find_trial(study, trial)
    if entry is None:
        raise FewestError(f"study {study.name!r} has no leader yet: search on, or pass --trial")
    saved, challenge = load_network(study, entry), study.challenge()
    size, notes = saved.network.hidden_neurons, study.notes
    jobs = [
        delayed(_retrain)(saved.recipe, size, challenge, fit, check)
        for fit, check in fold_indices(challenge, folds)
    ]
    results: list[dict[str, Any]] = []
    for result in Parallel(min(workers or cpu_count(), folds), return_as="generator")(jobs):
        results.append({"fold": len(results) + 1} | result)
        report(results[-1])
    if rare := rare_classes(challenge.train.y, challenge.classes, folds):
        notes.append(f"Some of the {folds} folds validate no row of a rare class: {rare}.")
    if larger := sum(result["hidden_neurons"] > size for result in results):
        notes.append(f"{larger} of the {folds} folds stopped short of {size} hidden neurons.")
    figures = {}
    for name in ("train_accuracy", "validation_accuracy"):
        values = [result[name] for result in results]
        figures[name] = {"mean": statistics.mean(values), "std": statistics.stdev(values)}
    subject = {"study": study.name, "trial": entry.trial, "hidden_neurons": size}
    return subject | {"folds": results} | figures | {"notes": notes}


def _retrain(
    recipe: Recipe, size: int, challenge: Challenge, fit: Array, check: Array
) -> dict[str, Any]:
    from search.judging.folds import Descent  # TensorFlow loads only in the processes that train.

    sets = {"train": challenge.train.select(fit), "validation": challenge.train.select(check)}
    # Rows are split first and augmented after, and no validation or test row is ever drawn.
    descent = Descent(recipe, challenge, sets["train"], sets["validation"], challenge.test)
    for _ in descent.down_to(size):
        pass
    assert descent.step
    network = descent.step.network
    result: dict[str, Any] = {"hidden_neurons": network.hidden_neurons}
    for name, rows in sets.items():
        errors = count_errors(network, rows)
        result |= {f"{name}_rows": len(rows), f"{name}_errors": errors}
        result[f"{name}_accuracy"] = 1 - errors / len(rows)
    return result
