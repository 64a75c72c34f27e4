"""What `fewest export` writes, as a zip: of the very network that a page shows."""

from threading import Lock

from flask import Blueprint, Response, abort

from studies.dashboard import scores
from studies.dashboard.jobs import apart
from studies.dashboard.query import chosen_trial, current_study, number
from studies.export.collecting import submission_of
from studies.results.leader import score_as_leader
from studies.storage import Study, ranking
from studies.storage.details import load_network
from studies.storage.ranking import Entry

pages = Blueprint("download", __name__)
_exporting = Lock()  # Each export loads TensorFlow, so they take turns.


@pages.get("/export.zip")
def export() -> Response:
    study, entry = current_study(), _chosen()
    with _exporting:
        scored, data = apart(study, _zipped, entry)
    scores.remember(study, scored)
    if data is None:
        abort(409, f"Trial {entry.trial}'s network: {study.scorecard(scored).sentence}")
    size = f"{study.scorecard(entry).cost}-{study.spec.rules.cost}"
    download = {
        "Content-Disposition": f"attachment; filename=fewest-trial-{entry.trial}-{size}.zip"
    }
    return Response(data, mimetype="application/zip", headers=download)


def _chosen() -> Entry:
    """Any one network of a trial. By default its best, or the study's, which must have passed."""
    study, trial, network = current_study(), number("trial"), number("network")
    bends = not study.spec.leader_split.decides  # If so, an export says what floor it reaches.
    if trial is None:
        found = [ranking.leader(study), *ranking.passing(study, top=1)]
    elif network is None:
        chosen_trial(trial)
        found = [*ranking.passing(study, trial, top=1)]
    else:
        found = [each for each in chosen_trial(trial).path if each.network_id == network]
    usable = [entry for entry in found if entry and not entry.diverged and (entry.passed or bends)]
    return usable[0] if usable else abort(404, "There is no such network to export.")


def _zipped(study: Study, entry: Entry) -> tuple[Entry, bytes | None]:
    """The entry with its last score, and the zip unless that score has failed it."""
    from studies.export import as_zip

    saved = load_network(study, entry)
    if getattr(entry, study.spec.leader_split.field) is None:
        saved = score_as_leader(study, saved, study.challenge) or saved
    if entry.passed and not saved.entry.passed:
        return saved.entry, None
    return saved.entry, as_zip(submission_of(study, saved))
