"""Bringing an older database up to date. A reader leaves it as it is."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, null, select
from sqlalchemy.schema import CreateColumn

from studies.storage.schema import ADDED, FORMAT, formats


def format_of(connection: Connection) -> int:
    return int(connection.execute(select(formats.c.version)).scalar_one())


def migrate(connection: Connection) -> None:
    if (version := format_of(connection)) < FORMAT:
        for column in (column for column, since in ADDED.items() if since > version):
            definition = CreateColumn(column).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {column.table.name} ADD COLUMN {definition}")
        connection.execute(formats.update().values(version=FORMAT))


def as_of(version: int, column: Column[Any]) -> ColumnElement[Any]:
    """The column, or NULL in a database from before it."""
    return column if ADDED.get(column, 1) <= version else null().label(column.name)
