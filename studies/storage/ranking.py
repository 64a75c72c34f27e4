"""The one ranking, shared by the terminal, the page and export."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Text,
    case,
    cast,
    func,
    literal,
    select,
)

from objectives.errors import FewestError
from objectives.rules import COSTS
from studies.storage.migrations import as_of
from studies.storage.schema import networks, traces, trials
from studies.storage.study import Study, built_once

OWNER = (trials.c.study_id == networks.c.study_id) & (trials.c.number == networks.c.trial)
TRACE = (traces.c.study_id == trials.c.study_id) & (traces.c.number == trials.c.number)
STATES = ("running", "passed", "pruned", "failed")


class Entry(NamedTuple):
    """A trial with one of its networks. With none, it has only the shape of its start."""

    rank: int | None  # None unless it passes.
    trial: int
    state: str
    passed: bool
    leader: bool
    hidden_neurons: int | None
    total_neurons: int | None
    layers: list[int]
    activations: list[str]
    parameters: int | None
    epochs: int | None
    seed: int
    train_errors: int | None
    test_errors: int | None  # For a table, None until it takes the lead.
    validation_errors: int | None
    deck_errors: int | None  # None until audited.
    errors_away: int | None  # Errors beyond those allowed.
    diverged: bool
    found_after_s: float | None  # On the study's clock, which runs only during searches.
    first_pass_after_s: float | None
    reason: str | None  # Why the trial was pruned, failed or ended early.
    shortcut: bool  # Whether the output layer also reads the inputs.
    weights: int | None  # Those that are not zero. This and the rest are None from format 1.
    inputs: int | None  # The columns that it reads.
    trained_rows: int | None
    recalls: list[float | None] | None  # Cross-validated, by class.
    network_id: int | None


@dataclass(frozen=True)
class Filter:
    """Which trials to list. `everything`, or a `state`, adds those with no passing network."""

    everything: bool = False
    state: str | None = None
    trial: int | None = None
    depth: int | None = None
    activation: str | None = None
    min_neurons: int | None = None
    max_neurons: int | None = None

    def conditions(self, columns: Any) -> list[ColumnElement[bool]]:
        tests = [
            (self.state, columns.state.__eq__),
            (self.trial, columns.trial.__eq__),
            (self.depth, columns.depth.__eq__),
            (self.activation, lambda name: columns.named.contains(name, autoescape=True)),
            (self.min_neurons, columns.neurons.__ge__),
            (self.max_neurons, columns.neurons.__le__),
        ]
        chosen = [test(value) for value, test in tests if value is not None]
        return chosen if self.everything or self.state else [*chosen, columns.passed]


SORTS = tuple(name for name in Entry._fields if name != "recalls")
PASSING, EVERYTHING = Filter(), Filter(everything=True)


def best_first(study: Study) -> tuple[ColumnElement[Any], ...]:
    """Among passing networks. The earlier of two equals wins, so a tie never changes the leader."""
    return cost_of(study), networks.c.errors, networks.c.parameters, networks.c.id


def closest_first(study: Study) -> tuple[ColumnElement[Any], ...]:
    """Passing networks, then the closest failures. A diverged one comes last."""
    passes = networks.c.passed.desc().nulls_last()
    return networks.c.errors_away.nulls_last(), passes, *best_first(study)


def cost_of(study: Study) -> ColumnElement[int]:
    return networks.c[COSTS[study.spec.rules.cost]]


def board(
    study: Study,
    only: Filter = PASSING,
    *,
    top: int | None = None,
    offset: int = 0,
    sort: str = "rank",
    descending: bool = False,
) -> list[Entry]:
    """One entry for each trial, best first, or sorted by any field of Entry.

    The leader comes first, ahead of any smaller network that still awaits its audit.
    """
    if sort not in SORTS:
        raise FewestError(f"cannot sort by {sort!r}")

    def read(connection: Connection) -> Sequence[Row[Any]]:
        rows = _ranked(connection, study).subquery()
        key = (rows.c[sort].desc() if descending else rows.c[sort].asc()).nulls_last()
        query = select(*(rows.c[name] for name in Entry._fields)).where(*only.conditions(rows.c))
        return connection.execute(query.order_by(key, rows.c.rank).limit(top).offset(offset)).all()

    return [_entry(row) for row in study.database.read(read)]


def count(study: Study, only: Filter = PASSING) -> int:
    """How many entries `board` has."""

    def read(connection: Connection) -> int:
        rows = _ranked(connection, study, numbered=False).subquery()
        query = select(func.count()).select_from(rows).where(*only.conditions(rows.c))
        return connection.execute(query).scalar_one()

    return study.database.read(read)


def leader(study: Study) -> Entry | None:
    """The best network whose audit holds. For a table, the best with its held-out rows scored."""
    found = entries(study, networks.c.confirmed, order=best_first(study), top=1)
    return found[0]._replace(rank=1, leader=True) if found else None


def closest(study: Study) -> Entry | None:
    """The best passing network, audited or not, or else the failing one fewest errors away."""
    found = passing(study, top=1) or entries(
        study, ~networks.c.diverged, order=closest_first(study), top=1
    )
    return found[0] if found else None


def improvements(study: Study) -> list[Entry]:
    """Each passing network that was smaller than all before it, oldest first."""
    firsts = select(func.min(networks.c.id)).filter_by(study_id=study.id, passed=True)
    found: list[Entry] = []
    sizes = networks.c.id.in_(firsts.group_by(cost_of(study)))
    for entry in entries(study, sizes, order=[cost_of(study)]):
        if not found or (entry.network_id or 0) < (found[-1].network_id or 0):
            found.append(entry)
    return found[::-1]


def passing(study: Study, trial: int | None = None, top: int | None = None) -> list[Entry]:
    """Passing networks, of the study or of one trial, best first."""
    own = [] if trial is None else [networks.c.trial == trial]
    return entries(study, networks.c.passed.is_(True), *own, order=best_first(study), top=top)


def near_misses(study: Study, top: int) -> list[Entry]:
    """Failing networks smaller than any that passes, the fewest errors away first."""
    failing = [networks.c.passed.is_(False), ~networks.c.diverged]
    for best in passing(study, top=1):
        failing.append(cost_of(study) < getattr(best, COSTS[study.spec.rules.cost]))
    return entries(study, *failing, order=closest_first(study), top=top)


def frontier(study: Study) -> list[Entry]:
    """The best network of each size, passing or not, smallest first."""
    order = (networks.c.passed.desc(), *best_first(study))
    place = func.row_number().over(partition_by=cost_of(study), order_by=order).label("place")
    placed = select(networks.c.id, place).filter_by(study_id=study.id, diverged=False).subquery()
    bests = networks.c.id.in_(select(placed.c.id).where(placed.c.place == 1))
    return entries(study, bests, order=best_first(study))


def latest(study: Study, top: int) -> list[Entry]:
    return entries(study, ~networks.c.diverged, order=[networks.c.trial.desc()], top=top)


def entries(
    study: Study, *conditions: Any, order: Sequence[Any], top: int | None = None
) -> list[Entry]:
    """Stored networks, whether or not they are their trial's best. They carry no rank."""
    query = _networks(study).where(*conditions).order_by(*order).limit(top)
    return [_entry(row) for row in study.database.rows(query)]


