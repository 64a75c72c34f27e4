"""What a worker writes. Each write is one transaction, and is safe to repeat."""

import hashlib
import math
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any, TypeVar

from sqlalchemy import Connection, Text, bindparam, func, select

from objectives.costs import sizes
from search.events import Candidate, FoldScores
from search.method.progress import Progress
from search.method.recipe import Recipe
from studies.storage.database import now
from studies.storage.optuna_tables import add_trial
from studies.storage.outcomes import NUMBER, STUDY, retire, trial_key, update_trial
from studies.storage.runs import Run
from studies.storage.schema import networks, studies, traces, trials, weights, workers
from studies.storage.study import Study

T = TypeVar("T")
_CURVE_POINTS = 200

# Built once, which takes longer than running them.
_WORKER = bindparam("worker", type_=Text)
_STARTED = select(func.count()).where(trials.c.run_id == bindparam("run"))
_HELD = select(*trials.c["number", "optuna_id", "seed"]).filter_by(
    study_id=STUDY, state="running", worker_id=_WORKER
)
_SAVED = select(networks.c.id).filter_by(study_id=STUDY, trial=NUMBER, step=bindparam("step"))
_SAVE = networks.insert().returning(networks.c.id)
_BEAT = workers.update().filter_by(id=_WORKER)
_CLOCK = studies.update().where(studies.c.id == STUDY, studies.c.searched_s < bindparam("clock"))
_TRIAL, _TRACE = (t.update().filter_by(study_id=STUDY, number=NUMBER) for t in (trials, traces))


def derive_seed(seed: int, number: int, purpose: str) -> int:
    """A 31-bit seed. The step is odd, so no two trial numbers get the same one."""
    start = int.from_bytes(hashlib.sha256(f"{purpose} {seed}".encode()).digest()[:4])
    return (start + number * 2_654_435_761) % 2**31


@dataclass
class TrialLog:
    """A running trial, as its worker knows it."""

    number: int
    optuna_id: int
    seed: int
    params: dict[str, Any] = field(default_factory=dict)
    start: Recipe | None = None
    folds: list[FoldScores] = field(default_factory=list)
    steps: int = 0  # Networks saved.
    epochs: int = 0
    audit_s: float = 0
    _points: list[Progress] = field(default_factory=list)
    _seen: int = 0
    _stride: int = 1

    def observe(self, progress: Progress) -> None:
        """Add to the curve, halving its density as it grows. Each change of shape stays."""
        self.epochs = max(self.epochs, int(progress.epoch))
        points = self._points
        if points and points[-1] == progress:  # A table's trial repeats it as other folds train.
            return
        if self._seen % self._stride and len(points) > 1 and points[-2].layers == points[-1].layers:
            points = points[:-1]  # It was only there for being the latest.
        points = [*points, progress]
        self._seen += 1
        if self._seen == self._stride * _CURVE_POINTS:
            self._stride *= 2
            points = [
                point
                for i, point in enumerate(points)
                if i % 2 == 0 or point is progress or point.layers != points[i - 1].layers
            ]
        self._points = points  # Swapped whole, since the heartbeat's thread reads it.

    @property
    def curve(self) -> list[tuple[int, list[int], float | None]]:
        return [
            (int(p.epoch), [*map(int, p.layers)], float(p.loss) if math.isfinite(p.loss) else None)
            for p in self._points
        ]


