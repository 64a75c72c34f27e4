"""A consistent copy of a database, as one SQLite file, and the way back from one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from sqlalchemy import Connection, func, select

from objectives.errors import FewestError
from studies.storage.database import Database
from studies.storage.location import Place, locate
from studies.storage.marks import Mark
from studies.storage.migrations import as_of, format_of
from studies.storage.schema import formats, metadata, references, studies
from studies.storage.sqlite_file import COMPANIONS, SqliteFile


def back_up(source: Database, file: Path) -> None:
    """Write `file`, which appears whole or not at all, and never replaces another."""

    def refuse_existing() -> None:
        for taken in filter(os.path.lexists, (f"{file}{end}" for end in ("", *COMPANIONS))):
            raise FewestError(f"{taken} already exists; choose a new name")

    refuse_existing()
    with _draft(source, file) as draft:
        refuse_existing()
        draft.rename(file)


def restore(file: Path, place: Place) -> Path | None:
    """Put a backup in a database's place. Return where the file that it replaces is kept."""
    path, name = locate(place)
    if not isinstance(path, Path):
        _fill(Database(file), place)
        return None
    target = SqliteFile(path, name)
    if target.path.is_dir():
        raise FewestError(f"{name} is a folder, not a database")
    _refuse_search(target)
    if Path(os.path.realpath(file)) == target.path:  # The backup was copied there by hand.
        if not target.has_foreign_log():
            raise FewestError(f"{file} is the database itself; name a backup")
        kept = _unused_name(target.beside("-wal.old"))
        target.beside("-wal").rename(kept)
        target.beside("-shm").unlink(missing_ok=True)
        return kept
    with _draft(Database(file), target.path) as draft:
        _refuse_search(target)
        kept = _unused_name(target.path.with_stem(f"{target.path.stem}-replaced"))
        for end in (*COMPANIONS, ""):  # They go with it, since its last results are in its log.
            with suppress(FileNotFoundError):
                target.beside(end).rename(f"{kept}{end}")
        draft.rename(target.path)
    return kept if kept.exists() else None


def rescue(database: Database) -> Path:
    """Copy a database whose file has been deleted, but is still open."""
    assert database.file
    lost = database.file.path
    folder = lost.parent if lost.parent.is_dir() else Path(tempfile.gettempdir())
    file = _unused_name(folder / f"{lost.stem}-rescued{lost.suffix}")
    back_up(database, file)
    if not lost.exists():
        for end in COMPANIONS:
            database.file.beside(end).unlink(missing_ok=True)
    return file


@contextmanager
def _draft(source: Database, file: Path) -> Iterator[Path]:
    """A finished copy, in a hidden folder beside `file`."""
    if not os.access(file.parent, os.W_OK) or not file.parent.is_dir():
        raise FewestError(f"the folder for {file} does not exist, or is read-only")
    prefix = file.absolute().with_name(".fewest-")
    for mark in Mark.all(prefix):
        if mark.is_local and not mark.is_alive:  # A copy that was killed.
            shutil.rmtree(mark.path, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        prefix=f"{Mark.own(prefix).name}@", dir=prefix.parent
    ) as folder:
        draft = Path(folder, "draft.db")
        try:
            if source.path:
                source.outside_transaction("VACUUM INTO ?", str(draft))
            else:
                with Database(draft, create=True) as copy:
                    source.read(lambda old: copy.write(lambda new: _copy_rows(old, new)))
        except FewestError as error:
            raise FewestError(f"nothing was written to {file}: {error}") from None
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        yield draft


def _fill(source: Database, place: Place) -> None:
    """Copy into PostgreSQL, which has no file that could be kept, and so must be empty."""

    def fill(new: Connection) -> None:
        if any(new.execute(table.select().limit(1)).first() for table in (studies, references)):
            raise FewestError(f"{target.name} is not empty; restore into a new database")
        source.read(lambda old: _copy_rows(old, new))

    with Database(place, create=True) as target:
        target.write(fill)


def _copy_rows(old: Connection, new: Connection) -> None:
    from studies.storage.optuna_tables import OPTUNA_TABLES

    version = format_of(old)
    for table in (*metadata.sorted_tables, *OPTUNA_TABLES.sorted_tables):
        if table is formats:
            continue
        new.execute(table.delete())
        query = select(*(as_of(version, column) for column in table.c)).select_from(table)
        for batch in old.execute(query.execution_options(yield_per=200)).mappings().partitions():
            new.execute(table.insert(), list(map(dict, batch)))
        if new.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, key.name)
            new.execute(select(func.setval(sequence, func.max(key))))


def _refuse_search(file: SqliteFile) -> None:
    for search in file.searches():
        raise FewestError(
            f"{file.name} is being searched on {search.host}; first stop process {search.pid}"
        )


def _unused_name(path: Path) -> Path:
    names = (path if n == 1 else path.with_stem(f"{path.stem}-{n}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))
