"""How many processes can train at once."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from objectives.spec import Spec

WORKER_BYTES = 1 << 30  # With TensorFlow and no rows.
_CELL_BYTES = 16  # A worker holds a few copies of its rows, in single precision.
# For control groups v2 and v1: where they are, a group's limit, its use, and its idle cache.
_CONTROLLERS = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    "memory": (
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
}


def worker_count(spec: Spec | None, memory: int | None = None) -> int:
    """One for each core that we may use, as far as `memory`, or what is free, holds their rows."""
    from joblib import cpu_count

    cells = (len(spec.train) + len(spec.test)) * len(spec.columns) if spec else 0
    room = free_memory() if memory is None else memory
    return max(1, min(int(cpu_count()), room // (WORKER_BYTES + _CELL_BYTES * cells)))


def free_memory(root: Path = Path("/")) -> int:
    """The bytes that the machine has free, or fewer in a container or a batch job."""
    return min([int(psutil.virtual_memory().available), *_room_in_groups(root)])


def _room_in_groups(root: Path) -> Iterator[int]:
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, path = line.split(":", 2)
        if controller not in _CONTROLLERS:
            continue
        mount, limit, used, cache = _CONTROLLERS[controller]
        own = Path(path.lstrip("/"))
        for group in (root / mount / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # It is hidden from us, or its limit is "max".
                details = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                held = int((group / used).read_text()) - int(details.get(cache, 0))
                yield int((group / limit).read_text()) - held
