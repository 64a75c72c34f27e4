"""Optuna's own tables, read and written inside our transactions.

Its tables and ours then change together or not at all, under one write lock, which rules out its
races on SQLite. Only this file and `optuna_study` touch its internals.
"""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import optuna
from optuna.storages._rdb import models
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Column, Connection, MetaData, Row, String, Table, bindparam, func, select

from studies.storage.schema import FORMAT, formats, metadata

OPTUNA_TABLES: MetaData = models.BaseModel.metadata
_REVISION = "v3.2.0.a"  # Of its schema. Asking Alembic would slow the start of each new study.
_STATES = {"passed": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
_BATCH = 2_000  # Both databases limit the values in one statement.

_tables = OPTUNA_TABLES.tables
_studies, _trials, _values = _tables["studies"], _tables["trials"], _tables["trial_values"]
_params, _reports = _tables["trial_params"], _tables["trial_intermediate_values"]
_user, _system = _tables["trial_user_attributes"], _tables["trial_system_attributes"]
_Value, _Report = models.TrialValueModel, models.TrialIntermediateValueModel
_decoded = lru_cache(1024)(optuna.distributions.json_to_distribution)
_encoded = lru_cache(1024)(optuna.distributions.distribution_to_json)

# Built once, which takes longer than running them.
_SELECT = {
    table: table.select()
    .where(table.c.trial_id.in_(bindparam("ids", expanding=True)))
    .order_by(*table.primary_key)
    for table in (_trials, _values, _params, _reports, _user, _system)
}
_DELETE = {table: table.delete().filter_by(trial_id=bindparam("id")) for table in _SELECT}
_STUDY_ID = select(_studies.c.study_id).filter_by(study_name=bindparam("name"))
_COUNT = select(func.count()).where(_trials.c.study_id == bindparam("study"))
_CONCLUDE = _trials.update().filter_by(trial_id=bindparam("id"))


def create_tables(connection: Connection) -> None:
    revision = Table(
        "alembic_version", MetaData(), Column("version_num", String(32), primary_key=True)
    )
    for tables in (metadata, OPTUNA_TABLES, revision.metadata):
        tables.create_all(connection, checkfirst=False)
    version = {"schema_version": models.SCHEMA_VERSION, "library_version": optuna.__version__}
    connection.execute(formats.insert(), {"version": FORMAT})
    connection.execute(_tables["version_info"].insert(), version)
    connection.execute(revision.insert(), {"version_num": _REVISION})


def study_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(_studies.c.study_name)))


def add_study(connection: Connection, name: str) -> None:
    study_id = _insert(connection, _studies, study_name=name)
    minimise = optuna.study.StudyDirection.MINIMIZE
    _insert(
        connection, _tables["study_directions"], study_id=study_id, direction=minimise, objective=0
    )


def add_trial(connection: Connection, study_name: str) -> tuple[int, int]:
    """A new trial's id and number."""
    study_id = connection.execute(_STUDY_ID, {"name": study_name}).scalar_one()
    number = connection.execute(_COUNT, {"study": study_id}).scalar_one()
    started = {"state": TrialState.RUNNING, "datetime_start": _utc_now()}
    return _insert(connection, _trials, study_id=study_id, number=number, **started), number


def conclude(connection: Connection, trial_id: int, state: str, value: float | None) -> None:
    """It may have ended before: a worker taken for dead may wake, and an audit overturn a pass."""
    ended = {"id": trial_id, "state": _STATES[state], "datetime_complete": _utc_now()}
    if connection.execute(_CONCLUDE, ended).rowcount:  # Another program may have deleted it.
        values = [] if value is None else [(0, *_Value.value_to_stored_repr(value))]
        _replace(connection, _values, trial_id, values)


def store_trial(connection: Connection, trial: FrozenTrial) -> None:
    """Store all that a trial has suggested, reported and noted."""
    params = [
        (name, distribution.to_internal_repr(trial.params[name]), _encoded(distribution))
        for name, distribution in trial.distributions.items()
    ]
    reports = [
        (step, *_Report.intermediate_value_to_stored_repr(value))
        for step, value in trial.intermediate_values.items()
    ]
    user, system = (
        [(key, json.dumps(value)) for key, value in attributes.items()]
        for attributes in (trial.user_attrs, trial.system_attrs)
    )
    for table, rows in ((_params, params), (_reports, reports), (_user, user), (_system, system)):
        if rows:
            _replace(connection, table, trial._trial_id, rows)


def load_trials(connection: Connection, ids: Collection[int]) -> list[FrozenTrial]:
    """The same trials as Optuna's own storage gives, many times sooner."""
    ordered = sorted(ids)
    batches = [{"ids": ordered[i : i + _BATCH]} for i in range(0, len(ordered), _BATCH)]

    def rows(table: Table) -> list[Row[*tuple[Any, ...]]]:
        return [row for batch in batches for row in connection.execute(_SELECT[table], batch)]

    found = {row.trial_id: _bare_trial(row) for row in rows(_trials)}
    for _, trial_id, _, value, kind in rows(_values):
        found[trial_id].values = [_Value.stored_repr_to_value(value, kind)]
    for _, trial_id, name, value, encoded in rows(_params):
        found[trial_id].distributions[name] = distribution = _decoded(encoded)
        found[trial_id].params[name] = distribution.to_external_repr(value)
    for _, trial_id, step, value, kind in rows(_reports):
        reported = _Report.stored_repr_to_intermediate_value(value, kind)
        found[trial_id].intermediate_values[step] = reported
    for table, attributes in ((_user, "user_attrs"), (_system, "system_attrs")):
        for _, trial_id, key, text in rows(table):
            getattr(found[trial_id], attributes)[key] = json.loads(text)
    return list(found.values())


def _bare_trial(row: Row[*tuple[Any, ...]]) -> FrozenTrial:
    start, end = (
        time and time.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)
        for time in (row.datetime_start, row.datetime_complete)
    )
    return FrozenTrial(
        number=row.number,
        state=row.state,
        value=None,
        datetime_start=start,
        datetime_complete=end,
        params={},
        distributions={},
        user_attrs={},
        system_attrs={},
        intermediate_values={},
        trial_id=row.trial_id,
    )


def _insert(connection: Connection, table: Table, **row: Any) -> int:
    key = connection.execute(table.insert(), row).inserted_primary_key
    assert key
    return int(key[0])


def _replace(connection: Connection, table: Table, trial_id: int, rows: list[Any]) -> None:
    """Set a trial's rows. Each has the columns that follow the table's own key and the trial's."""
    connection.execute(_DELETE[table], {"id": trial_id})
    if rows:
        names = table.c.keys()[1:]
        new = [dict(zip(names, (trial_id, *row), strict=True)) for row in rows]
        connection.execute(table.insert(), new)


def _utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
