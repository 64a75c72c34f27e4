"""Optuna's own storage, run inside our transactions.

Optuna's tables and ours then change together or not at all, under one write lock. That rules out
its races on SQLite and lets its calls ride out a restart. Only this file and
`optuna_study` touch its internals.
"""

from collections import defaultdict
from collections.abc import Container
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import optuna
from optuna.storages import RDBStorage
from optuna.storages._rdb import models
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection, MetaData, select
from sqlalchemy.orm import scoped_session, sessionmaker

from studies.storage.schema import FORMAT, formats, metadata

OPTUNA_TABLES: MetaData = models.BaseModel.metadata
_FIELDS = ("trial_id", "number", "state", "datetime_start", "datetime_complete")
_PARTS = ("params", "values", "intermediate_values", "user_attributes", "system_attributes")
_distribution = lru_cache(1024)(optuna.distributions.json_to_distribution)
_STATES = {"passed": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


class Joined(RDBStorage):
    """Optuna's storage on a transaction that is already open."""

    def __init__(self, connection: Connection) -> None:
        self.engine = connection.engine
        sessions = sessionmaker(connection, join_transaction_mode="rollback_only")
        self.scoped_session = scoped_session(sessions)

    def check_trial_is_updatable(self, trial_id: int, trial_state: TrialState) -> None:
        """Always: a worker taken for dead may wake, and a later audit may overturn a pass."""

    def _get_trials(
        self,
        study_id: int,
        states: Container[TrialState] | None,
        included_trial_ids: set[int],
        trial_id_greater_than: int,
    ) -> list[FrozenTrial]:
        """The same trials as Optuna's gives, several times sooner, from rows and not objects."""
        session, model = self.scoped_session(), models.TrialModel
        is_new = model.trial_id.in_(included_trial_ids) | (model.trial_id > trial_id_greater_than)
        chosen = (model.study_id == study_id) & is_new
        parts: defaultdict[tuple[int, str], list[Any]] = defaultdict(list)
        for name in _PARTS:
            table = getattr(model, name).property.target
            query = table.select().where(table.c.trial_id.in_(select(model.trial_id).where(chosen)))
            for row in session.connection().execute(query.order_by(*table.primary_key)):
                parts[row.trial_id, name].append(row)
        found = []
        for trial in session.scalars(select(model).where(chosen).order_by(model.trial_id)):
            fields = {name: getattr(trial, name) for name in _FIELDS}
            fields |= {name: parts[trial.trial_id, name] for name in _PARTS} | {"params": []}
            frozen = self._build_frozen_trial_from_trial_model(cast(Any, SimpleNamespace(**fields)))
            for _, _, name, value, encoded in parts[trial.trial_id, "params"]:
                frozen.distributions[name] = distribution = _distribution(encoded)
                frozen.params[name] = distribution.to_external_repr(value)
            found.append(frozen)
        return [trial for trial in found if states is None or trial.state in states]

    def add_trial(self, study_name: str) -> tuple[int, int]:
        """A new trial's id and number. `create_new_trial` would retry in a broken transaction."""
        study_id, session = self.get_study_id_from_name(study_name), self.scoped_session()
        trial = self._get_prepared_new_trial(study_id, None, session)
        session.flush()
        return trial.trial_id, trial.number

    def conclude(self, trial_id: int, state: str, value: float | None) -> None:
        values = OPTUNA_TABLES.tables["trial_values"]
        self.scoped_session().execute(values.delete().filter_by(trial_id=trial_id))
        self.set_trial_state_values(trial_id, _STATES[state], None if value is None else [value])


def create_tables(connection: Connection) -> None:
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    metadata.create_all(connection)
    connection.execute(formats.insert().values(version=FORMAT))
    OPTUNA_TABLES.create_all(connection)
    version = {"schema_version": models.SCHEMA_VERSION, "library_version": optuna.__version__}
    connection.execute(OPTUNA_TABLES.tables["version_info"].insert().values(version))
    migrations = ScriptDirectory(Path(models.__file__).with_name("alembic"))
    MigrationContext.configure(connection).stamp(migrations, "head")
