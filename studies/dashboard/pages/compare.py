"""Two trials side by side."""

from flask import Blueprint, abort, render_template

from studies.dashboard import charts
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
        return render_template("compare.html", sides=[])
    details = [chosen_trial(number) for number in chosen]
    sides = [describe(study, detail) for detail in details]
    return render_template(
        "compare.html",
        sides=sides,
        settings=list(sides[0]["settings"] | sides[1]["settings"]),
        curves=charts.loss_curves(details),
    )
