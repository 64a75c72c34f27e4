"""A worker process.

Its job arrives on standard input, which keeps passwords off the command line. A further line
tells it to finish, and the end of the input, however the launcher goes, tells it to abort.
It reports in lines of JSON on standard output.
"""

import gc
import json
import os
import pkgutil
import queue
import signal
import sys
import time
from contextlib import suppress
from threading import Event, Thread, Timer
from typing import TYPE_CHECKING, Any

from objectives.errors import FewestError

if TYPE_CHECKING:
    from studies.storage.writer import TrialWriter

HEARTBEAT_S = 3
PATIENCE_S = 600  # How long a database may be out of reach.
_GRACE_S = 2  # How long a trial may take to notice an abort.


class WorkerProcess:
    def __init__(self) -> None:
        self.finish, self.abort = Event(), Event()
        self.writer: TrialWriter | None = None
        self._jobs: queue.Queue[dict[str, Any]] = queue.Queue()
        self._launcher = os.getppid()
        # The pipes are ours alone: whatever a library prints must not be taken for an event.
        self._orders, self._events = os.fdopen(os.dup(0), "rb"), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def main(self, trial_function: str) -> None:
        for name in ("SIGINT", "SIGHUP"):  # These reach the launcher too, which stops us.
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: self.abort.set())
        for task in (self._listen, self._watch):
            Thread(target=task, daemon=True).start()
        try:
            over = self._work(trial_function)
        except FewestError as error:
            self.tell("fatal", cause=str(error))
            self._leave(str(error))
        else:
            self.tell("done" if over else "spent")
            self._leave()

    def tell(self, event: str, **details: Any) -> None:
        with suppress(OSError):
            os.write(self._events, json.dumps({"event": event, **details}).encode() + b"\n")

    def _work(self, trial_function: str) -> bool:
        # The slow imports run while the launcher loads the data. They make no garbage to collect.
        gc.disable()
        run_trial = pkgutil.resolve_name(trial_function)
        from studies.storage import Database, choose_study
        from studies.storage.runs import Run
        from studies.storage.writer import TrialWriter
        from studies.workers.worker import Worker

        gc.freeze()
        gc.enable()
        job = self._jobs.get()
        study = choose_study(Database(job["db"], write=True, patience=PATIENCE_S), job["study"])
        self.writer = writer = TrialWriter(study, Run(**job["run"]), job["worker_id"])
        writer.beat()
        Thread(target=self._beat, args=[writer], daemon=True).start()
        return Worker(
            writer, run_trial, finish=self.finish, abort=self.abort, tell=self.tell, **job["goals"]
        ).work()

    def _listen(self) -> None:
        for number, line in enumerate(self._orders):
            if number:
                self.finish.set()
            else:
                self._jobs.put(json.loads(line))
        self.abort.set()

    def _beat(self, writer: "TrialWriter") -> None:
        while not self.abort.wait(HEARTBEAT_S):
            with suppress(FewestError):
                writer.beat()

    def _watch(self) -> None:
        """Leave on an abort, even while a compile or a lost database holds the main thread."""
        self.abort.wait()
        self.finish.set()
        Timer(_GRACE_S + 1.5, os._exit, [0]).start()
        time.sleep(_GRACE_S if self.writer else 0)
        self.tell("spent")
        self._leave()

    def _leave(self, fault: str | None = None) -> None:
        if self.writer:
            from studies.storage.outcomes import STOPPED

            with suppress(FewestError):
                self.writer.leave("failed" if fault else "pruned", fault or STOPPED)
            if os.getppid() != self._launcher:  # Or else the launcher tidies the file.
                self.writer.study.database.close()
        os._exit(0)  # Unloading TensorFlow would take another second.


WorkerProcess().main(sys.argv[1])
