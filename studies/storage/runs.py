"""One `fewest search`: its settings, and the record of where and how it ran."""

import os
import platform
import re
import time
import uuid
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from studies.storage.schema import runs, studies
from studies.storage.study import Study

_LIBRARIES = ("fewest", "tensorflow", "tensorflow-cpu", "keras", "numpy", "optuna", "scikit-learn")


@dataclass(frozen=True)
class Run:
    id: str
    seed: int
    sampler: str
    trials: int | None  # How many its workers may start between them.
    origin: float  # The `time.monotonic()` at which the study's clock would have read zero.

    @property
    def clock(self) -> float:
        """The seconds for which the study has been searched."""
        return time.monotonic() - self.origin


def start_run(
    study: Study,
    command: str,
    seed: int | None = None,
    sampler: str | None = None,
    trials: int | None = None,
    started: float | None = None,
) -> Run:
    """Record a run that began at the monotonic time `started`. Defaults are the study's."""
    command = command.encode(errors="backslashreplace").decode()  # A file's name may not be UTF-8.
    sampler = sampler or study.sampler
    row = {"id": uuid.uuid4().hex, "study_id": study.id, "command": command, "sampler": sampler}
    row |= {"versions": _versions(), "machine": _machine()}

    def insert(connection: Connection) -> float:
        connection.execute(runs.insert(), row)
        clock = select(studies.c.searched_s).filter_by(id=study.id)
        return float(connection.execute(clock).scalar_one())

    origin = (started or time.monotonic()) - study.database.write(insert)
    return Run(str(row["id"]), study.seed if seed is None else seed, sampler, trials, origin)


@cache
def _versions() -> dict[str, str]:
    found = {
        name.removesuffix("-cpu"): distribution.version
        for name in _LIBRARIES
        for distribution in metadata.distributions(name=name)
    }
    return found | {"python": platform.python_version()}


def _machine() -> dict[str, Any]:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text() if details.exists() else "")
    return {
        "system": platform.system(),
        "architecture": platform.machine(),
        "processor": model[1] if model else platform.processor(),
        "cores": os.cpu_count(),
    }
