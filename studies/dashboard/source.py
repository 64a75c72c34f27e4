"""The database on show, which need not exist yet."""

import shlex
from pathlib import Path

from objectives.errors import FewestError
from studies.storage import Database, NoStudy, Study, choose_study, list_studies
from studies.storage.location import Place, locate


class Source:
    def __init__(self, place: Place, first: str | None = None) -> None:
        """Anything but a missing database is refused now, and so is a `first` that it lacks."""
        target, self.name = locate(place)
        self._shown = str(target) if isinstance(target, Path) else self.name
        self._place = place
        self._database: Database | None = None
        if found := self.studies():
            choose_study(found[0].database, first)

    def studies(self) -> list[Study]:
        """Those that exist now, the most recently searched first."""
        try:
            self._database = database = self._database or Database(self._place)
            return list_studies(database)
        except NoStudy:
            return []
        except FewestError:
            self._database = None  # It may have been deleted or replaced.
            raise

    def command(self, *words: object) -> str:
        """A `fewest` command that reaches this database from any folder."""
        return shlex.join(["fewest", *map(str, words), "--db", self._shown])
