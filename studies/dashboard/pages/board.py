"""The leaderboard as a page, as CSV and as JSON. All three take the same filters."""

from typing import get_args

from flask import Blueprint, Response, g, render_template, request
from werkzeug.datastructures import ImmutableMultiDict

from objectives.activations import ACTIVATIONS
from objectives.rules import COSTS
from objectives.spec import Track
from studies.dashboard.query import choice, current_study, number, numbers, use_study
from studies.dashboard.scores import with_scores
from studies.results import leaderboard
from studies.results.terminal import json_text
from studies.storage import ranking
from studies.storage.ranking import STATES, Entry, Filter

pages = Blueprint("board", __name__)
PAGE_SIZE = 50


@pages.before_request
def follow_track() -> None:
    """A study has one track, so another track means another study: of the same rows, if any is."""
    study, track = current_study(), choice("track", get_args(Track))
    g.on_track = track in (None, study.track)
    others = [
        other for other in g.studies if other.track == track and other.spec.kind == study.spec.kind
    ]
    if others and not g.on_track:
        use_study(max(others, key=lambda other: other.checksum == study.checksum))
        g.on_track = True
        stale = ("track", "trial")  # The ticks were of the study left behind.
        request.args = ImmutableMultiDict(
            {name: value for name, value in request.args.items() if name not in stale}
        )


@pages.get("/leaderboard")
def page() -> str:
    total = ranking.count(current_study(), _filter()) if g.on_track else 0
    last = max(1, -(-total // PAGE_SIZE))
    current = min(number("page") or 1, last)
    offset = (current - 1) * PAGE_SIZE
    return render_template(
        "leaderboard.html",
        entries=[with_scores(current_study(), entry) for entry in _listed(PAGE_SIZE, offset)],
        total=total,
        offset=offset,
        page=current,
        last=last,
        ticked=numbers("trial")[-2:],
        states=STATES,
        cost_field=COSTS[current_study().spec.rules.cost],
        filtered=_filter() != ranking.PASSING,
    )


@pages.get("/leaderboard.csv")
def csv() -> Response:
    text = leaderboard.as_csv(current_study(), _listed(number("top")))
    download = {"Content-Disposition": "attachment; filename=leaderboard.csv"}
    return Response(text, mimetype="text/csv", headers=download)


@pages.get("/api/leaderboard")
def api() -> Response:
    listed = leaderboard.as_json(current_study(), _listed(number("top")))
    return Response(json_text(listed) + "\n", mimetype="application/json")


def _filter() -> Filter:
    state = choice("state", ("all", *STATES))
    return Filter(
        everything=state == "all",
        state=None if state == "all" else state,
        depth=number("depth"),
        activation=choice("activation", ACTIVATIONS),
        min_neurons=number("min_neurons"),
        max_neurons=number("max_neurons"),
    )


def _listed(top: int | None, offset: int = 0) -> list[Entry]:
    return ranking.board(
        current_study(),
        _filter(),
        top=top if g.on_track else 0,
        offset=offset,
        sort=choice("sort", ranking.SORTS) or "rank",
        descending=choice("order", ("asc", "desc")) == "desc",
    )
