"""The leader, and whether the search is still getting anywhere."""

from functools import cache
from typing import Any

from flask import Blueprint, Response, render_template

from objectives.loading import domain_of
from studies.dashboard import charts
from studies.dashboard.query import current_study
from studies.records import load_record
from studies.results.status import status
from studies.results.terminal import json_text
from studies.storage import Study, ranking
from studies.storage.references import load_references

pages = Blueprint("overview", __name__)
_PLOTTED = 500  # Of the best passing networks, and as many of the latest.


@pages.get("/")
def page() -> str:
    study = current_study()
    report, steps = status(study), ranking.improvements(study)
    leader, closest = ranking.leader(study), ranking.closest(study)
    best, latest = ranking.passing(study, top=_PLOTTED), ranking.latest(study, _PLOTTED)
    baselines = list(load_references(study.database, study.spec).values())
    record = _record_for(study) if domain_of(study.spec).has_cards else None
    to_beat = record["neurons"] if record else None
    return render_template(
        "overview.html",
        status=report,
        leader=leader,
        closest=closest,
        record=record,
        baselines=baselines,
        plotted=_PLOTTED if len(latest) == _PLOTTED else None,
        errors_chart=closest
        and charts.errors_by_size(study, [closest, *best, *latest], leader, baselines),
        time_chart=steps and charts.size_by_time(steps, report["searched_s"], to_beat),
    )


@pages.get("/api/status")
def api() -> Response:
    return Response(json_text(status(current_study())) + "\n", mimetype="application/json")


def _record_for(study: Study) -> dict[str, Any]:
    relu = (study.track, study.activations) == ("augmented", ["relu"])
    return _record("relu" if relu else study.track)


@cache
def _record(name: str) -> dict[str, Any]:
    found = load_record(name)
    return {"name": name, "neurons": found.network.hidden_neurons, "deck_errors": found.deck_errors}
