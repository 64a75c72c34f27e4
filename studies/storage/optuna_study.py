"""A stored study, as Optuna's samplers see it."""

from typing import Any, cast

import optuna
from optuna.storages import RDBStorage, _CachedStorage

from studies.storage.database import Database
from studies.storage.optuna_tables import Joined


class _EachCall:
    """Stands in for Optuna's storage, giving each call a transaction of its own."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def __getattr__(self, method: str) -> Any:
        reads = method.lstrip("_").startswith("get_")
        run = self._database.read if reads else self._database.write
        return lambda *args, **options: run(
            lambda connection: getattr(Joined(connection), method)(*args, **options)
        )


def optuna_study(database: Database, name: str) -> optuna.Study:
    """The study as Optuna sees it. It keeps finished trials in memory, so reuse it."""
    return optuna.Study(name, _CachedStorage(cast(RDBStorage, _EachCall(database))))


def begin_trial(study: optuna.Study, trial_id: int) -> optuna.Trial:
    """What `study.ask` does, for a trial that is already stored."""
    study._thread_local.cached_all_trials = None
    study._get_trials(deepcopy=False, use_cache=True)
    return optuna.Trial(study, trial_id)
