"""One trial: its network, how it was trained, its mistakes, and its export."""

from threading import Lock
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, render_template
from flask.typing import ResponseReturnValue

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.loading import domain_of
from objectives.poker.hands import card_names
from objectives.scoring import confusion
from studies.dashboard import charts
from studies.dashboard.diagram import diagram
from studies.dashboard.jobs import apart, panel
from studies.dashboard.query import chosen_trial, current_study, number
from studies.export.collecting import collect, shareable
from studies.storage import Study
from studies.storage.details import TrialDetail, load_network
from studies.storage.ranking import Entry

pages = Blueprint("trial", __name__)
_SAMPLES, _MOST_IN_A_MATRIX, _MOST_RECALLS = 8, 20, 100
_exporting = Lock()  # Each export loads TensorFlow, so they take turns.


@pages.get("/trial/<int:trial>")
def page(trial: int) -> str:
    study, detail = current_study(), chosen_trial(trial)
    facts = describe(study, detail)
    moves = load_network(study, detail.path[-1]).recipe.moves if detail.path else ()
    return render_template(
        "trial.html",
        **facts,
        command=shareable(detail.command),
        curve=detail.curve and charts.learning_curve(detail, moves),
        weights=facts["network"] and charts.first_layer(facts["network"], study.spec),
        most_inputs=charts.MOST_INPUTS,
    )


@pages.get("/trial/<int:trial>/mistakes")
def mistakes(trial: int) -> ResponseReturnValue:
    return panel("mistakes.html", _mistakes, chosen_trial(trial).entry)


@pages.get("/trial/<int:trial>/rules")
def rules(trial: int) -> ResponseReturnValue:
    return panel("rules.html", apart, _rules, chosen_trial(trial).entry)


@pages.get("/export.zip")
def export() -> Response:
    """What `fewest export` writes: the leader, or a trial's best passing network."""
    trial = number("trial")
    if trial is not None and not chosen_trial(trial).entry.passed:
        abort(404, f"Trial {trial} has no passing network to export.")
    with _exporting:
        name, data = apart(current_study(), _zipped, trial)
    download = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(data, mimetype="application/zip", headers=download)


def describe(study: Study, detail: TrialDetail) -> dict[str, Any]:
    """A trial for the templates. `network` is None unless it has one that is fit to draw."""
    entry = detail.entry
    saved = None if entry.network_id is None else load_network(study, entry)
    network = saved.network if saved and saved.network.finite else None
    settings = saved.recipe.settings if saved else {"seed": entry.seed} | detail.params
    return {
        "detail": detail,
        "entry": entry,
        "network": network,
        "diagram": network and diagram(network, study.spec),
        "settings": settings,
    }


def _mistakes(study: Study, entry: Entry) -> dict[str, Any]:
    saved, challenge = load_network(study, entry), study.challenge()
    # A table's held-out rows stay unseen by every network that has not taken the lead.
    unseen = entry.test_errors is None
    rows = challenge.train if unseen else challenge.test
    name = challenge.splits["train" if unseen else "test"].name
    called, classes = saved.network.predict(rows.x), len(challenge.classes)
    sizes = np.bincount(rows.y, minlength=classes)
    matrices = {name: _by_class(confusion(rows.y, called, classes), sizes)}
    if saved.deck_confusion:
        deck = np.array(saved.deck_confusion)
        matrices["ordered hands of the whole deck"] = _by_class(deck, deck.sum(axis=1))
    hands = _wrong_hands(rows, called) if domain_of(challenge).has_cards else None
    return {"entry": entry, "matrices": matrices, "unseen": unseen, "hands": hands}


def _by_class(matrix: Array, sizes: Array) -> dict[str, Any]:
    """With too many classes for a matrix, the worst recalls are listed without one."""
    small, right = len(matrix) <= _MOST_IN_A_MATRIX, matrix.diagonal()
    recalls = np.divide(right, sizes, np.full(len(sizes), np.nan), where=sizes > 0)
    shown = range(len(matrix)) if small else np.argsort(recalls, kind="stable")[:_MOST_RECALLS]
    return {
        "small": small,
        "rows": int(sizes.sum()),
        "errors": int(sizes.sum() - right.sum()),
        "classes": [
            (int(true), int(sizes[true]), float(recalls[true]), matrix[true].tolist() * small)
            for true in shown
        ],
    }


def _wrong_hands(rows: Rows, called: Array) -> list[tuple[list[str], int, int]]:
    """Cards, true class and answer. Each kind of mistake gets a place before any gets two."""
    wrong = np.flatnonzero(called != rows.y)
    kinds = 100 * rows.y[wrong].astype(int) + called[wrong]
    _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
    varied = wrong[firsts[np.argsort(-counts, kind="stable")]]
    shown = list(dict.fromkeys([*varied, *wrong[:_SAMPLES]]))[:_SAMPLES]
    return [(card_names(rows.x[row]), int(rows.y[row]), int(called[row])) for row in shown]


def _rules(study: Study, entry: Entry) -> dict[str, Any]:
    from studies.analyses.explain import explain

    found = explain(load_network(study, entry).network, study.challenge())
    findings = [(each.text, each.example) for each in found.findings]
    return {"entry": entry, "summary": found.summary, "findings": findings}


def _zipped(study: Study, trial: int | None) -> tuple[str, bytes]:
    from studies.export import as_zip

    submission = collect(study, trial, remember=False)
    name = f"fewest-trial-{submission.trial}-{submission.network.hidden_neurons}-neurons.zip"
    return name, as_zip(submission)