class TrialWriter:
    """One worker's writes to a study. `beat` may be called from another thread."""

    def __init__(self, study: Study, run: Run, worker_id: str | None = None) -> None:
        self.study, self.run = study, run
        self.worker_id = worker_id or uuid.uuid4().hex
        self.log: TrialLog | None = None
        self._lock = threading.RLock()

    def beat(self) -> None:
        self._write(lambda connection: None)

    def may_start(self) -> bool:
        return self.study.database.read(self._may_start)

    def _may_start(self, connection: Connection) -> bool:
        most = self.run.trials
        return not most or connection.execute(_STARTED, {"run": self.run.id}).scalar_one() < most

    def start_trial(self) -> TrialLog | None:
        """Claim the next trial, unless the run has started all that it may."""

        def claim(connection: Connection) -> TrialLog | None:
            own = {"study": self.study.id, "worker": self.worker_id}
            if claimed := connection.execute(_HELD, own).first():  # The commit's reply was lost.
                return TrialLog(*claimed)
            if not self._may_start(connection):
                return None
            optuna_id, number = add_trial(connection, self.study.name)
            log = TrialLog(number, optuna_id, derive_seed(self.run.seed, number, "trial"))
            key = {"study_id": self.study.id, "number": number}
            row = key | self._progress(log) | {"optuna_id": optuna_id, "seed": log.seed}
            row |= {"run_id": self.run.id, "worker_id": self.worker_id, "state": "running"}
            connection.execute(trials.insert(), row | {"started_at": now(connection)})
            connection.execute(traces.insert(), key | {"params": {}, "curve": []})
            return log

        with self._lock:
            self._began = time.monotonic(), self.study.database.seconds_spent
            self.log = self._write(claim)
            return self.log

    def save(self, log: TrialLog, candidate: Candidate) -> int:
        """Store a network with its scores, and return its id."""
        key = {"study_id": self.study.id, "trial": log.number, "step": log.steps}
        row = key | _scores(self.study, candidate) | {"found_after_s": round(self.run.clock, 2)}
        bulk = {"data": candidate.network.to_bytes(), "recipe": candidate.recipe.to_json()}

        def insert(connection: Connection) -> int:
            network_id = connection.scalar(
                _SAVED, trial_key(self.study, log.number) | {"step": key["step"]}
            )
            if network_id is None:
                network_id = connection.scalar(_SAVE, row)
                connection.execute(weights.insert(), bulk | {"network_id": network_id})
                update_trial(connection, self.study, log.number)
            return int(network_id or 0)

        log.epochs = max(log.epochs, int(candidate.epochs))
        log.steps += 1
        return self._write(insert)

    def finish(self, log: TrialLog, state: str = "passed", reason: str | None = None) -> str:
        """End the trial, and return its state. `update_trial` has the last word on a pass."""
        with self._lock:
            state = self._write(
                lambda connection: update_trial(
                    connection, self.study, log.number, state, reason=reason
                )
            )
            self.log = None
            return state

    def leave(self, state: str, reason: str) -> None:
        """End any trial and sign off. The lock is kept, so that no write follows."""
        self._lock.acquire()
        self.study.database.patience = 0
        if self.log:
            self.finish(self.log, state, reason)
        retire(self.study, self.worker_id, state, reason)

    def _write(self, work: Callable[[Connection], T]) -> T:
        def with_heartbeat(connection: Connection) -> T:
            self._report(connection)
            return work(connection)

        with self._lock:
            return self.study.database.write(with_heartbeat)

    def _report(self, connection: Connection) -> None:
        """Say that this worker lives, which also takes back a trial reclaimed while it slept."""
        beat = {"heartbeat_at": now(connection)}
        if not connection.execute(_BEAT, beat | {"worker": self.worker_id}).rowcount:
            row = {"id": self.worker_id, "study_id": self.study.id, "pid": os.getpid()}
            connection.execute(workers.insert(), row | beat | {"host": socket.gethostname()})
        clock = self.run.clock
        connection.execute(_CLOCK, {"study": self.study.id, "clock": clock, "searched_s": clock})
        if log := self.log:
            running = self._progress(log) | {"state": "running", "reason": None}
            if log.start:
                shape = _shape(log.start.layers, log.start.activations)
                running |= {f"start_{name}": value for name, value in shape.items()}
            connection.execute(_TRIAL, trial_key(self.study, log.number) | running)
            trace = {"params": log.params, "curve": log.curve, "folds": [*map(astuple, log.folds)]}
            connection.execute(_TRACE, trial_key(self.study, log.number) | trace)

    def _progress(self, log: TrialLog) -> dict[str, Any]:
        started, spent = self._began
        return {
            "epochs": log.epochs,
            "total_s": time.monotonic() - started,
            "storage_s": self.study.database.seconds_spent - spent,
            "audit_s": log.audit_s,
        }


def _shape(layers: Sequence[int], activations: Sequence[str]) -> dict[str, Any]:
    return {
        "hidden_neurons": sum(layers),
        "depth": len(layers),
        "layers": "-".join(map(str, layers)),
        "activations": "-".join(activations),
    }


def _scores(study: Study, candidate: Candidate) -> dict[str, Any]:
    network = candidate.network
    card = study.scorecard(candidate)
    diverged = bool(candidate.diverged) or not network.finite
    return {score.split.field: score.errors for score in card.scores.values()} | {
        "passed": bool(candidate.passed) and not diverged,
        "confirmed": False,
        "diverged": diverged,
        **sizes(network, study.spec),
        "shortcut": network.shortcut is not None,
        "trained_rows": candidate.trained_rows,
        "recalls": candidate.recalls,
        "total_neurons": network.total_neurons,
        **_shape(network.layers, network.activations),
        "parameters": network.parameters,
        "epochs": int(candidate.epochs),
        "errors": card.ranking_errors,
        "errors_away": None if diverged else card.errors_away,
    }
