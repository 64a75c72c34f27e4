"""Leaderboard entries as JSON and as CSV."""

import csv
import io
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from objectives.rules import Rules
from objectives.scorecard import Score
from objectives.splits import Split
from studies.storage import Study
from studies.storage.ranking import Entry

_KEYS = [name for name in Entry._fields if name != "network_id"]


def as_json(study: Study, listed: Sequence[Entry]) -> list[dict[str, Any]]:
    """What `fewest leaderboard --json` prints for these entries."""
    shared = {"study": study.name, "track": study.track, "notes": study.notes}
    objects: list[dict[str, Any]] = [
        dict(zip(_KEYS, entry, strict=False), **shared) for entry in listed
    ]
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
    writer.writerow(json_keys(study))
    writer.writerows(
        [_cell(value) if type(value) in (str, list) else value for value in fields.values()]
        for fields in as_json(study, listed)
    )
    return text.getvalue()


@lru_cache(1024)  # Thousands of trials share a few error counts.
def _estimate(split: Split, errors: int | None, rules: Rules) -> dict[str, Any]:
    score = Score.of(split, errors, rules)
    figures = {"accuracy": score.accuracy, "interval": score.interval and list(score.interval)}
    figures |= {} if split.decides else {"meets_floor": score.meets_floor}
    return {f"{split.key}_{name}": value for name, value in figures.items()}


def _cell(value: str | list[Any]) -> str:
    """Text that a spreadsheet takes neither for a formula nor, as it would 12-6, for a date."""
    text = value if isinstance(value, str) else " ".join(map(str, value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
