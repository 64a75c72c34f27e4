"""Results kept for comparison, such as baselines. They are never ranked.

Each belongs to a spec's rows, so every study of that data shows it.
"""

from typing import Any

from sqlalchemy import Connection, select

from objectives.spec import Spec
from studies.storage.database import Database
from studies.storage.schema import references


def save_reference(database: Database, spec: Spec, name: str, result: dict[str, Any]) -> None:
    """Store a JSON result, in place of any of that name."""
    key = {"data": _data(spec), "name": name}

    def replace(connection: Connection) -> None:
        connection.execute(references.delete().filter_by(**key))
        connection.execute(references.insert().values(**key, result=result))

    database.write(replace)


def load_references(database: Database, spec: Spec) -> dict[str, dict[str, Any]]:
    query = select(references).filter_by(data=_data(spec)).order_by(references.c.name)
    return {row.name: row.result for row in database.rows(query)}


def _data(spec: Spec) -> str:
    return f"{spec.train.checksum} {spec.test.checksum}"
