"""The launcher's end of one worker process."""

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
from threading import Thread
from typing import Any

Events = queue.Queue[tuple["Child", dict[str, Any]]]
_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class Child:
    """Starts at once, so that it imports TensorFlow while its job is being prepared."""

    def __init__(self, events: Events) -> None:
        self.id = uuid.uuid4().hex
        self.doing = "starting"
        self.farewell: str | None = None  # The event with which it left of its own accord.
        self._noise: deque[bytes] = deque(maxlen=1)
        trial_function = os.environ.get("FEWEST_TRIAL", "search.trial:run_trial")
        # With -P, and our packages first, a user's own search.py or studies/ is never imported.
        paths = filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")])
        environment = os.environ | dict.fromkeys(_ONE_THREAD, "1")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "studies.workers", trial_function],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment | {"PYTHONPATH": os.pathsep.join(paths)},
        )
        Thread(target=self._relay, args=[events], daemon=True).start()

    def send(self, message: Any) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # It has gone, which its "exited" event will say.
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def abort(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def end_within(self, seconds: float) -> None:
        try:
            self._process.wait(max(0, seconds))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self.abort()

    @property
    def cause_of_death(self) -> str:
        code = self._process.returncode
        if code == -9:
            return "its worker was killed, by a person or for lack of memory"
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        last_words = b"".join(self._noise).decode(errors="replace").strip()
        return f"its worker crashed ({how}): {last_words}".removesuffix(": ")

    def _relay(self, events: Events) -> None:
        output, errors = self._process.stdout, self._process.stderr
        assert output and errors
        drain = Thread(target=self._noise.extend, args=[filter(bytes.strip, errors)], daemon=True)
        drain.start()
        with output, errors:
            for line in output:
                with suppress(ValueError):  # Half a line, from a worker that was killed.
                    events.put((self, json.loads(line)))
            drain.join()
        self._process.wait()
        events.put((self, {"event": "exited"}))
