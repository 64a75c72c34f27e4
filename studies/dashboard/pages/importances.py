"""Which settings matter."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from studies.dashboard import words
from studies.dashboard.display import cost
from studies.dashboard.effects import Group, effects
from studies.dashboard.jobs import panel
from studies.dashboard.query import current_study
from studies.storage import Study, ranking
from studies.storage.activity import activity
from studies.storage.details import sampled_params, starts
from studies.storage.outcomes import STOPPED
from studies.storage.ranking import Entry

pages = Blueprint("importances", __name__)
_MOST_TRIALS = 2000  # The latest are weighed.
_WIDTHS = (8, 16, 32, 64, 128)


class Tally(NamedTuple):
    name: str
    passed: int
    trials: int
    smallest: int | None


@pages.get("/matters")
def page() -> str:
    report = activity(current_study())
    ended = report["trials"]["passed"] + report["trials"]["pruned"]
    # During a long search, the panels are worked out again only once it has grown by a few percent.
    version = f"{ended:.2g}" if report["workers"] else f"{ended}-{report['searched_s']}"
    return render_template("importances.html", version=version)


@pages.get("/matters/importances")
def importances() -> ResponseReturnValue:
    return panel("importances.html", _importances)


@pages.get("/matters/rates")
def rates() -> ResponseReturnValue:
    return panel("rates.html", _rates)


def _ended(study: Study) -> list[Entry]:
    """The trials whose result says something about their settings, oldest first."""
    return [
        entry
        for entry in ranking.board(study, ranking.EVERYTHING, sort="trial")
        if entry.state == "passed" or (entry.state == "pruned" and entry.reason != STOPPED)
    ]


def _importances(study: Study) -> dict[str, Any]:
    params, ended = sampled_params(study), _ended(study)[-_MOST_TRIALS:]
    results = [
        (0, cost(entry, study)) if entry.passed else (1, entry.errors_away or math.inf)
        for entry in ended
    ]
    found = {
        words.setting(name): [
            (group.beats, _tally(study, _values(group), [ended[index] for index in group.members]))
            for group in groups
        ]
        for name, groups in effects([params[entry.trial] for entry in ended], results).items()
    }
    return {"settings": found, "trials": len(ended)}


def _values(group: Group) -> str:
    return " to ".join(dict.fromkeys(map(words.value, (group.low, group.high))))


def _rates(study: Study) -> dict[str, Any]:
    """For each way to group the starts, how each group did."""
    began, params = starts(study), sampled_params(study)
    groups: dict[str, dict[tuple[int, str], list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in _ended(study):
        start = began.get(entry.trial) or _format_1_start(params[entry.trial])
        for title, group in _start(*start).items():
            groups[title][group].append(entry)
    tables = {
        title: [_tally(study, name, entries) for (_, name), entries in sorted(members.items())]
        for title, members in groups.items()
    }
    return {"tables": tables}


def _format_1_start(params: dict[str, Any]) -> tuple[list[int | None], list[str]]:
    """That format kept only what was sampled, which leaves out the width of a tied layer."""
    layers = range(sum(name.startswith("activation") for name in params))
    return [params.get(f"width{i}") for i in layers], [params[f"activation{i}"] for i in layers]


def _start(layers: Sequence[int | None], activations: Sequence[str]) -> dict[str, tuple[int, str]]:
    """How a trial began, as (order, name)."""
    found = {"First activation": (0, activations[0])} if activations else {}
    found["Hidden layers"] = (len(layers), str(len(layers)))
    if layers and layers[0] is not None:
        low = max([1, *(edge + 1 for edge in _WIDTHS if edge < layers[0])])
        high = next((f"to {edge}" for edge in _WIDTHS if edge >= layers[0]), "or more")
        found["First layer"] = (low, f"{low} {high} wide") if layers[0] else (0, "grown")
    return found


def _tally(study: Study, name: str, entries: Sequence[Entry]) -> Tally:
    sizes = [cost(entry, study) for entry in entries if entry.passed]
    return Tally(name, len(sizes), len(entries), min(sizes, default=None))
