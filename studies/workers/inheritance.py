"""The stored networks from which a trial may continue."""

from dataclasses import dataclass

from objectives.errors import FewestError
from objectives.rules import COSTS
from search.events import Candidate
from search.problem import Archive, Parent
from studies.records import GOALS, load_record
from studies.storage import Study, ranking
from studies.storage.details import find_trial, load_network
from studies.storage.ranking import Entry


@dataclass
class StoredNetworks(Archive):
    study: Study

    def passing(self, top: int) -> list[Candidate]:
        return [_candidate(self.study, entry) for entry in ranking.passing(self.study, top=top)]

    def near_misses(self, top: int) -> list[Candidate]:
        return [_candidate(self.study, entry) for entry in ranking.near_misses(self.study, top)]

    def curve(self) -> dict[int, int]:
        cost = COSTS[self.study.spec.rules.cost]
        return {
            getattr(entry, cost): self.study.scorecard(entry).ranking_errors
            for entry in ranking.frontier(self.study)
        }


def find_parent(study: Study, name: str) -> Parent:
    """What `--from` names: a trial of this study, or a shipped record."""
    if name.isdecimal():
        entry = find_trial(study, int(name))
        # Only format 1 has no count, and it may have trained on rows that are also test rows.
        return Parent(_candidate(study, entry), inherit_weights=entry.trained_rows is not None)
    if name not in GOALS:
        raise FewestError(
            f"--from takes a trial's number or one of {', '.join(GOALS)}, not {name!r}"
        )
    record, spec = load_record(name), study.spec
    if (record.spec.columns, record.spec.classes) != (spec.columns, spec.classes):
        raise FewestError(f"--from: the record {name} is not a network for this study's columns")
    same_rows = all(
        getattr(record.spec, rows).checksum == getattr(spec, rows).checksum
        for rows in ("train", "test")
    )
    candidate = Candidate(record.network, record.recipe, record.epochs, True, record.train_errors)
    return Parent(candidate, same_rows and record.recipe.track in ("strict", study.track))


def _candidate(study: Study, entry: Entry) -> Candidate:
    saved = load_network(study, entry)
    return Candidate(
        saved.network,
        saved.recipe,
        epochs=entry.epochs or 0,
        passed=entry.passed,
        train_errors=entry.train_errors or 0,
        test_errors=None if study.spec.splits["test"].leader_only else entry.test_errors,
        validation_errors=entry.validation_errors,
        trained_rows=entry.trained_rows,
        recalls=entry.recalls,
    )
