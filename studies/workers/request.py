"""What a user asks of a search, and the study that this means."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import cast, get_args

from objectives.activations import ACTIVATIONS
from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.integer import ACTIVATIONS_IN_INTEGERS
from objectives.loading import domain_for, domain_of, load_challenge
from objectives.options import DataOptions
from objectives.spec import Track
from search.problem import Problem
from search.samplers import DEFAULT_SAMPLER, SAMPLERS
from studies.results.outlook import doubt
from studies.storage import Database, NoStudy, Study, list_studies
from studies.storage.location import Place
from studies.workers.inheritance import find_parent
from studies.workers.resuming import as_asked

DEFAULT_MINUTES = 2
_TABLE_STUDY = "table"
_TRACKS = get_args(Track)
_RANGES = {"workers": (1, 1024), "trials": (1, 10**9), "until_neurons": (0, 10**9)}


@dataclass(frozen=True)
class Request:
    """None means the study's own setting or, for a new study, the default."""

    db: Place = None
    study: str | None = None
    data: DataOptions = field(default_factory=DataOptions)
    track: str | None = None
    activations: str | Sequence[str] | None = None
    sampler: str | None = None
    seed: int | None = None
    workers: int | None = None
    minutes: float | None = None
    trials: int | None = None
    until_neurons: int | None = None
    shortcuts: bool | None = None
    start: str | Sequence[int] | None = None
    from_: str | int | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in (_RANGES | {"seed": (0, 2**63 - 1)}).items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and least <= value <= most):
                option = name.replace("_", "-")
                raise FewestError(f"--{option} must be a whole number from {least} to {most:,}")
        if self.minutes is not None and not self.minutes > 0:
            raise FewestError("--minutes must be more than 0")
        text = self.study
        if text is not None and not (text.strip() and text.isprintable() and len(text) <= 200):
            raise FewestError("--study must be 1 to 200 printable characters")
        for option, values, known in (
            ("track", [self.track], _TRACKS),
            ("sampler", [self.sampler], SAMPLERS),
            ("activations", self._activation_names(), ACTIVATIONS),
        ):
            for value in values:
                if value is not None and value not in known:
                    raise FewestError(f"--{option} takes {', '.join(known)}, not {value!r}")

        if self.start_layers and self.parent:
            raise FewestError("--start and --from both say where trials begin: give one of them")

    @property
    def start_layers(self) -> list[int] | None:
        if self.start is None:
            return None
        text = self.start if isinstance(self.start, str) else "-".join(map(str, self.start))
        if not re.fullmatch(r"[1-9][0-9]{0,5}([-,x ][1-9][0-9]{0,5})*", text.strip()):
            raise FewestError(f"--start takes hidden widths such as 64-32-16, not {self.start!r}")
        return [int(width) for width in re.findall("[0-9]+", text)]

    @property
    def parent(self) -> str | None:
        return None if self.from_ is None else str(self.from_).lower()

    @property
    def seconds(self) -> float:
        """The time allowed. Any other goal lifts the default limit."""
        has_goal = self.trials is not None or self.until_neurons is not None
        return 60 * (self.minutes or (math.inf if has_goal else DEFAULT_MINUTES))

    def open(self, say: Callable[[str], None]) -> Study:
        """Start or join the study, open for writing. Bad data is refused before a file is made."""
        challenge = None
        try:
            database = Database(self.db, write=True, search=True)
        except NoStudy:
            challenge = load_challenge(self.data)
            self._check(challenge)
            database = Database(self.db, create=True, search=True)
        try:
            return self._join(database, challenge, say)
        except BaseException:
            database.close()
            raise

    def _join(
        self, database: Database, challenge: Challenge | None, say: Callable[[str], None]
    ) -> Study:
        from studies.storage.joining import join_study

        studies = list_studies(database)
        name = self.study or self._default_name(studies)
        old = next((study for study in studies if study.name == name), None)
        challenge = as_asked(old, self.data) if old else challenge or self._new_challenge(studies)
        self._check(challenge)
        track = cast(Track, self.track or (old.track if old else "strict"))
        names = self._activation_names() or (old.activations if old else _usable(challenge))
        usual = old.shortcuts if old else domain_of(challenge).shortcuts
        shortcuts = usual if self.shortcuts is None else self.shortcuts
        problem = Problem(challenge, track, tuple(n for n in ACTIVATIONS if n in names), shortcuts)
        sampler = self.sampler or DEFAULT_SAMPLER
        study = join_study(database, name, problem, sampler, self.seed or 0)
        if self.parent:
            find_parent(study, self.parent)
        say(f"{'Resuming' if old else 'Starting'} study {name} ({track}) in {database.name}")
        for label, rows in (("Training", challenge.train), ("Test", challenge.test)):
            say(f"{label} rows: {len(rows):,} from {rows.source}")
        for note in filter(None, [*study.notes, doubt(study.spec)]):
            say(note)
        return study

    def _default_name(self, studies: list[Study]) -> str:
        track, data = self.track or "strict", self.data
        if data.names_rows:
            return _TABLE_STUDY if data.for_table else track
        alike = self._of_this_domain(studies) if data.for_table else []
        names = [study.name for study in alike or studies if study.track == track]
        usual = [name for name in names if name in (track, _TABLE_STUDY)]
        return (*usual, *names, track)[0]

    def _new_challenge(self, studies: list[Study]) -> Challenge:
        """A track's default study takes its data from the other track's."""
        if not (self.study or self.data.names_rows) and (alike := self._of_this_domain(studies)):
            return as_asked(alike[0], self.data)
        return load_challenge(self.data)

    def _of_this_domain(self, studies: list[Study]) -> list[Study]:
        return [study for study in studies if domain_of(study.spec) is domain_for(self.data)]

    def _check(self, challenge: Challenge) -> None:
        if self.track and self.track not in domain_of(challenge).tracks:
            raise FewestError("the augmented track reorders cards, so it is for poker only")
        if not set(self._activation_names()) <= set(usable := _usable(challenge)):
            raise FewestError(f"--integer works with --activations {','.join(usable)} only")
        layers, rules = self.start_layers or [], challenge.rules
        if len(layers) > rules.max_depth or max(layers, default=0) > rules.max_width:
            limits = f"{rules.max_depth} hidden layers of {rules.max_width} neurons"
            raise FewestError(f"--start is past this study's limit of {limits}")

    def _activation_names(self) -> list[str]:
        given = self.activations
        if given is None:
            return []
        names = given.replace(",", " ").split() if isinstance(given, str) else given
        return [name.lower() for name in names] or [""]


def _usable(challenge: Challenge) -> Sequence[str]:
    return ACTIVATIONS_IN_INTEGERS if challenge.rules.integer else tuple(ACTIVATIONS)
