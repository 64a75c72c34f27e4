"""The ways of choosing each trial's start. Optuna loads only when one is made."""

import warnings
from typing import TYPE_CHECKING

from objectives.errors import FewestError

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

SAMPLERS = ("tpe", "random", "montecarlo")
DEFAULT_SAMPLER = "montecarlo"


def make_sampler(name: str, seed: int) -> "BaseSampler":
    """A sampler for one trial. All that it knows comes from the study's stored trials."""
    import optuna

    from search.samplers.montecarlo import MonteCarloSampler

    seed %= 2**32  # The most that Optuna's generators take.
    if name == "tpe":
        # Grouping models conditional parameters, such as a third layer's, together.
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            return optuna.samplers.TPESampler(seed=seed, group=True, n_startup_trials=5)
    if name == "random":
        return optuna.samplers.RandomSampler(seed)
    if name == "montecarlo":
        return MonteCarloSampler(seed)
    raise FewestError(f"There is no sampler {name!r}. Choose from {', '.join(SAMPLERS)}.")
