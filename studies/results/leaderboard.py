"""Leaderboard entries as JSON and as CSV."""

import csv
import io
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from objectives.rules import Rules
from objectives.scorecard import Score, Verdict, weakest_class
from objectives.splits import DECK, Split
from studies.results.terminal import printable
from studies.storage import Study
from studies.storage.ranking import Entry

_KEYS = [name for name in Entry._fields if name != "network_id"]
_OF_POKER = ("track", DECK.field)


def as_json(study: Study, listed: Sequence[Entry]) -> list[dict[str, Any]]:
    """What `fewest leaderboard --json` prints for these entries."""
    shared = {"study": study.name, "track": study.track, "notes": study.notes}
    objects: list[dict[str, Any]] = [
        dict(zip(_KEYS, entry, strict=False), verdict=_verdict(study, entry), **shared)
        for entry in listed
    ]
    if study.spec.folds:
        for fields in objects:
            weakest = weakest_class(study.spec.classes, fields["recalls"] or ())
            fields["weakest_class"], fields["weakest_recall"] = weakest or (None, None)
    for split in study.spec.splits.values():
        if split.as_accuracy:
            for fields in objects:
                fields |= _estimate(split, fields[split.field], study.spec.rules)
    return objects


def json_keys(study: Study) -> list[str]:
    blank = Entry._make([None] * len(Entry._fields))
    return list(as_json(study, [blank])[0])


def as_csv(study: Study, listed: Sequence[Entry]) -> str:
    """What `fewest leaderboard --csv` prints for these entries."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    keys = [k for k in json_keys(study) if DECK.key in study.spec.splits or k not in _OF_POKER]
    writer.writerow(keys)
    writer.writerows([_cell(fields[key]) for key in keys] for fields in as_json(study, listed))
    return text.getvalue()


def _verdict(study: Study, entry: Entry) -> Verdict | None:
    """The scorecard's, which is slow to make for thousands of networks that never led."""
    if entry.network_id is None or not entry.passed:
        return None if entry.network_id is None else "missed"
    scored = getattr(entry, study.spec.leader_split.field) is not None
    return study.scorecard(entry).verdict if scored else None


@lru_cache(1024)  # Thousands of trials share a few error counts.
def _estimate(split: Split, errors: int | None, rules: Rules) -> dict[str, Any]:
    score = Score.of(split, errors, rules)
    figures = {"accuracy": score.accuracy, "interval": score.interval and list(score.interval)}
    figures |= {} if split.decides else {"meets_floor": score.meets_floor}
    return {f"{split.key}_{name}": value for name, value in figures.items()}


def _cell(value: Any) -> Any:
    """Text that a spreadsheet takes neither for a formula nor, as it would 12-6, for a date."""
    if not isinstance(value, str | list):
        return value
    text = printable(value if isinstance(value, str) else " ".join(map(str, value)))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
