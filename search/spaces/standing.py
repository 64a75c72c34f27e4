"""How far a study has got, which is what its next trial has to beat."""

from dataclasses import dataclass, field
from typing import Any

import optuna
from optuna.trial import TrialState

_NEAREST = 2


@dataclass(frozen=True)
class Standing:
    smallest: int | None = None  # The cost of the best network that passed.
    winner: dict[str, Any] = field(default_factory=dict)  # The parameters of its trial,
    nearest: list[dict[str, Any]] = field(default_factory=list)  # and of the best misses since.
    trials: int = 0  # How many have ended.


def standing_of(study: optuna.Study) -> Standing:
    passed = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    pruned = study.get_trials(deepcopy=False, states=[TrialState.PRUNED])
    best = sorted(passed, key=lambda trial: trial.values[0])[:1]
    smallest = int(best[0].values[0]) if best else None
    since = min((each.number for each in passed if int(each.values[0]) == smallest), default=-1)
    missed = [each for each in passed + pruned if each.number >= since and each.intermediate_values]
    missed.sort(key=lambda trial: min(trial.intermediate_values.values()))
    winner, nearest = best[0].params if best else {}, [each.params for each in missed[:_NEAREST]]
    return Standing(smallest, winner, nearest, len(passed) + len(pruned))
