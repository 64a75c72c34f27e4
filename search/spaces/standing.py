"""How far a study has got, which is what its next trial has to beat."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import optuna
from optuna.trial import TrialState


@dataclass(frozen=True)
class Standing:
    smallest: int | None = None  # The hidden neurons of the best network that passed.
    closest: float = math.inf  # Until one passes, the fewest errors so far. After that, 0.
    params: dict[str, Any] = field(default_factory=dict)  # Those of the best trial.
    trials: int = 0  # How many have ended.


def standing_of(study: optuna.Study) -> Standing:
    passed = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    pruned = study.get_trials(deepcopy=False, states=[TrialState.PRUNED])
    if passed:
        best = min(passed, key=lambda trial: trial.values[0])
        return Standing(int(best.values[0]), 0, best.params, len(passed) + len(pruned))
    missed = [
        Standing(None, errors, trial.params)
        for trial in pruned
        for errors in trial.intermediate_values.values()
    ]
    closest = min(missed, key=lambda standing: standing.closest, default=Standing())
    return replace(closest, trials=len(pruned))
