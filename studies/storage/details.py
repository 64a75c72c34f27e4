"""One trial, or one network, in full."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from objectives.errors import FewestError
from objectives.network import Network
from search.method.recipe import Recipe
from studies.storage.migrations import as_of
from studies.storage.ranking import TRACE, Entry, Filter, board, closest, entries, leader, parts
from studies.storage.schema import networks, runs, traces, trials, weights
from studies.storage.study import Study


@dataclass(frozen=True)
class Saved:
    """A stored network. `deck_confusion` counts by (true, predicted) class, once audited."""

    entry: Entry
    network: Network
    recipe: Recipe
    deck_confusion: list[list[int]] | None


@dataclass(frozen=True)
class TrialDetail:
    entry: Entry  # As on the board.
    path: list[Entry]  # Every network that it judged, in order.
    params: dict[str, Any]  # The sampled settings.
    curve: list[tuple[int, list[int], float | None]]  # Epoch, layers, and loss where finite.
    folds: list[tuple[int, list[float]]] | None  # Each size, with its scored folds' accuracies.
    started_at: float
    epochs: int
    total_s: float
    storage_s: float
    audit_s: float
    command: str
    sampler: str
    versions: dict[str, str]
    machine: dict[str, Any]


def load_network(study: Study, entry: Entry) -> Saved:
    if entry.network_id is None:
        raise FewestError(f"trial {entry.trial} has no network: {entry.reason or entry.state}")
    (row,) = study.database.rows(select(weights).filter_by(network_id=entry.network_id))
    return Saved(entry, Network.from_bytes(row.data), Recipe.from_json(row.recipe), row.confusion)


def find_trial(study: Study, number: int) -> Entry:
    """A trial's entry on the board, passing or not."""
    found = board(study, Filter(everything=True, trial=number)) if 0 <= number < 2**31 else []
    if not found:
        raise FewestError(f"study {study.name!r} has no trial {number}")
    return found[0]


def chosen_network(study: Study, trial: int | None) -> Saved:
    """A trial's network. By default the leader or, while there is none, the closest."""
    entry = leader(study) or closest(study) if trial is None else find_trial(study, trial)
    if entry is None:
        raise FewestError(f"study {study.name!r} has no network yet; search for longer")
    return load_network(study, entry)


def load_trial(study: Study, number: int) -> TrialDetail:
    entry = find_trial(study, number)
    query = (
        select(
            *traces.c["params", "curve"],
            as_of(study.format, traces.c.folds),
            *trials.c["started_at", "epochs", "total_s", "storage_s", "audit_s"],
            *runs.c["command", "sampler", "versions", "machine"],
        )
        .join_from(trials, traces, TRACE)
        .join(runs, runs.c.id == trials.c.run_id)
        .where(trials.c.study_id == study.id, trials.c.number == number)
    )
    path = entries(study, networks.c.trial == number, order=[networks.c.step])
    return TrialDetail(entry, path, **study.database.rows(query)[0]._asdict())


def sampled_params(study: Study) -> dict[int, dict[str, Any]]:
    """Each trial's sampled settings, by its number."""
    query = select(traces.c.number, traces.c.params).filter_by(study_id=study.id)
    return {number: params for number, params in study.database.rows(query)}  # noqa: C416


def starts(study: Study) -> dict[int, tuple[list[int], list[str]]]:
    """The hidden widths and activations with which each trial began. Format 1 did not keep them."""
    layers, names = (as_of(study.format, c) for c in trials.c["start_layers", "start_activations"])
    query = select(trials.c.number, layers, names).where(trials.c.study_id == study.id)
    return {
        number: (list(map(int, parts(layers))), parts(names))
        for number, layers, names in study.database.rows(query)
        if layers is not None
    }


def judged_on_test(study: Study) -> int:
    """How many of the study's networks have been scored on the test rows."""
    query = select(func.count(networks.c.test_errors)).where(networks.c.study_id == study.id)
    return int(study.database.rows(query)[0][0])
