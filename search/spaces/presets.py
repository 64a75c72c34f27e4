"""Setting some of a trial's parameters by hand, so that the sampler still learns from them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.samplers import PartialFixedSampler


@contextmanager
def preset(trial: optuna.Trial, params: dict[str, Any]) -> Iterator[None]:
    """Within the block, the trial suggests these values and samples the rest."""
    study, sampler = trial.study, trial.study.sampler
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        study.sampler = PartialFixedSampler(params, sampler)
    try:
        yield
    finally:
        study.sampler = sampler
