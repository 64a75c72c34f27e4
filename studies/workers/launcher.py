"""Running a search: start workers, keep them going, and stop them."""

import queue
import shlex
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

from objectives.errors import FewestError
from studies.storage import Study, ranking
from studies.storage.backup import rescue
from studies.storage.errors import Unavailable
from studies.storage.outcomes import STOPPED, reclaim, retire
from studies.storage.ranking import Entry
from studies.storage.runs import start_run
from studies.workers.capacity import WORKER_BYTES, free_memory, worker_count
from studies.workers.process import Child, Events
from studies.workers.request import Request

_FAULTS_IN_A_ROW = 5
_TICK_S, _LOOK_S = 0.2, 1  # How often we show progress, and read the database with no new leader.
_ABORT_S = 2.5
_LATE_S = 5  # How long a worker may train on, or be silent, once the time is up.
_FROZEN_S = 120  # How long it may be silent before that.


@dataclass
class View:
    """A running search, as its user sees it."""

    study: Study
    elapsed: float = 0
    seconds: float = 0  # Allowed in all, perhaps infinite.
    finishing: bool = False
    ended: Counter[str] = field(default_factory=Counter)  # This command's trials, by state.
    workers: list[str] = field(default_factory=list)
    leader: Entry | None = None
    closest: Entry | None = None


class Display(Protocol):
    def say(self, line: str) -> None: ...

    def show(self, view: View) -> None: ...


@dataclass(frozen=True)
class Outcome:
    study: str
    signal: int | None  # That which stopped the search, if any.


def run_search(
    request: Request,
    command: str,
    display: Display,
    started: float | None = None,
    *,
    keep_workers: bool = False,
) -> Outcome:
    """Search until a goal is met or a signal comes. The time runs from monotonic `started`.

    With `keep_workers`, they then wait for this process's next search, of any study or database.
    """
    return Launcher(request, display, started or time.monotonic(), keep_workers).run(command)


