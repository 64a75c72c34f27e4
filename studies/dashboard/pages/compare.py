"""Two trials side by side."""

from flask import Blueprint, abort, render_template
from werkzeug.exceptions import NotFound

from studies.dashboard.charts.training import loss_curves
from studies.dashboard.pages.trial import describe
from studies.dashboard.query import chosen_trial, current_study, numbers
from studies.storage import ranking

pages = Blueprint("compare", __name__)


@pages.get("/compare")
def page() -> str:
    """Any trial that is not named is the best of the others."""
    study, chosen = current_study(), numbers("trial")
    if len(chosen) > 2:
        abort(400, f"Choose two trials to compare, not {len(chosen)}.")
    if len(chosen) < 2:
        best = ranking.board(study, ranking.EVERYTHING, top=2)
        chosen = [*chosen, *(entry.trial for entry in best if entry.trial not in chosen)][:2]
    if len(chosen) < 2:
        trouble = "This study does not have two trials yet."
        return render_template("compare.html", chosen=[], trouble=trouble)
    try:
        details = [chosen_trial(number) for number in chosen]
    except NotFound:  # The form stays, since the reader may be half-way through typing.
        trouble = f"This study has no such pair as trials {chosen[0]} and {chosen[1]}."
        return render_template("compare.html", chosen=chosen, trouble=trouble)
    sides = [describe(study, detail) for detail in details]
    # A trial that kept no network has no recipe, so like is only ever set beside like.
    source = "recipe" if all(side["recipe"] for side in sides) else "sampled"
    settings = [side[source] for side in sides]
    return render_template(
        "compare.html",
        chosen=chosen,
        trouble=None,
        sides=sides,
        source=source,
        settings={
            name: [each.get(name) for each in settings] for name in settings[0] | settings[1]
        },
        curves=loss_curves(details),
    )
