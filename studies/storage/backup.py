"""A consistent copy of a database, as one SQLite file."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from objectives.errors import FewestError
from studies.storage.database import Database
from studies.storage.schema import metadata


def back_up(source: Database, file: Path) -> None:
    """Write `file`, which appears whole or not at all, and never replaces another."""
    if os.path.lexists(file):
        raise FewestError(f"{file} already exists; choose a new name")
    if not os.access(file.parent, os.W_OK) or not file.parent.is_dir():
        raise FewestError(f"the folder for {file} does not exist, or is read-only")
    with TemporaryDirectory(prefix=".fewest-", dir=file.parent) as folder:
        draft = Path(folder, file.name).absolute()
        try:
            if source.path:
                source.outside_transaction("VACUUM INTO ?", str(draft))
            else:
                with Database(draft, create=True) as copy:
                    source.read(lambda old: copy.write(lambda new: _copy_rows(old, new)))
        except FewestError as error:
            raise FewestError(f"no backup was written to {file}: {error}") from None
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.rename(file)


def _copy_rows(old: Connection, new: Connection) -> None:
    from studies.storage.optuna_tables import OPTUNA_TABLES

    for table in (*metadata.sorted_tables, *OPTUNA_TABLES.sorted_tables):
        new.execute(table.delete())
        rows = old.execute(table.select().execution_options(yield_per=200)).mappings()
        for batch in rows.partitions():
            new.execute(table.insert(), list(map(dict, batch)))
