"""The launcher's end of a worker process."""

import atexit
import json
import os
import queue
import signal
import subprocess
import sys
import uuid
from collections import deque
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

Events = queue.Queue[tuple["Child", dict[str, Any]]]
_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_idle: dict[int, list["Child"]] = {}  # By the process that started them: a fork may not use them.


class Child:
    """Starts at once, so that it imports TensorFlow while its job is being prepared."""

    def __init__(self, events: Events) -> None:
        self._begin(events)
        self.resigned = False  # Whether it is leaving of its own accord.
        self.fault: str | None = None  # Why it was killed, if we did so.
        self._free = Event()  # Set while it has no job, or no life.
        self._free.set()
        self._noise: deque[bytes] = deque(maxlen=1)
        self._trial_function, self._environment = _trial_function(), _environment()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "studies.workers", self._trial_function],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=self._environment,
        )
        Thread(target=self._relay, daemon=True).start()

    @classmethod
    def hire(cls, events: Events) -> "Child":
        """One that an earlier search has kept, or else a new one."""
        with suppress(IndexError):
            while child := _kept().pop():
                child._begin(events)
                if child._is_fit and child._trial_function == _trial_function():
                    return child
                child.end_within(0)
        return cls(events)

    @staticmethod
    def kept() -> int:
        return len(_kept())

    def brief(self, job: dict[str, Any]) -> None:
        before, now = self._environment, _environment()
        changed = {
            name: now.get(name) for name in before | now if before.get(name) != now.get(name)
        }
        self._environment = now
        self._free.clear()
        self.send(job | {"worker_id": self.id, "environment": changed, "folder": str(Path.cwd())})

    def send(self, order: Any) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # It has gone, which its "exited" event will say.
            self._process.stdin.write(json.dumps(order).encode() + b"\n")
            self._process.stdin.flush()

    def dismiss(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def kill(self, fault: str) -> None:
        self.fault = fault
        self._process.kill()

    def end_within(self, seconds: float) -> None:
        self.dismiss()
        try:
            self._process.wait(max(0, seconds))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def keep_if_free_within(self, seconds: float) -> None:
        """Keep it for a later search of this process, or else end it."""
        if self._is_fit and self._free.wait(max(0, seconds)) and self._is_fit:
            _kept().append(self)
        else:
            self.end_within(0)

    @property
    def cause_of_death(self) -> str:
        code = self._process.returncode
        if code == -9:
            return self.fault or "its worker was killed, by a person or for lack of memory"
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        last_words = b"".join(self._noise).decode(errors="replace").strip()
        return f"its worker crashed ({how}): {last_words}".removesuffix(": ")

    @property
    def _is_fit(self) -> bool:
        return not self.resigned and self._process.poll() is None

    def _begin(self, events: Events) -> None:
        self._events, self.id = events, uuid.uuid4().hex
        self.doing = "starting"
        self.may_overrun = True  # Whether what it is doing goes on once the time is up.
        self.silent_s = self.late_s = 0.0

    def _relay(self) -> None:
        output, errors = self._process.stdout, self._process.stderr
        assert output and errors
        drain = Thread(target=self._noise.extend, args=[filter(bytes.strip, errors)], daemon=True)
        drain.start()
        with output, errors:
            for line in output:
                with suppress(ValueError):  # Half a line, from a worker that was killed.
                    self._hear(json.loads(line))
            drain.join()
        self._process.wait()
        self._events.put((self, {"event": "exited"}))
        self._free.set()

    def _hear(self, event: dict[str, Any]) -> None:
        self.silent_s = 0
        match event["event"]:
            case "alive":
                pass
            case "doing":
                self.doing, self.may_overrun = event["text"], event.get("audit", False)
                self.late_s = 0 if self.may_overrun else self.late_s
            case "spent":
                self.resigned = True
            case name:
                self._events.put((self, event))
                if name == "done":
                    self._free.set()


def _trial_function() -> str:
    return os.environ.get("FEWEST_TRIAL", "search.trial:run_trial")


def _environment() -> dict[str, str]:
    # With -P, and our packages first, a user's own search.py or studies/ is never imported.
    paths = filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")])
    return os.environ | dict.fromkeys(_ONE_THREAD, "1") | {"PYTHONPATH": os.pathsep.join(paths)}


def _kept() -> list[Child]:
    return _idle.setdefault(os.getpid(), [])


@atexit.register
def end_kept_workers() -> None:
    while _kept():
        _kept().pop().end_within(0)
