"""Reserving the network that would lead, and storing its last score."""

from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from studies.storage import ranking
from studies.storage.outcomes import update_trial
from studies.storage.schema import networks, trials, weights, workers
from studies.storage.study import Study, built_once


def record(study: Study, entry: ranking.Entry, confusion: list[list[int]] | None) -> None:
    """Store an entry's score on the leader's split. If it fails, its trial falls back."""
    field = study.spec.leader_split.field
    scores = {field: getattr(entry, field), "errors_away": entry.errors_away}

    def update(connection: Connection) -> None:
        change = networks.update().filter_by(id=entry.network_id)
        connection.execute(change.values(**scores, passed=entry.passed, confirmed=entry.passed))
        bulk = weights.update().filter_by(network_id=entry.network_id)
        connection.execute(bulk.values(confusion=confusion))
        if not entry.passed:
            update_trial(connection, study, entry.trial)

    study.database.write(update)


def claim_contender(
    study: Study, worker_id: str, own_trial: int | None, only: int | None = None
) -> ranking.Entry | None:
    """Reserve the network that would lead if confirmed, unless another worker has done so.

    Other workers' running trials are passed over, since they may yet shrink. With `only`, no
    network but the one of that id is reserved.
    """

    def contender(connection: Connection) -> int | None:
        best = connection.execute(_best_settled(study), {"own": own_trial}).first()
        if best is None or best.confirmed or only not in (None, best.id):
            return None
        rivals = select(workers.c.id).where(
            workers.c.auditing == best.id, workers.c.id != worker_id
        )
        return None if connection.execute(rivals).first() else int(best.id)

    def claim(connection: Connection) -> int | None:
        network_id = contender(connection)
        connection.execute(workers.update().filter_by(id=worker_id).values(auditing=network_id))
        return network_id

    network_id = study.database.read(contender) and study.database.write(claim)
    if network_id is None:
        return None
    return ranking.entries(study, networks.c.id == network_id, order=[])[0]


@built_once
def _best_settled(study: Study) -> Select[*tuple[Any, ...]]:
    is_own = trials.c.number == bindparam("own")
    settled = (trials.c.state != "running") | is_own | networks.c.confirmed
    return (
        select(networks.c.id, networks.c.confirmed)
        .join_from(networks, trials, ranking.OWNER)
        .where(networks.c.study_id == study.id, networks.c.passed.is_(True), settled)
        .order_by(*ranking.best_first(study))
        .limit(1)
    )
