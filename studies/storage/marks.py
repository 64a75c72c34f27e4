"""Files named after the process that made them, so that others can tell when it is gone."""

import glob
import os
import re
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

SILENT_AFTER_S = 60  # Without a sign of life for this long, a process is taken for dead.


@dataclass(frozen=True)
class Mark:
    path: Path
    pid: int
    host: str

    @staticmethod
    def own(prefix: Path) -> Path:
        return Path(f"{prefix}{os.getpid()}@{quote(socket.gethostname(), safe='')}")

    @classmethod
    def all(cls, prefix: Path) -> list[Self]:
        found = []
        for path in prefix.parent.glob(glob.escape(prefix.name) + "*"):
            if owner := re.match(r"([0-9]{1,9})@([^@]*)", path.name.removeprefix(prefix.name)):
                found.append(cls(path, int(owner[1]), unquote(owner[2])))
        return found

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    @property
    def is_alive(self) -> bool:
        with suppress(FileNotFoundError):
            touched = self.path.stat().st_mtime
            if self.is_local:
                return is_running(self.pid, touched)
            return time.time() - touched < SILENT_AFTER_S
        return False


def is_running(pid: int, seen_at: float) -> bool:
    """Whether the process that had this id at that time still runs on this host."""
    import psutil

    try:
        process = psutil.Process(pid)
        is_newcomer = process.create_time() > seen_at + 5  # Neither time is exact.
        return process.status() != psutil.STATUS_ZOMBIE and not is_newcomer
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
