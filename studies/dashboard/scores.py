"""Scores that downloads brought to light, kept here since the dashboard writes to no database."""

from studies.storage import Study
from studies.storage.ranking import Entry

_known: dict[tuple[object, ...], Entry] = {}


def remember(study: Study, scored: Entry) -> None:
    _known[_key(study, scored)] = scored


def with_scores(study: Study, entry: Entry) -> Entry:
    """An entry with all that is known of its network."""
    if (scored := _known.get(_key(study, entry))) is None:
        return entry
    rank = entry.rank if scored.passed else None
    return scored._replace(rank=rank, state=entry.state, leader=entry.leader, reason=entry.reason)


def _key(study: Study, entry: Entry) -> tuple[object, ...]:
    """A database that is made anew uses the same ids again, but not at the same times."""
    return study.database.name, study.name, entry.network_id, entry.found_after_s
