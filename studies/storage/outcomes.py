"""How a trial ends: by its worker, by being reclaimed, or revised after an audit."""

import math
import socket
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, func, select

from search.objective import penalised
from studies.storage.database import now
from studies.storage.marks import SILENT_AFTER_S, is_running
from studies.storage.ranking import closest_first, cost_of
from studies.storage.schema import networks, trials, workers
from studies.storage.study import Study

STOPPED = "stopped with the search"


def update_trial(
    connection: Connection, study: Study, number: int, state: str | None = None, **values: Any
) -> str:
    """Point a trial at its best network, and return its state.

    Once it has ended, in whatever `state`, it has passed if and only if it has a passing network.
    """
    key = {"study_id": study.id, "number": number}
    trial = connection.execute(select(trials).filter_by(**key)).one()
    own = {"study_id": study.id, "trial": number}
    of_trial = select(networks, cost_of(study).label("cost")).filter_by(**own)
    best = connection.execute(of_trial.order_by(*closest_first(study)).limit(1)).first()
    first_pass = select(func.min(networks.c.found_after_s)).filter_by(**own, passed=True)
    state = state or trial.state
    if state != "running":
        from studies.storage.optuna_tables import conclude

        value = penalised(best.cost, best.errors) if best and best.passed else None
        if value is not None:
            state = "passed"
        elif state == "passed":
            state, values["reason"] = "pruned", _why_not_passed(connection, own)
        conclude(connection, trial.optuna_id, state, value)
    values |= {"network_id": best and best.id, "first_pass_after_s": first_pass.scalar_subquery()}
    connection.execute(trials.update().filter_by(**key).values(state=state, **values))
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


def _why_not_passed(connection: Connection, own: dict[str, int]) -> str:
    if errors := connection.scalar(select(func.min(networks.c.deck_errors)).filter_by(**own)):
        return f"failed its audit, with {errors:,} errors on the whole deck"
    return "none of its networks passed"
