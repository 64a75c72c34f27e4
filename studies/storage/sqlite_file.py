"""A SQLite file, and the files beside it that must belong to it and to one machine."""

import os
import shlex
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from objectives.errors import FewestError
from studies.storage.errors import NoStudy
from studies.storage.marks import Mark

COMPANIONS = ("-wal", "-shm", "-journal")
LOG_BYTES = 1 << 22  # A write-ahead log that is longer is due for a checkpoint.
_ROLLBACK_HEADER = slice(18, 20), b"\1\1"  # The bytes that say: this file has no write-ahead log.
_KERNEL_ID = Path("/proc/sys/kernel/random/boot_id")  # The containers of one machine share it.


class _Connection(sqlite3.Connection):
    def close(self) -> None:
        super().close()
        _open.pop(id(self), None)


_open: dict[int, Path] = {}  # The file of each of this process's connections.
_opening = threading.Lock()


class SqliteFile:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = Path(os.path.realpath(path)), name  # As SQLite resolves it.
        self._mark: Path | None = None
        self._written: os.stat_result | None = None  # The file that was first opened for writing.

    def beside(self, suffix: str) -> Path:
        return Path(f"{self.path}{suffix}")

    def check(self, write: bool) -> None:
        path, name = self.path, self.name
        if path.is_dir():
            raise FewestError(f"{name} is a folder, not a database")
        if path.exists() and path.stat().st_size == 1:  # SQLite would take it for empty.
            raise FewestError(f"{name} is not a Fewest database")
        if write and path.exists() and not os.access(path, os.W_OK):
            raise FewestError(f"{name} is read-only")
        for search in self.searches():
            if not (search.is_local or _shares_kernel(search)):
                raise self._shared_with(search)

    def connect(self, write: bool, create: bool) -> sqlite3.Connection:
        if self.is_gone:
            raise FewestError(f"{self.name} was deleted or replaced")
        if not (create or self.path.exists()):
            raise NoStudy(f"there is no database at {self.name}; `fewest search` makes one")
        if not self.path.parent.is_dir():
            raise FewestError(f"the folder for {self.name} does not exist")
        uri = f"{self.path.as_uri()}?mode={'rwc' if create else 'rw' if write else 'ro'}"
        with _opening:
            if self.has_foreign_log():
                remedy = shlex.join(["fewest", "restore", self.name, "--db", self.name])
                raise FewestError(
                    f"{self.name} was copied over a database that had not been closed, whose log "
                    f"would damage it. Nothing was changed. To use it, run `{remedy}`"
                )
            connection = sqlite3.connect(
                uri,
                0.25,
                isolation_level=None,
                check_same_thread=False,
                factory=_Connection,
                uri=True,
            )
            _open[id(connection)] = self.path
        if write:
            self._written = self._written or self.path.stat()
        try:
            connection.execute("PRAGMA synchronous = FULL")  # Some builds default to less.
            connection.execute("PRAGMA wal_autocheckpoint = 0")  # See Database.checkpoint.
            connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @property
    def is_gone(self) -> bool:
        """Whether the file that is being written has been deleted, moved or replaced."""
        present = _stat(self.path)
        return bool(self._written and not (present and os.path.samestat(present, self._written)))

    @property
    def log_is_long(self) -> bool:
        log = _stat(self.beside("-wal"))
        return bool(log and log.st_size > LOG_BYTES)

    def has_foreign_log(self) -> bool:
        """Whether a log lies beside a file that has none, as a backup and a closed file have not.

        SQLite would merge the two.
        """
        log = _stat(self.beside("-wal"))
        # To close a file drops all of this process's locks on it, including SQLite's.
        if not (log and log.st_size and self.path.exists()) or self.path in list(_open.values()):
            return False
        where, bytes_ = _ROLLBACK_HEADER
        with self.path.open("rb") as file:
            has_none = file.read(where.stop)[where] == bytes_
        return has_none and _stat(self.beside("-wal")) == log  # Or else it was closed just now.

    def searches(self) -> list[Mark]:
        return [mark for mark in Mark.all(self.beside("-search-")) if mark.is_alive]

    def begin_search(self) -> None:
        """Leave a mark, and only then look for others: of two hosts, one must see the other."""
        self._mark = Mark.own(self.beside("-search-"))
        with suppress(OSError):  # Opening the database gives a clearer error.
            self._mark.write_text(_read(_KERNEL_ID))
        for mark in Mark.all(self.beside("-search-")):
            if not mark.is_alive:
                with suppress(OSError):
                    mark.path.unlink()
            elif not mark.is_local:
                raise self._shared_with(mark)
            elif (
                mark.path != self._mark and self.beside("-shm").exists() and not self.path.exists()
            ):
                raise FewestError(f"{self.name} was deleted under a search; wait for that to end")

    def renew_mark(self) -> None:
        if self._mark:
            with suppress(OSError):
                self._mark.touch()

    def end_search(self) -> None:
        if self._mark:
            with suppress(OSError):
                self._mark.unlink()
        self._mark = None

    def _shared_with(self, search: Mark) -> FewestError:
        return FewestError(
            f"{self.name} is being searched on {search.host}, and SQLite serves one machine at a "
            "time. Use PostgreSQL, or wait: a search that crashed lets go after a minute"
        )


def _shares_kernel(search: Mark) -> bool:
    return _read(search.path) == _read(_KERNEL_ID) != ""


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _stat(path: Path) -> os.stat_result | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.stat()
    return None
