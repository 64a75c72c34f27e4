"""The last step before a network may lead.

A poker network must hold up on the whole deck, or it no longer passes. A table's network is
scored on the held-out rows, which changes neither its pass nor its rank.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, select

from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.network import Network
from objectives.poker.hands import ORDERED_HANDS
from objectives.scoring import count_errors
from studies import leaderboard
from studies.audit import audit
from studies.storage import Database, Study
from studies.storage.details import Saved, find_trial, load_network
from studies.storage.outcomes import update_trial
from studies.storage.schema import networks, trials, weights, workers


@dataclass(frozen=True)
class Verdict:
    holds: bool
    scores: dict[str, Any]  # The fields of Entry that it settles.
    confusion: list[list[int]] | None = None


def confirm(study: Study, trial: int | None = None, *, remember: bool = True) -> Saved:
    """The best network that holds up, of the study or of one trial, auditing as need be.

    With `remember`, verdicts are stored wherever the database can be written, even if `study`
    is open read-only. A table's trial that never led keeps its held-out rows unseen.
    """
    conditions: list[Any] = [networks.c.passed.is_(True)]
    if trial is not None:
        conditions.append(networks.c.trial == find_trial(study, trial).trial)
    while found := leaderboard.entries(study, *conditions, order=leaderboard.RANKING, top=1):
        saved = load_network(study, entry := found[0])
        settled = entry.test_errors if study.is_table else entry.deck_errors
        if settled is not None or (study.is_table and trial is not None):
            return saved
        verdict = judge(study, saved.network, study.challenge() if study.is_table else None)
        assert verdict is not None
        if remember:
            with suppress(FewestError), Database(study.database.address, write=True) as database:
                record(replace(study, database=database), entry.network_id, verdict)
        if verdict.holds:
            entry = entry._replace(**verdict.scores)
            return replace(saved, entry=entry, deck_confusion=verdict.confusion)
        conditions.append(networks.c.id != entry.network_id)
    if trial is None:
        raise FewestError(f"study {study.name!r} has no passing network yet; search for longer")
    entry = find_trial(study, trial)
    why = "its audit failed" if len(conditions) > 2 else entry.reason or f"it is {entry.state}"
    raise FewestError(f"trial {trial} has no passing network: {why}")


def judge(
    study: Study,
    network: Network,
    challenge: Challenge | None,
    keep_going: Callable[[], bool] = lambda: True,
) -> Verdict | None:
    """Audit a network, or score a table's on the `challenge`. None if told to stop."""
    if study.is_table and challenge:
        return Verdict(True, {"test_errors": count_errors(network, challenge.test)})
    result = audit(network, keep_going)
    if result is None:
        return None
    away = max(0, result.errors - study.rules.allowed_errors(ORDERED_HANDS))
    return Verdict(not away, {"deck_errors": result.errors, "errors_away": away}, result.confusion)


def record(study: Study, network_id: int | None, verdict: Verdict) -> None:
    """Store a verdict. After a failure the trial falls back on its next best network."""

    def update(connection: Connection) -> None:
        scores = verdict.scores | {"passed": verdict.holds, "confirmed": verdict.holds}
        change = networks.update().filter_by(id=network_id).values(scores)
        trial = connection.execute(change.returning(networks.c.trial)).scalar_one()
        bulk = weights.update().filter_by(network_id=network_id)
        connection.execute(bulk.values(confusion=verdict.confusion))
        if not verdict.holds:
            update_trial(connection, study, trial)

    study.database.write(update)


def claim_contender(
    study: Study, worker_id: str, own_trial: int | None, only: int | None = None
) -> leaderboard.Entry | None:
    """Reserve the network that would lead if confirmed, unless another worker has done so.

    Other workers' running trials are passed over, since they may yet shrink. With `only`, no
    network but the one of that id is reserved.
    """
    settled = (trials.c.state != "running") | (trials.c.number == own_trial) | networks.c.confirmed
    query = (
        select(networks.c.id, networks.c.confirmed)
        .join_from(networks, trials, leaderboard.OWNER)
        .where(networks.c.study_id == study.id, networks.c.passed.is_(True), settled)
        .order_by(*leaderboard.RANKING)
        .limit(1)
    )

    def contender(connection: Connection) -> int | None:
        best = connection.execute(query).first()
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
    return leaderboard.entries(study, networks.c.id == network_id, order=[])[0]
