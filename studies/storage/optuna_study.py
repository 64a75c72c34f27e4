"""A stored study, as Optuna's samplers see it: a copy in memory, renewed before each trial.

Optuna's own cache takes a finished trial for final, which ours are not, and it spends a
transaction on every suggestion.
"""

from typing import Any

import optuna
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.trial import FrozenTrial
from sqlalchemy import Connection, bindparam, select

from studies.storage.database import Database
from studies.storage.optuna_tables import load_trials, store_trial
from studies.storage.schema import studies, trials

_OUTCOMES = (
    select(*trials.c["optuna_id", "state", "network_id"])
    .join(studies, studies.c.id == trials.c.study_id)
    .where(studies.c.name == bindparam("name"))
)


class _Copy(InMemoryStorage):
    """What a trial sets in it is stored with the database's next write."""

    def __init__(self, database: Database, name: str) -> None:
        super().__init__()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._database, self._name = database, name
        self._id = self.create_new_study([optuna.study.StudyDirection.MINIMIZE], name)
        self._settled: set[tuple[Any, ...]] = set()  # The outcomes that were copied.

    def refresh(self) -> None:
        def read(connection: Connection) -> tuple[set[tuple[Any, ...]], list[FrozenTrial]]:
            outcomes = set(map(tuple, connection.execute(_OUTCOMES, {"name": self._name}).all()))
            return outcomes, load_trials(connection, [row[0] for row in outcomes - self._settled])

        outcomes, changed = self._database.read(read)
        self._settled = {row for row in outcomes if row[1] != "running"}
        study = self._studies[self._id]
        for trial in changed:
            study.trials[trial.number : trial.number + 1] = [trial]
            study.param_distribution |= trial.distributions
            self._trial_id_to_study_id_and_number[trial._trial_id] = (self._id, trial.number)

    def get_best_trial(self, study_id: int) -> FrozenTrial:
        return BaseStorage.get_best_trial(self, study_id)

    def check_trial_is_updatable(self, trial_id: int, trial_state: Any) -> None:
        """Always: a trial that was reclaimed as it began is about to be taken back."""

    def _set_trial(self, trial_id: int, trial: FrozenTrial) -> None:
        super()._set_trial(trial_id, trial)
        self._database.defer(trial_id, lambda connection: store_trial(connection, trial))


def optuna_study(database: Database, name: str) -> optuna.Study:
    """The study as it is now. Reuse it: `begin_trial` reads only what has changed."""
    copy = _Copy(database, name)
    copy.refresh()
    return optuna.Study(name, copy)


def begin_trial(study: optuna.Study, trial_id: int) -> optuna.Trial:
    """What `study.ask` does, for a trial that is already stored."""
    assert isinstance(study._storage, _Copy)
    study._storage.refresh()
    study._thread_local.cached_all_trials = None
    return optuna.Trial(study, trial_id)
