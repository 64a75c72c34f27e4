"""A worker process.

Its orders arrive on standard input, which keeps passwords off the command line: a job, then perhaps
"finish" or "abort", and later perhaps another job. It exits at the end of the input, however the
launcher goes. It reports in lines of JSON on standard output.
"""

import gc
import json
import os
import pkgutil
import queue
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event, Thread, Timer
from typing import TYPE_CHECKING, Any

from objectives.errors import FewestError
from search.method.runtime import tensorflow_alone

if TYPE_CHECKING:
    from studies.storage.writer import TrialWriter
    from studies.workers.worker import TrialFunction

HEARTBEAT_S = 3
PATIENCE_S = 600  # How long a database may be out of reach.
_IDLE_S = 600  # How long to wait for a further job.
_GRACE_S = 2  # How long a trial may take to notice an abort.


@dataclass
class Job:
    details: dict[str, Any]
    finish: Event = field(default_factory=Event)
    abort: Event = field(default_factory=Event)
    over: Event = field(default_factory=Event)
    writer: "TrialWriter | None" = None


class WorkerProcess:
    def __init__(self) -> None:
        self._jobs: queue.Queue[Job] = queue.Queue()
        self._job = Job({})  # The latest.
        self._dismissed = Event()
        self._launcher = os.getppid()
        # The pipes are ours alone: whatever a library prints must not be taken for an event.
        self._orders, self._events = os.fdopen(os.dup(0), "rb"), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def main(self, trial_function: str) -> None:
        for name in ("SIGINT", "SIGHUP"):  # These reach the launcher too, which stops us.
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: self._dismissed.set())
        for task in (self._listen, self._watch):
            Thread(target=task, daemon=True).start()
        try:
            self._serve(trial_function)
        except FewestError as error:
            self.tell("fatal", cause=str(error))
            self._sign_off(self._job, str(error))
        self._exit()

    def tell(self, event: str, **details: Any) -> None:
        with suppress(OSError):
            os.write(self._events, json.dumps({"event": event, **details}).encode() + b"\n")

    def _serve(self, trial_function: str) -> None:
        # The slow imports run while the launcher loads the data. They make no garbage to collect.
        gc.disable()
        if "FEWEST_TRIAL" not in os.environ:
            tensorflow_alone()
        run_trial = pkgutil.resolve_name(trial_function)
        pkgutil.resolve_name("studies.workers.worker")
        gc.freeze()
        gc.enable()
        job = self._jobs.get()
        with suppress(queue.Empty):
            while self._work(job, run_trial) and not self._dismissed.is_set():
                os.chdir(os.sep)  # While it waits, it must hold nothing that may be deleted.
                self.tell("done")
                job = self._jobs.get(timeout=_IDLE_S)

    def _work(self, job: Job, run_trial: "TrialFunction") -> bool:
        """Return whether the job is done, as against needing a fresh worker."""
        from studies.storage import Database, choose_study
        from studies.storage.runs import Run
        from studies.storage.writer import TrialWriter
        from studies.workers.worker import Worker

        details = job.details
        self.tell("doing", text="reading the study")
        for name, value in details["environment"].items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        with suppress(OSError):
            os.chdir(details["folder"])
        database = Database(details["db"], write=True, patience=PATIENCE_S)
        study = choose_study(database, details["study"])
        job.writer = writer = TrialWriter(study, Run(**details["run"]), details["worker_id"])
        writer.beat()
        heart = Thread(target=self._beat, args=[writer, job.over], daemon=True)
        heart.start()
        done = Worker(
            writer,
            run_trial,
            finish=job.finish,
            abort=job.abort,
            tell=self.tell,
            **details["goals"],
        ).work()
        job.over.set()
        heart.join()
        self._sign_off(job)
        return done

    def _listen(self) -> None:
        for order in map(json.loads, self._orders):
            if isinstance(order, dict):
                self._job = Job(order)
                self._jobs.put(self._job)
                continue
            if order == "abort":
                self._job.abort.set()
            self._job.finish.set()
        self._dismissed.set()

    def _beat(self, writer: "TrialWriter", over: Event) -> None:
        while not over.wait(HEARTBEAT_S):
            with suppress(FewestError):
                writer.beat()

    def _watch(self) -> None:
        """Leave when dismissed, even while a compile or a lost database holds the main thread."""
        # A fork of the launcher may keep our input open after the launcher has gone.
        while not self._dismissed.wait(1) and os.getppid() == self._launcher:
            self.tell("alive")
        self._dismissed.set()
        job = self._job
        job.abort.set()
        job.finish.set()
        Timer(_GRACE_S + 1.5, self._exit).start()
        if not job.writer:
            self._exit()
        if not job.over.wait(_GRACE_S):
            self._sign_off(job)
            self._exit()

    def _sign_off(self, job: Job, fault: str | None = None) -> None:
        if writer := job.writer:
            from studies.storage.outcomes import STOPPED

            with suppress(FewestError):
                writer.leave("failed" if fault else "pruned", fault or STOPPED)
            if os.getppid() != self._launcher:  # Or else the launcher tidies the file.
                writer.study.database.close()
            writer.study.database.release()
            job.writer = None

    def _exit(self) -> None:
        self.tell("spent")
        os._exit(0)  # Unloading TensorFlow would take another second.


WorkerProcess().main(sys.argv[1])
