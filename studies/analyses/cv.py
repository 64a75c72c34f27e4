"""Retraining a trial's recipe on each stratified fold of the training rows."""

import statistics
from collections.abc import Callable
from typing import Any

from joblib import Parallel, delayed

from objectives.arrays import Array
from objectives.challenge import Challenge
from objectives.costs import cost_of
from objectives.errors import FewestError
from objectives.folds import fold_indices, rare_classes
from objectives.scoring import count_errors
from studies.storage import Study, ranking
from studies.storage.details import Saved, find_trial, load_network
from studies.workers.capacity import worker_count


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
    size, notes = cost_of(saved.network, challenge), study.notes
    jobs = [
        delayed(_retrain)(saved, size, challenge, fit, check)
        for fit, check in fold_indices(challenge, folds)
    ]
    results: list[dict[str, Any]] = []
    for result in Parallel(min(workers or worker_count(challenge), folds), return_as="generator")(
        jobs
    ):
        results.append({"fold": len(results) + 1} | result)
        report(results[-1])
    if rare := rare_classes(challenge.train.y, challenge.classes, folds):
        notes.append(f"Some of the {folds} folds validate no row of a rare class: {rare}.")
    if larger := sum(result["cost"] > size for result in results):
        notes.append(
            f"{larger} of the {folds} folds stopped short of {size} {challenge.rules.cost_noun}s."
        )
    figures = {}
    for name in ("train_accuracy", "validation_accuracy"):
        values = [result[name] for result in results]
        figures[name] = {"mean": statistics.mean(values), "std": statistics.stdev(values)}
    subject = {"study": study.name, "trial": entry.trial, "hidden_neurons": entry.hidden_neurons}
    return subject | {"folds": results} | figures | {"notes": notes}


def _retrain(
    saved: Saved, size: int, challenge: Challenge, fit: Array, check: Array
) -> dict[str, Any]:
    # TensorFlow loads only in the processes that train.
    from search.judging.cross_validation import Descent, finished
    from search.method.retraining import retraining_recipe

    sets = {"train": challenge.train.select(fit), "validation": challenge.train.select(check)}
    # Rows are split first and augmented after, and no validation or test row is ever drawn.
    recipe = retraining_recipe(saved.recipe, saved.network, challenge.symmetry)
    network = finished(Descent(recipe, challenge, check).at(size)).network
    result: dict[str, Any] = {
        "hidden_neurons": network.hidden_neurons,
        "cost": cost_of(network, challenge),
    }
    for name, rows in sets.items():
        errors = count_errors(network, rows)
        result |= {f"{name}_rows": len(rows), f"{name}_errors": errors}
        result[f"{name}_accuracy"] = 1 - errors / len(rows)
    return result
