"""Choosing a study, and reading what it is about."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import select, true

from objectives.errors import FewestError
from objectives.scorecard import Result, Scorecard
from objectives.spec import Spec, Track
from studies.storage.database import Database
from studies.storage.errors import NoStudy
from studies.storage.location import Place
from studies.storage.schema import challenges, formats, studies

if TYPE_CHECKING:  # These load NumPy, which the leaderboard is quicker without.
    from objectives.challenge import Challenge
    from search.problem import Problem

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Study:
    """What never changes about a study."""

    database: Database = field(repr=False)
    spec: Spec = field(repr=False)
    format: int  # The database's.
    id: int
    name: str
    track: Track
    checksum: str = field(repr=False)
    space: dict[str, Any] = field(repr=False)
    activations: list[str]
    sampler: str
    seed: int

    @property
    def notes(self) -> list[str]:
        """Caveats to show wherever results are shown."""
        return list(self.spec.notes)

    @property
    def shortcuts(self) -> bool:
        return bool(self.space.get("shortcuts"))

    def scorecard(self, result: Result) -> Scorecard:
        return Scorecard.of(self.spec, result)

    def challenge(self) -> "Challenge":
        """Load the rows. Each call reads them afresh."""
        from objectives.challenge import Challenge

        parts = select(challenges.c.data).filter_by(checksum=self.checksum)
        rows = self.database.rows(parts.order_by(challenges.c.part))
        return Challenge.from_bytes(b"".join(row.data for row in rows))

    def problem(self) -> "Problem":
        from search.problem import Problem

        return Problem(self.challenge(), self.track, tuple(self.activations), self.shortcuts)


def built_once(build: Callable[[Study], T]) -> Callable[[Study], T]:
    """Keep a study's statements, since building one takes longer than running it."""
    built: WeakKeyDictionary[Study, T] = WeakKeyDictionary()
    return lambda study: built[study] if study in built else built.setdefault(study, build(study))


def list_studies(database: Database) -> list[Study]:
    """Every study, the most recently searched first."""
    names = [each.name for each in fields(Study) if each.name in studies.c]
    query = (
        select(studies, formats.c.version)
        .join(formats, true())
        .order_by(studies.c.joined_at.desc(), studies.c.id.desc())
    )
    return [
        Study(
            database,
            Spec.from_json(row.description),
            row.version,
            **{n: getattr(row, n) for n in names},
        )
        for row in database.rows(query)
    ]


def choose_study(database: Database, name: str | None = None) -> Study:
    """The named study, or else the most recently searched."""
    found = list_studies(database)
    for study in found:
        if name in (None, study.name):
            return study
    if not found:
        raise NoStudy(f"{database.name} holds no study yet; `fewest search` starts one")
    names = ", ".join(repr(study.name) for study in found)
    raise FewestError(f"{database.name} has no study named {name!r}; it has {names}")


def open_study(db: Place = None, name: str | None = None, *, write: bool = False) -> Study:
    """Open a study. After writing, call `study.database.close()`."""
    return choose_study(Database(db, write=write), name)
