"""A study's trials, workers and throughput."""

from typing import Any

from sqlalchemy import Connection, func, select

from studies.storage.database import Database, now
from studies.storage.marks import SILENT_AFTER_S
from studies.storage.ranking import STATES
from studies.storage.schema import studies, trials, workers
from studies.storage.study import Study


def running_studies(database: Database) -> set[int]:
    """The ids of the studies that have a live worker."""

    def read(connection: Connection) -> set[int]:
        alive = workers.c.heartbeat_at > now(connection) - SILENT_AFTER_S
        return set(connection.scalars(select(workers.c.study_id).where(alive)))

    return database.read(read)


def activity(study: Study) -> dict[str, Any]:
    return study.database.read(lambda connection: _activity(connection, study))


def _activity(connection: Connection, study: Study) -> dict[str, Any]:
    sums = [func.sum(column) for column in trials.c["epochs", "total_s", "storage_s", "audit_s"]]
    query = select(trials.c.state, func.count(), *sums).where(trials.c.study_id == study.id)
    groups = connection.execute(query.group_by(trials.c.state)).all()
    counts = dict.fromkeys(STATES, 0) | {row[0]: row[1] for row in groups}
    epochs, total, storage, audit = (sum(row[i] for row in groups) for i in range(2, 6))
    searched = connection.execute(select(studies.c.searched_s).filter_by(id=study.id)).scalar_one()
    running = select(trials.c.worker_id, trials.c.number).filter_by(
        study_id=study.id, state="running"
    )
    current = {row.worker_id: row.number for row in connection.execute(running)}
    present = select(workers).filter_by(study_id=study.id).order_by(workers.c.host, workers.c.pid)
    time = now(connection)
    return {
        "trials": counts,
        "workers": [
            {
                "host": worker.host,
                "pid": worker.pid,
                "trial": current.get(worker.id),
                "last_heartbeat": round(worker.heartbeat_at, 1),
                "heartbeat_age_s": round(max(0.0, time - worker.heartbeat_at), 1),
                "alive": time - worker.heartbeat_at < SILENT_AFTER_S,
            }
            for worker in connection.execute(present)
        ],
        "searched_s": round(searched, 1),
        "epochs": epochs,
        "throughput": {
            "trials_per_minute": round(60 * sum(counts.values()) / searched, 2) if searched else 0,
            "epochs_per_second": round(epochs / searched, 1) if searched else 0,
        },
        "trial_seconds": {
            "total": round(total, 2),
            "storage": round(storage, 2),
            "audit": round(audit, 2),
        },
    }
