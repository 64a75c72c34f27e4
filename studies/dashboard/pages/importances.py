"""Which settings matter."""

import re
import warnings
from collections import defaultdict
from typing import Any

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from studies.dashboard.jobs import apart, panel
from studies.dashboard.query import current_study
from studies.results.status import status
from studies.storage import Study, ranking
from studies.storage.details import sampled_params
from studies.storage.outcomes import STOPPED
from studies.storage.ranking import Entry

pages = Blueprint("importances", __name__)
FEWEST_PASSES = 4  # Importances from fewer trials are noise.
_WIDTHS = (8, 16, 32, 64, 128)


@pages.get("/matters")
def page() -> str:
    report = status(current_study())
    return render_template("importances.html", status=report, needed=FEWEST_PASSES)


@pages.get("/matters/importances")
def importances() -> ResponseReturnValue:
    return panel("importances.html", apart, _importances)


@pages.get("/matters/rates")
def rates() -> ResponseReturnValue:
    return panel("rates.html", _rates)


def _importances(study: Study) -> dict[str, Any]:
    from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
    from optuna.trial import TrialState

    from studies.storage.optuna_study import optuna_study

    known, values = optuna_study(study.database, study.name), defaultdict(set)
    for trial in known.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        for name, value in trial.params.items():
            values[name].add(value)
    # Optuna would give weight even to a setting that is the same in every trial.
    varied = [name for name, seen in values.items() if len(seen) > 1]
    evaluator = PedAnovaImportanceEvaluator(target_quantile=0.25)
    with warnings.catch_warnings(action="ignore"):
        found = get_param_importances(known, evaluator=evaluator, params=varied) if varied else {}
    return {"shares": {name: float(share) for name, share in found.items() if share >= 0.005}}


def _rates(study: Study) -> dict[str, Any]:
    """For each way to group the starts, each group's name, passes, trials and smallest size."""
    params = sampled_params(study)
    groups: dict[str, dict[tuple[int, str], list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in ranking.board(study, ranking.EVERYTHING):
        if entry.state == "passed" or (entry.state == "pruned" and entry.reason != STOPPED):
            for title, group in _start(params.get(entry.trial, {}), entry).items():
                groups[title][group].append(entry)
    tables: dict[str, list[tuple[str, int, int, int | None]]] = {}
    for title, members in groups.items():
        tables[title] = []
        for (_, name), entries in sorted(members.items()):
            sizes = [entry.hidden_neurons or 0 for entry in entries if entry.passed]
            tables[title].append((name, len(sizes), len(entries), min(sizes, default=None)))
    return {"tables": tables}


def _start(params: dict[str, Any], entry: Entry) -> dict[str, tuple[int, str]]:
    """How a trial began, as (order, name). One that was pruned early has only its settings."""
    layers = sum(bool(re.fullmatch(r"activation\d+", name)) for name in params)
    depth = layers or len(entry.layers)
    found = {"Hidden layers": (depth, str(depth))}
    if activation := params.get("activation0", entry.activations and entry.activations[0]):
        found = {"First activation": (0, activation)} | found
    if params.get("tied"):
        found["First layer"] = (0, "tied")
    elif width := params.get("width0"):
        low = max([1, *(edge + 1 for edge in _WIDTHS if edge < width)])
        high = next((f"to {edge}" for edge in _WIDTHS if edge >= width), "or more")
        found["First layer"] = (low, f"{low} {high} wide")
    return found