class Launcher:
    def __init__(self, request: Request, display: Display, started: float, keep: bool) -> None:
        self.request, self.display, self.started, self.keep = request, display, started, keep
        self.events: Events = queue.Queue()
        self.children: list[Child] = []
        self.unretired: dict[str, tuple[str, str]] = {}  # Each exited worker's state and reason.
        self.signal: int | None = None
        self.last_fault = ""
        self.faults = 0  # Trials that raised, since the last that ended well.
        self.crashes = 0  # Since any worker last made headway.
        self.any_sound = False
        self.reachable = True

    def run(self, command: str) -> Outcome:
        request = self.request
        with ExitStack() as stack:
            stack.callback(self._stop_children, 0)
            self.study = study = self._hire_and_open()
            signals = stack.enter_context(ExitStack())  # Entered later, left after winding up.
            stack.callback(self._wind_up)
            self.view = View(study, seconds=request.seconds)
            run = start_run(
                study, command, request.seed, request.sampler, request.trials, self.started
            )
            self.job = {
                "db": study.database.address,
                "study": study.name,
                "run": asdict(run),
                "goals": {
                    "until_neurons": request.until_neurons,
                    "start": request.start_layers,
                    "parent": request.parent,
                },
            }
            # From here on workers wait for the database, and we stay free to hear a signal.
            study.database.patience = study.database.lock_patience = 0
            signals.enter_context(self._deferring_signals())
            self._look()
            if self._goal_met():
                self._stop_children(0)
            for child in self.children:
                self._brief(child)
            self._supervise()
        if self.last_fault and not (self.any_sound or self._goal_met() or self.signal):
            raise FewestError(f"every trial failed: {self.last_fault}")
        return Outcome(study.name, self.signal)

    def _hire_and_open(self) -> Study:
        """Workers start before the rows are read. Those for which the rows leave no room end."""
        request, memory = self.request, free_memory() + Child.kept() * WORKER_BYTES
        wanted = min(request.workers or worker_count(None, memory), request.trials or 2**31)
        self.children = [Child.hire(self.events) for _ in range(wanted)]
        study = request.open(self.display.say)
        self.size = min(wanted, request.workers or worker_count(study.spec, memory))
        while len(self.children) > self.size:
            self.children.pop().end_within(0)
        return study

    def _supervise(self) -> None:
        view, file = self.view, self.study.database.file
        looked = ticked = time.monotonic()
        while self.children and not self.signal and not (file and file.is_gone):
            news = [self._handle(child, event) for child, event in self._hear()]
            now = time.monotonic()
            if any(news) or now - looked > _LOOK_S or not self.children:
                self._look()
                looked = now
            view.elapsed = now - self.started
            if self._goal_met():
                return
            if view.elapsed >= view.seconds and not view.finishing:
                view.finishing = True
                for child in self.children:
                    child.send("finish")
            self._end_the_stuck(min(now - ticked, 2))  # For any longer, we were asleep ourselves.
            ticked = now
            view.workers = [child.doing for child in self.children]
            self.display.show(view)

    def _hear(self) -> Iterator[tuple[Child, dict[str, Any]]]:
        """The events of one tick."""
        until = time.monotonic() + _TICK_S
        with suppress(queue.Empty):
            while self.children and not self.signal and (left := until - time.monotonic()) > 0:
                child, event = self.events.get(timeout=left)
                if child in self.children:
                    yield child, event

    def _handle(self, child: Child, event: dict[str, Any]) -> bool:
        """Return whether there may be a new leader."""
        match event["event"]:
            case "saved":
                self.crashes = 0
            case "ended":
                self._count(event)
            case "fatal":
                raise FewestError(event["cause"])
            case "done":
                self._let_go(child, _ABORT_S)
            case "exited":
                self._replace(child)
        return bool(event["event"] == "judged")

    def _count(self, event: dict[str, Any]) -> None:
        self.view.ended[event["state"]] += 1
        self.crashes = 0
        if not event["fault"]:
            self.faults, self.any_sound = 0, True
            return
        self.display.say(f"Trial {event['trial']} failed: {event['reason']}")
        self.faults, self.last_fault = self.faults + 1, event["reason"]
        if self.faults >= _FAULTS_IN_A_ROW:
            raise FewestError(f"{self.faults} trials failed in a row: {event['reason']}")

    def _end_the_stuck(self, seconds: float) -> None:
        finishing = self.view.finishing
        for child in self.children:
            child.silent_s += seconds
            child.late_s += seconds if finishing and not child.may_overrun else 0
            if max(child.silent_s, child.late_s) > (_LATE_S if finishing else _FROZEN_S):
                child.kill(f"its worker {'did not stop in time' if finishing else 'froze'}")

    def _replace(self, child: Child) -> None:
        view = self.view
        self._let_go(child, 0)
        if not child.resigned:
            cause = child.cause_of_death
            self.crashes += 1
            if not (view.finishing and child.fault):
                self.unretired[child.id], self.last_fault = ("failed", cause), cause
            if self.crashes >= _FAULTS_IN_A_ROW + self.size:  # One accident may kill them all.
                raise FewestError(f"{self.crashes} attempts failed in a row: {cause}")
            self.display.say(f"A trial was cut short: {cause}.")
        self._look()
        if not view.finishing or self._audit_is_due():
            self.children.append(Child.hire(self.events))
            self._brief(self.children[-1])

    def _brief(self, child: Child) -> None:
        child.brief(self.job)
        if self.view.finishing:
            child.send("finish")

    def _look(self) -> None:
        database = self.study.database
        if database.file:
            database.file.renew_mark()
        try:
            self.view.leader = ranking.leader(self.study)
            self.view.closest = ranking.closest(self.study)
            self._retire()
            reclaim(self.study, {child.id for child in self.children})
        except Unavailable as error:
            if self.reachable:
                self.display.say(f"Waiting, as {error}")
            self.reachable = False
        else:
            self.reachable = True

    def _goal_met(self) -> bool:
        goal, best = self.request.until_neurons, self.view.leader
        return goal is not None and best is not None and (best.hidden_neurons or 0) <= goal

    def _audit_is_due(self) -> bool:
        best, leader = self.view.closest, self.view.leader
        leads = best and leader and best.network_id == leader.network_id
        return bool(self.reachable and best and best.passed and not leads)

    def _retire(self) -> None:
        for worker_id, (state, reason) in list(self.unretired.items()):
            retire(self.study, worker_id, state, reason)
            del self.unretired[worker_id]

    def _let_go(self, child: Child, seconds: float) -> None:
        if self.keep:
            child.keep_if_free_within(seconds)
        else:
            child.end_within(seconds)
        self.children.remove(child)
        self.unretired[child.id] = ("pruned", STOPPED)

    def _stop_children(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for child in self.children:
            child.send("abort")
            if not self.keep:
                child.dismiss()
        while self.children:
            self._let_go(self.children[-1], deadline - time.monotonic())

    def _wind_up(self) -> None:
        self._stop_children(_ABORT_S)
        with self.study.database as database:
            database.lock_patience = 1 if self.signal or self.view.finishing else 30
            with suppress(FewestError):
                self._retire()  # Failing this, the next search reclaims them.
            if database.file and database.file.is_gone:
                kept = shlex.quote(str(rescue(database)))
                raise FewestError(
                    f"{database.name} was deleted or replaced during the search. All that it held "
                    f"is saved: go on with --db {kept}"
                )

    @contextmanager
    def _deferring_signals(self) -> Iterator[None]:
        """Note a signal, to act on between steps. Under `nohup`, a hang-up stays ignored."""
        numbers = [signal.SIGINT, signal.SIGTERM]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            numbers.append(signal.SIGHUP)
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in numbers:
                    old = signal.signal(number, lambda caught, _: setattr(self, "signal", caught))
                    stack.callback(signal.signal, number, old or signal.SIG_DFL)
            yield
