"""Monte Carlo control as an Optuna sampler.

A trial is an episode. The state is the decision that the network has reached, such as what its
third layer is; the action is the answer; the only reward, at the end, is minus the objective.
"""

import math
from collections.abc import Hashable
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.samplers import RandomSampler
from optuna.trial import FrozenTrial, TrialState

from search.objective import penalised
from search.samplers.control import Control, Step

_BANDS = 5  # A range of numbers becomes this many actions.
_HALVING = 4  # A search has tens of episodes, not thousands, so exploring must fade fast.
_DRAWS = 100  # Enough to land in every band.


class MonteCarloSampler(RandomSampler):
    """Rebuilds its values from the study before each trial, so workers share what they learn."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._seed = seed
        self.control = Control(seed, _HALVING)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self.control = Control(self._seed + trial.number, _HALVING)
        for past, cost in _costs(study):
            steps = [
                Step(name, _action(past.distributions[name], value))
                for name, value in past.params.items()
            ]
            self.control.learn([*steps, Step(None, None, -cost)])

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        values = {}
        for _ in range(_DRAWS):
            value = super().sample_independent(study, trial, param_name, param_distribution)
            values[_action(param_distribution, value)] = value
        return values[self.control.act(param_name, list(values))]


def _costs(study: Study) -> list[tuple[FrozenTrial, float]]:
    """Each judged trial's objective. A pruned one counts as larger than any that passed."""
    trials = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.PRUNED))
    costs = [(t, t.values[0]) for t in trials if t.state == TrialState.COMPLETE]
    too_large = int(max((cost for _, cost in costs), default=0)) + 1
    for trial in trials:
        # With no error count the trial was cut short, which says nothing about its choices.
        if trial.state == TrialState.PRUNED and trial.last_step is not None:
            errors = trial.intermediate_values[trial.last_step]
            cost = penalised(too_large, int(errors)) if math.isfinite(errors) else too_large + 1
            costs.append((trial, cost))
    return costs


def _action(distribution: BaseDistribution, value: Any) -> Hashable:
    """A choice itself, or the band of its range that a number is in."""
    if not isinstance(distribution, IntDistribution | FloatDistribution) or distribution.single():
        return distribution.to_internal_repr(value)
    scale = math.log if distribution.log else float
    low, high = scale(distribution.low), scale(distribution.high)
    return min(int(_BANDS * (scale(value) - low) / (high - low)), _BANDS - 1)
