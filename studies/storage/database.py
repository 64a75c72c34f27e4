"""Transactions that behave alike on SQLite and PostgreSQL: many readers, one writer at a time."""

import os
import random
import sqlite3
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    NullPool,
    QueuePool,
    Row,
    create_engine,
    inspect,
    select,
)
from sqlalchemy.exc import DBAPIError, OperationalError

from objectives.errors import FewestError
from studies.storage.location import Place, locate
from studies.storage.migrations import format_of, migrate
from studies.storage.schema import FORMAT, formats

T = TypeVar("T")

_BEGIN_READ = {
    "sqlite": "BEGIN",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
}
_BEGIN_WRITE = {
    "sqlite": "BEGIN IMMEDIATE",
    # The timeouts free the lock from a machine that falls asleep, and let a waiter give up.
    "postgresql": "SET LOCAL idle_in_transaction_session_timeout = '30s';"
    "SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_xact_lock(4658701)",
}
_NOW = {
    "sqlite": "SELECT (julianday('now') - 2440587.5) * 86400",
    "postgresql": "SELECT extract(epoch FROM clock_timestamp())::float",
}
_TIDY_ATTEMPTS = 5
_BUSY = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL", "55P03")
_DISCONNECTED = ("08", "57P", "25P03")
_CAUSES = {
    ("SQLITE_NOTADB",): "is not a Fewest database",
    ("SQLITE_CORRUPT",): "is damaged; restore a backup, or choose another file with --db",
    ("SQLITE_FULL", "53100"): "cannot grow, as the disk is full; all saved so far is safe",
    ("SQLITE_IOERR",): "cannot be read or written; is the disk full?",
    ("SQLITE_READONLY_ROLLBACK",): "was left in mid-write; `fewest search` will recover it",
    ("SQLITE_READONLY", "SQLITE_CANTOPEN"): "cannot be opened; is it or its folder read-only?",
    _BUSY: "is locked by another program",
}


class Unavailable(FewestError):
    """The database is locked or out of reach, which may pass."""


