"""The leader, and whether the search is still getting anywhere."""

from flask import Blueprint, Response, g, render_template

from studies.dashboard.charts.search import size_by_time, size_curve
from studies.dashboard.query import current_study
from studies.dashboard.scores import with_scores
from studies.results import frontier, outlook
from studies.results.status import status
from studies.results.terminal import json_text
from studies.storage import ranking
from studies.storage.references import load_references

pages = Blueprint("overview", __name__)
_PLOTTED = 500  # Of the best passing networks, and as many of the latest.


@pages.get("/")
def page() -> str:
    study = current_study()
    report, steps = status(study), ranking.improvements(study)
    leader, closest = ranking.leader(study), ranking.closest(study)
    closest = closest and with_scores(study, closest)
    best, latest = ranking.passing(study, top=_PLOTTED), ranking.latest(study, _PLOTTED)
    baselines = list(load_references(study.database, study.spec).values())
    curve = [with_scores(study, entry) for entry in frontier.curve(study)]
    # Where nothing passes and the floor may bend, the best point of the curve can still be taken.
    out_of_reach = bool(outlook.out_of_reach(study))
    shown = frontier.point(study) if out_of_reach else leader or closest
    shown = shown and with_scores(study, shown)
    record = g.subject.record(study)
    to_beat = record["neurons"] if record else None
    return render_template(
        "overview.html",
        status=report,
        leader=leader,
        closest=closest,
        shown=shown,
        reach=shown and outlook.reach(study.scorecard(shown)),
        out_of_reach=out_of_reach,
        curve=curve,
        trend=outlook.trend(study),
        doubt=outlook.doubt(study.spec),
        record=record,
        baselines=baselines,
        plotted=_PLOTTED if len(latest) == _PLOTTED else None,
        size_chart=closest and size_curve(study, curve, [*best, *latest], leader, baselines),
        time_chart=steps and size_by_time(study, steps, report["searched_s"], to_beat),
    )


@pages.get("/api/status")
def api() -> Response:
    return Response(json_text(status(current_study())) + "\n", mimetype="application/json")
