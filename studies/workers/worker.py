"""Running trials, and storing all that they find."""

import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from threading import Event

import optuna
import psutil

from objectives.errors import FewestError
from search.events import Candidate, FoldScores
from search.events import Event as TrialEvent
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.problem import Problem
from search.samplers import make_sampler
from studies.results.leader import is_quick, score_as_leader
from studies.results.terminal import shape
from studies.storage.details import load_network
from studies.storage.leader import claim_contender, record
from studies.storage.optuna_study import begin_trial, optuna_study
from studies.storage.outcomes import STOPPED
from studies.storage.writer import TrialLog, TrialWriter, derive_seed
from studies.workers.inheritance import StoredNetworks, find_parent

TrialFunction = Callable[[optuna.Trial, Problem, int], Iterator[TrialEvent]]
# Each XLA compile leaks, so a worker makes way for a fresh one once it has grown by this much.
_GROWTH, _WARM_UP_TRIALS = 1.5, 5
_warm_up: list[int] = []  # This process's memory after each of its first trials.
_TELL_S = 0.2  # The launcher shows progress no more often.


@dataclass
class Worker:
    """Once `finish` is set it trains no more, and once `abort` is set it audits no more."""

    writer: TrialWriter
    run_trial: TrialFunction
    until_neurons: int | None
    start: list[int] | None
    parent: str | None
    finish: Event
    abort: Event
    tell: Callable[..., None]  # Sends the launcher an event and its details.

    def __post_init__(self) -> None:
        self.study = self.writer.study
        self.problem = replace(
            self.study.problem(),
            start=None if self.start is None else tuple(self.start),
            parent=find_parent(self.study, self.parent) if self.parent else None,
            archive=StoredNetworks(self.study),
        )
        self.optuna = optuna_study(self.study.database, self.study.name)

    def work(self) -> bool:
        """Run trials. Return whether the run is over, as against needing a fresh worker."""
        self._confirm_leader()  # An interrupted search may have left one waiting.
        while not self.finish.is_set() and (log := self.writer.start_trial()):
            self._run(log)
            if _has_grown() and not self.finish.is_set() and self.writer.may_start():
                return False
        self._confirm_leader()
        return True

    def _run(self, log: TrialLog) -> None:
        self.tell("doing", text=f"trial {log.number}: starting")
        try:
            state, reason = ("passed", None) if self._train(log) else ("pruned", STOPPED)
        except optuna.TrialPruned as pruned:
            state, reason = "pruned", str(pruned) or "pruned"
        except FewestError:
            raise  # No other trial would fare better.
        except Exception as error:
            state, reason = "failed", " ".join(traceback.format_exception_only(error)[0].split())
        self._confirm_leader(log)
        fault, state = state == "failed", self.writer.finish(log, state, reason)
        self.tell("ended", trial=log.number, state=state, reason=reason, fault=fault)

    def _train(self, log: TrialLog) -> bool:
        """Return whether the trial ran to its end."""
        run = self.writer.run
        self.optuna.sampler = make_sampler(
            run.sampler, derive_seed(run.seed, log.number, "sampler")
        )
        trial = begin_trial(self.optuna, log.optuna_id)
        told = 0.0
        try:
            for event in self.run_trial(trial, self.problem, log.seed):
                log.params = log.params or trial.params
                if isinstance(event, Progress):
                    log.observe(event)
                    if time.monotonic() - told > _TELL_S:
                        told, at = time.monotonic(), f"{shape(event.layers)}, epoch {event.epoch:,}"
                        self.tell("doing", text=f"trial {log.number}: {at}")
                elif isinstance(event, Recipe):
                    log.start = event
                elif isinstance(event, FoldScores):
                    log.folds = [*log.folds, event]
                else:
                    self._keep(log, event)
                if self.finish.is_set():
                    return False
        finally:
            log.params = trial.params
        return True

    def _keep(self, log: TrialLog, candidate: Candidate) -> None:
        network_id = self.writer.save(log, candidate)
        size = candidate.network.hidden_neurons
        self.tell("saved")
        wanted = self.until_neurons is not None and size <= self.until_neurons
        if candidate.passed and (wanted or is_quick(self.study, candidate.network)):
            self._confirm_leader(log, only=network_id)

    def _confirm_leader(self, log: TrialLog | None = None, only: int | None = None) -> None:
        own = log.number if log else None
        while not self.abort.is_set():
            entry = claim_contender(self.study, self.writer.worker_id, own, only)
            if entry is None:
                return
            self.tell(
                "doing", text=f"trial {entry.trial}: auditing {shape(entry.layers)}", audit=True
            )
            saved, started = load_network(self.study, entry), time.monotonic()
            scored = score_as_leader(
                self.study, saved, lambda: self.problem.challenge, lambda: not self.abort.is_set()
            )
            self.tell("doing", text=f"trial {entry.trial}: audited")
            if log:
                log.audit_s += time.monotonic() - started
            if scored:
                record(self.study, scored.entry, scored.deck_confusion)
                self.tell("judged")


def _has_grown() -> bool:
    memory = int(psutil.Process().memory_info().rss)
    if len(_warm_up) < _WARM_UP_TRIALS:
        _warm_up.append(memory)
    return memory > _GROWTH * max(_warm_up)
