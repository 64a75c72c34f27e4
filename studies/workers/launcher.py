"""Running a search: start workers, keep them going, and stop them."""

import queue
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

import psutil

from objectives.errors import FewestError
from studies.storage import Study, ranking
from studies.storage.database import Unavailable
from studies.storage.outcomes import STOPPED, reclaim, retire
from studies.storage.ranking import Entry
from studies.storage.runs import start_run
from studies.workers.process import Child, Events
from studies.workers.request import Request

_FAULTS_IN_A_ROW = 5
_WORKER_BYTES = 1 << 30
_ABORT_S = 2.5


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
    request: Request, command: str, display: Display, started: float | None = None
) -> Outcome:
    """Search until a goal is met or a signal comes. The time runs from monotonic `started`."""
    return Launcher(request, display, started or time.monotonic()).run(command)


class Launcher:
    def __init__(self, request: Request, display: Display, started: float) -> None:
        self.request, self.display, self.started = request, display, started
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
        self.size = min(request.workers or _default_workers(), request.trials or 2**31)
        with ExitStack() as stack:
            stack.callback(self._stop_children, 0)
            self.children = [Child(self.events) for _ in range(self.size)]
            self.study = study = request.open(self.display.say)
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

    def _supervise(self) -> None:
        view, looked = self.view, time.monotonic()
        while self.children and not self.signal:
            news = False
            for child, event in self._drain():
                news |= self._handle(child, event)
            if news or time.monotonic() - looked > 2:
                self._look()
                looked = time.monotonic()
            view.elapsed = time.monotonic() - self.started
            if self._goal_met():
                return
            if view.elapsed >= view.seconds and not view.finishing:
                view.finishing = True
                for child in self.children:
                    child.send("finish")
            view.workers = [child.doing for child in self.children]
            self.display.show(view)

    def _drain(self) -> Iterator[tuple[Child, dict[str, Any]]]:
        time.sleep(0.1)
        for _ in range(self.events.qsize()):
            if not self.signal:
                yield self.events.get()

    def _handle(self, child: Child, event: dict[str, Any]) -> bool:
        """Return whether the database may have changed."""
        match event["event"]:
            case "doing":
                child.doing = event["text"]
                return False
            case "saved":
                self.crashes = 0
            case "ended":
                self._count(event)
            case "done" | "spent":
                child.farewell = event["event"]
            case "fatal":
                raise FewestError(event["cause"])
            case "exited":
                self._replace(child)
        return True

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

    def _replace(self, child: Child) -> None:
        self.children.remove(child)
        child.abort()
        if child.farewell:
            self.unretired[child.id] = ("pruned", STOPPED)
        else:
            cause = child.cause_of_death
            self.unretired[child.id] = ("failed", cause)
            self.crashes, self.last_fault = self.crashes + 1, cause
            if self.crashes >= _FAULTS_IN_A_ROW + self.size:  # One accident may kill them all.
                raise FewestError(f"{self.crashes} attempts failed in a row: {cause}")
            self.display.say(f"A trial was cut short: {cause}. Starting another worker.")
        if child.farewell != "done":
            self.children.append(Child(self.events))
            self._brief(self.children[-1])

    def _brief(self, child: Child) -> None:
        child.send(self.job | {"worker_id": child.id})
        if self.view.finishing:
            child.send("finish")

    def _look(self) -> None:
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

    def _retire(self) -> None:
        for worker_id, (state, reason) in list(self.unretired.items()):
            retire(self.study, worker_id, state, reason)
            del self.unretired[worker_id]

    def _stop_children(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for child in self.children:
            child.abort()
        while self.children:
            child = self.children.pop()
            child.end_within(deadline - time.monotonic())
            self.unretired[child.id] = ("pruned", STOPPED)

    def _wind_up(self) -> None:
        self._stop_children(_ABORT_S)
        with self.study.database as database, suppress(FewestError):
            database.lock_patience = 1 if self.signal else 30
            self._retire()  # Failing this, the next search reclaims them.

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


def _default_workers() -> int:
    """One for each core that we may use, as far as memory allows."""
    from joblib import cpu_count

    return max(1, min(int(cpu_count()), int(psutil.virtual_memory().available) // _WORKER_BYTES))