class Database:
    """A checked database. Unless `write` is set, it is opened read-only and no file is made.

    A transaction that finds the server out of reach is tried again for `patience` seconds, and
    one that finds it locked for `lock_patience`, so each must be safe to repeat.
    """

    def __init__(
        self, place: Place = None, *, write: bool = False, create: bool = False, patience: float = 0
    ) -> None:
        self._target, self.name = locate(place)
        self.path = self._target if isinstance(self._target, Path) else None
        self.writable = write or create
        self.patience, self.lock_patience = patience, max(patience, 60)
        self.seconds_spent = 0.0  # In transactions, waits included.
        if isinstance(self._target, Path):
            self._engine = self._sqlite(self._target, create)
        else:
            self._engine = self._postgresql(self._target)
        weakref.finalize(self, self._engine.dispose)  # A reader need not be closed.
        try:
            self._prepare(create)
        except BaseException:
            self._engine.dispose()
            raise

    @property
    def address(self) -> str:
        """What opens this database again from any folder. It holds the password: never show it."""
        if isinstance(self._target, Path):
            return str(self._target)
        return self._target.render_as_string(hide_password=False)

    def read(self, work: Callable[[Connection], T]) -> T:
        """Run `work` on one consistent snapshot."""
        return self._run(_BEGIN_READ, work)

    def write(self, work: Callable[[Connection], T]) -> T:
        """Run `work` as the only writer. It is stored whole and durably, or not at all."""
        return self._run(_BEGIN_WRITE, work)

    def rows(self, query: Executable) -> Sequence[Row[*tuple[Any, ...]]]:
        return self.read(lambda connection: connection.execute(query).all())

    def outside_transaction(self, statement: str, *values: str) -> None:
        self._run(None, lambda connection: connection.exec_driver_sql(statement, values).close())

    def close(self) -> None:
        """Leave one complete file, which opens even in a read-only folder."""
        self.lock_patience = 0
        for _ in range(_TIDY_ATTEMPTS if self.path and self.writable else 0):
            with suppress(FewestError):
                self.outside_transaction("PRAGMA journal_mode = DELETE")
                break
            # It is open elsewhere. A reader will soon let go, and a search will tidy up itself.
            with suppress(FewestError):
                self.outside_transaction("PRAGMA wal_checkpoint")
            self._engine.dispose()
            time.sleep(random.uniform(0, 0.1))
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sqlite(self, path: Path, create: bool) -> Engine:
        if path.is_dir():
            raise FewestError(f"{self.name} is a folder, not a database")
        if not (create or path.exists()):
            raise FewestError(f"there is no database at {self.name}; `fewest search` makes one")
        if path.exists() and path.stat().st_size == 1:  # SQLite would take it for empty.
            raise FewestError(f"{self.name} is not a Fewest database")
        if not path.parent.is_dir():
            raise FewestError(f"the folder for {self.name} does not exist")
        if self.writable and path.exists() and not os.access(path, os.W_OK):
            raise FewestError(f"{self.name} is read-only")
        uri = f"{path.as_uri()}?mode={'rwc' if create else 'rw' if self.writable else 'ro'}"

        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(
                uri, timeout=0.25, isolation_level=None, check_same_thread=False, uri=True
            )
            connection.execute("PRAGMA synchronous = FULL")  # Some builds default to less.
            return connection

        # An idle reader holds no connection, which would keep a search from tidying the file.
        pool = QueuePool if self.writable else NullPool
        return create_engine("sqlite://", creator=connect, poolclass=pool)

    def _postgresql(self, url: URL) -> Engine:
        # Without these, a server that vanishes would be awaited for many minutes.
        limits = {"connect_timeout": "3", "keepalives_idle": "20", "tcp_user_timeout": "30000"}
        try:
            return create_engine(url.set(query=limits | dict(url.query)), pool_pre_ping=True)
        except ImportError:
            raise FewestError("PostgreSQL needs a driver: install the `postgres` extra") from None

    def _prepare(self, create: bool) -> None:
        if not self.read(self._is_set_up):
            if not create:
                raise FewestError(f"{self.name} holds no study yet; `fewest search` starts one")
            self._share()
            self.write(self._set_up)
        elif self.writable:
            self._share()
            if self.read(format_of) < FORMAT:
                self.write(migrate)

    def _set_up(self, connection: Connection) -> None:
        from studies.storage.optuna_tables import create_tables

        if not self._is_set_up(connection):  # Another process may have got here first.
            create_tables(connection)

    def _share(self) -> None:
        if self.path:  # With a write-ahead log, readers and the writer never wait for each other.
            self.outside_transaction("PRAGMA journal_mode = WAL")

    def _is_set_up(self, connection: Connection) -> bool:
        tables = inspect(connection).get_table_names()
        if not tables:
            return False
        version = formats.name in tables and connection.scalar(select(formats.c.version))
        if not version:
            raise FewestError(f"{self.name} is not a Fewest database; choose another with --db")
        if version > FORMAT:
            raise FewestError(
                f"{self.name} has format {version}, newer than this release's {FORMAT}; "
                "upgrade Fewest to open it"
            )
        return True

    def _run(self, begin: dict[str, str] | None, work: Callable[[Connection], T]) -> T:
        started = time.monotonic()
        try:
            while True:
                try:
                    with self._engine.begin() as connection:
                        if begin:
                            connection.exec_driver_sql(begin[connection.dialect.name])
                        return work(connection)
                except DBAPIError as error:
                    self._wait_or_raise(error, time.monotonic() - started)
                except Exception as error:  # Optuna wraps the driver's errors in its own.
                    if not isinstance(error.__cause__, DBAPIError):
                        raise
                    self._wait_or_raise(error.__cause__, time.monotonic() - started)
        finally:
            self.seconds_spent += time.monotonic() - started

    def _wait_or_raise(self, error: DBAPIError, waited: float) -> None:
        code = getattr(error.orig, "sqlite_errorname" if self.path else "sqlstate", None) or ""
        busy = code.startswith(_BUSY)
        unanswered = not self.path and not code and isinstance(error, OperationalError)
        away = unanswered or error.connection_invalidated or code.startswith(_DISCONNECTED)
        if waited >= (self.lock_patience if busy else self.patience if away else 0):
            known = (text for codes, text in _CAUSES.items() if code.startswith(codes))
            detail = " ".join(str(error.orig).partition("\n")[0].split())
            message = f"{self.name} {next(known, f'cannot be used: {detail}')}"
            raise (Unavailable if busy or away else FewestError)(message) from None
        time.sleep(0.01 if busy else 0.5)


def now(connection: Connection) -> float:
    """The time on the database's clock, which all machines share."""
    return float(connection.exec_driver_sql(_NOW[connection.dialect.name]).scalar_one())
