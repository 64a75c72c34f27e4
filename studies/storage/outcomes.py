"""How a trial ends: by its worker, by being reclaimed, or revised after an audit."""

import math
import socket
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Integer, Row, Select, bindparam, func, select

from search.objective import penalised
from studies.storage.database import now
from studies.storage.marks import SILENT_AFTER_S, is_running
from studies.storage.ranking import closest_first, cost_of
from studies.storage.schema import networks, trials, workers
from studies.storage.study import Study, built_once

STOPPED = "stopped with the search"

STUDY, NUMBER = bindparam("study", type_=Integer), bindparam("trial_number", type_=Integer)
_ITS_NETWORKS = (networks.c.study_id == STUDY) & (networks.c.trial == NUMBER)
_FIRST_PASS = select(func.min(networks.c.found_after_s)).where(_ITS_NETWORKS, networks.c.passed)
_TRIAL = select(*trials.c["state", "optuna_id"]).filter_by(study_id=STUDY, number=NUMBER)
_UPDATE = (
    trials.update()
    .filter_by(study_id=STUDY, number=NUMBER)
    .values(first_pass_after_s=_FIRST_PASS.scalar_subquery())
)


def trial_key(study: Study, number: int) -> dict[str, Any]:
    """The values of STUDY and NUMBER."""
    return {STUDY.key: study.id, NUMBER.key: number}


def update_trial(
    connection: Connection, study: Study, number: int, state: str | None = None, **values: Any
) -> str:
    """Point a trial at its best network, and return its state.

    Once it has ended, in whatever `state`, it has passed if and only if it has a passing network.
    """
    key = trial_key(study, number)
    trial = connection.execute(_TRIAL, key).one()
    best = connection.execute(_best_of_trial(study), key).first()
    state = state or trial.state
    if state != "running":
        from studies.storage.optuna_tables import conclude

        value = penalised(best.cost, best.errors) if best and best.passed else None
        if value is not None:
            state = "passed"
        elif state == "passed":
            state, values["reason"] = "pruned", _why_not_passed(connection, key)
        conclude(connection, trial.optuna_id, state, value)
    connection.execute(_UPDATE, key | values | {"state": state, "network_id": best and best.id})
    return state


def retire(study: Study, worker_id: str, state: str, reason: str) -> None:
    """Forget a worker, ending any trial that it leaves. The trial's networks are kept."""
    study.database.write(lambda connection: _retire(connection, study, worker_id, state, reason))


def reclaim(study: Study, alive: Collection[str] = ()) -> None:
    """Retire every worker that has died unnoticed. Those `alive` may merely have slept."""

    def dead(connection: Connection) -> list[str]:
        time = now(connection)
        present = connection.execute(select(workers).filter_by(study_id=study.id))
        return [
            worker.id for worker in present if worker.id not in alive and _is_dead(worker, time)
        ]

    def retire_dead(connection: Connection) -> None:
        for worker_id in dead(connection):  # Asked again, now that no heartbeat can intervene.
            _retire(connection, study, worker_id, "failed", "its worker died")

    if study.database.read(dead):
        study.database.write(retire_dead)


@built_once
def _best_of_trial(study: Study) -> Select[*tuple[Any, ...]]:
    query = select(*networks.c["id", "passed", "errors"], cost_of(study).label("cost"))
    return query.where(_ITS_NETWORKS).order_by(*closest_first(study)).limit(1)


def _retire(connection: Connection, study: Study, worker_id: str, state: str, reason: str) -> None:
    held = select(trials.c.number).filter_by(
        study_id=study.id, state="running", worker_id=worker_id
    )
    for number in connection.scalars(held).all():
        update_trial(connection, study, number, state, reason=reason)
    connection.execute(workers.delete().filter_by(id=worker_id))


def _is_dead(worker: Row[Any], time: float) -> bool:
    """A mistake costs nothing: a worker that proves alive takes its trial back."""
    if time - worker.heartbeat_at > SILENT_AFTER_S:
        return True
    return worker.host == socket.gethostname() and not is_running(worker.pid, math.inf)


def _why_not_passed(connection: Connection, key: dict[str, int]) -> str:
    if errors := connection.scalar(
        select(func.min(networks.c.deck_errors)).where(_ITS_NETWORKS), key
    ):
        return f"failed its audit, with {errors:,} errors on the whole deck"
    return "none of its networks passed"
