"""Transactions that behave alike on SQLite and PostgreSQL: many readers, one writer at a time."""

import random
import time
import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import (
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
from studies.storage.errors import NoStudy, Unavailable
from studies.storage.location import Place, connection_options, locate
from studies.storage.migrations import format_of, migrate
from studies.storage.schema import FORMAT, formats
from studies.storage.sqlite_file import SqliteFile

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


class Database:
    """A checked database. Unless `write` is set, it is opened read-only and no file is made.

    A transaction that finds the server out of reach is tried again for `patience` seconds, and
    one that finds it locked for `lock_patience`, so each must be safe to repeat. While a
    file is open with `search`, other machines and `fewest restore` keep away from it.
    """

    def __init__(
        self,
        place: Place = None,
        *,
        write: bool = False,
        create: bool = False,
        search: bool = False,
        patience: float = 0,
    ) -> None:
        target, self.name = locate(place)
        self.address = str(target)  # Opens it again from any folder. Never show its password.
        self.path = target if isinstance(target, Path) else None
        self.file = SqliteFile(self.path, self.name) if self.path else None
        self.writable = write or create
        self.patience, self.lock_patience = patience, max(patience, 60)
        self.seconds_spent = 0.0  # In transactions, waits included.
        self._deferred: dict[Hashable, Callable[[Connection], None]] = {}
        self._engine = self._sqlite(self.file, create) if self.file else self._postgresql()
        weakref.finalize(self, self._engine.dispose)  # A reader need not be closed.
        try:
            if self.file and search:
                self.file.begin_search()
            self._prepare(create)
        except BaseException:
            self.release()
            raise

    def read(self, work: Callable[[Connection], T]) -> T:
        """Run `work` on one consistent snapshot."""
        return self._run(_BEGIN_READ, work)

    def write(self, work: Callable[[Connection], T]) -> T:
        """Run `work` as the only writer. It is stored whole and durably, or not at all."""
        deferred = self._deferred.copy()

        def all_work(connection: Connection) -> T:
            for earlier in deferred.values():
                earlier(connection)
            return work(connection)

        result = self._run(_BEGIN_WRITE, all_work)
        for key, done in deferred.items():
            if (waiting := self._deferred.pop(key, done)) is not done:  # Another thread's, since.
                self._deferred.setdefault(key, waiting)
        if self.file and self.file.log_is_long:
            self.checkpoint()
        return result

    def defer(self, key: Hashable, work: Callable[[Connection], None]) -> None:
        """Make `work` a part of the next write, in place of any that waits under this key."""
        self._deferred[key] = work

    def checkpoint(self) -> None:
        """Move what can be moved from the write-ahead log into the file. It may wait for later.

        Before SQLite 3.51.3, a checkpoint that overlaps a commit can lose that commit (the
        "WAL-reset bug"). So SQLite starts none by itself, and ours hold the write lock.
        """
        with suppress(FewestError):
            self._run(_BEGIN_WRITE, lambda _: self.outside_transaction("PRAGMA wal_checkpoint"))

    def rows(self, query: Executable) -> Sequence[Row[*tuple[Any, ...]]]:
        return self.read(lambda connection: connection.execute(query).all())

    def outside_transaction(self, statement: str, *values: str) -> None:
        self._run(None, lambda connection: connection.exec_driver_sql(statement, values).close())

    def close(self) -> None:
        """Leave one complete file, which opens even in a read-only folder."""
        self.lock_patience = 0
        tidy = self.file and self.writable and not self.file.is_gone
        for _ in range(_TIDY_ATTEMPTS if tidy else 0):
            self._engine.dispose()  # Our own second connection would be in the way.
            with suppress(FewestError):
                self.outside_transaction("PRAGMA journal_mode = DELETE")
                break
            # It is open elsewhere. A reader will soon let go, and a search will tidy up itself.
            self.checkpoint()
            self._engine.dispose()
            time.sleep(random.uniform(0, 0.1))
        self.release()

    def release(self) -> None:
        """Let go of the database, leaving another process to close it."""
        self._engine.dispose()
        if self.file:
            self.file.end_search()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sqlite(self, file: SqliteFile, create: bool) -> Engine:
        file.check(self.writable)
        connect: Callable[[], Any] = partial(file.connect, self.writable, create)
        # An idle reader holds no connection, which would keep a search from tidying the file.
        pool = QueuePool(connect, use_lifo=True) if self.writable else NullPool(connect)
        return create_engine("sqlite://", pool=pool)

    def _postgresql(self) -> Engine:
        # Without these, a server that vanishes would be awaited for many minutes.
        limits = {"connect_timeout": "3", "keepalives_idle": "20", "tcp_user_timeout": "30000"}
        options = limits | connection_options(self.address) | {"client_encoding": "utf8"}
        return create_engine("postgresql+psycopg://", connect_args=options, pool_pre_ping=True)

    def _prepare(self, create: bool) -> None:
        if not self.read(self._is_set_up):
            if not create:
                raise NoStudy(f"{self.name} holds no study yet; `fewest search` starts one")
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