@built_once
def _networks(study: Study) -> Select[Any]:
    columns: dict[str, Any] = _columns(study) | {"rank": literal(None), "leader": literal(False)}
    query = select(*(columns[name].label(name) for name in Entry._fields))
    return query.join_from(networks, trials, OWNER).where(networks.c.study_id == study.id)


def _columns(study: Study) -> dict[str, ColumnElement[Any]]:
    stored = {column.name: as_of(study.format, column) for column in (*trials.c, *networks.c)}
    return stored | {"trial": trials.c.number, "network_id": networks.c.id}


def _ranked(connection: Connection, study: Study, numbered: bool = True) -> Select[Any]:
    confirmed = select(networks.c.id, networks.c.trial).filter_by(study_id=study.id, confirmed=True)
    first, its_trial = connection.execute(
        confirmed.order_by(*best_first(study)).limit(1)
    ).first() or (-1, -1)
    leads = trials.c.number == its_trial
    shown = networks.c.id == case((leads, first), else_=trials.c.network_id)
    order = (leads.desc(), *closest_first(study), trials.c.number)
    rank = func.row_number().over(order_by=order) if numbered else literal(None)
    columns = _columns(study) | {"rank": rank, "leader": leads}
    shape = {  # A trial with no network goes by its start.
        name: func.coalesce(columns[name], columns[f"start_{name}"])
        for name in ("hidden_neurons", "depth", "layers", "activations")
    }
    columns |= {"neurons": shape.pop("hidden_neurons")} | shape
    # Format 1 kept no start, but its sampled settings name the activations.
    sampled = select(cast(traces.c.params, Text)).where(TRACE).scalar_subquery()
    columns["named"] = func.coalesce(shape["activations"], sampled)
    wanted = (*Entry._fields, "depth", "neurons", "named")
    query = select(*(columns[name].label(name) for name in wanted))
    return query.outerjoin_from(trials, networks, shown).where(trials.c.study_id == study.id)


def parts(joined: str | None) -> list[str]:
    """Stored widths or activations, as a list."""
    return joined.split("-") if joined else []


def _entry(row: Row[Any]) -> Entry:
    stored = Entry._make(row)
    return stored._replace(
        rank=stored.rank if stored.passed else None,
        passed=bool(stored.passed),
        shortcut=bool(stored.shortcut),
        diverged=bool(stored.diverged),
        layers=list(map(int, parts(row.layers))),
        activations=parts(row.activations),
    )
