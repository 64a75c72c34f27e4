"""How far a study has got, which is what its next trial has to beat."""

from dataclasses import dataclass, field
from typing import Any

import optuna
from optuna.trial import TrialState

_NEAREST = 2


@dataclass(frozen=True)
class Standing:
    smallest: int | None = None  # The cost of the best network that passed.
    # The parameters of the later trials that missed by least, and then of the one that found it.
    promising: list[dict[str, Any]] = field(default_factory=list)
    trials: int = 0  # How many have ended.

    @property
    def winner(self) -> dict[str, Any]:
        return self.promising[-1]


def standing_of(study: optuna.Study) -> Standing:
    passed = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    pruned = study.get_trials(deepcopy=False, states=[TrialState.PRUNED])
    best = sorted(passed, key=lambda trial: trial.values[0])[:1]
    smallest = int(best[0].values[0]) if best else None
    since = min((each.number for each in passed if int(each.values[0]) == smallest), default=-1)
    missed = [each for each in pruned if each.number > since and each.intermediate_values]
    missed.sort(key=lambda trial: min(trial.intermediate_values.values()))
    promising = [each.params for each in missed[:_NEAREST] + best]
    return Standing(smallest, promising, len(passed) + len(pruned))
