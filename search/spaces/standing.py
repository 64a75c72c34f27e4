"""How far a study has got, which is what its next trial has to beat."""

import math
from dataclasses import dataclass, field
from typing import Any

import optuna
from optuna.trial import TrialState


@dataclass(frozen=True)
class Standing:
    smallest: int | None = None  # The hidden neurons of the best network that passed.
    closest: float = math.inf  # Until one passes, the fewest errors so far. After that, 0.
    params: dict[str, Any] = field(default_factory=dict)  # Those of the best trial.


def standing_of(study: optuna.Study) -> Standing:
    if passed := study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        best = min(passed, key=lambda trial: trial.values[0])
        return Standing(int(best.values[0]), 0, best.params)
    missed = [
        Standing(None, errors, trial.params)
        for trial in study.get_trials(deepcopy=False, states=[TrialState.PRUNED])
        for errors in trial.intermediate_values.values()
    ]
    return min(missed, key=lambda standing: standing.closest, default=Standing())
