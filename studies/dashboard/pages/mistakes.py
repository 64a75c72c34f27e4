"""The slow panels of a trial's page: where its network goes wrong."""

from typing import Any

import numpy as np
from flask import Blueprint
from flask.typing import ResponseReturnValue

from objectives.arrays import Array
from objectives.scoring import confusion
from studies.dashboard.jobs import apart, panel
from studies.dashboard.query import chosen_trial
from studies.dashboard.subjects import subject_of
from studies.storage import Study
from studies.storage.details import load_network
from studies.storage.ranking import Entry

pages = Blueprint("mistakes", __name__)
_SAMPLES, _MOST_IN_A_MATRIX, _MOST_RECALLS = 8, 20, 100


@pages.get("/trial/<int:trial>/mistakes")
def counts(trial: int) -> ResponseReturnValue:
    return panel("mistakes.html", _mistakes, chosen_trial(trial).entry)


@pages.get("/trial/<int:trial>/rules")
def rules(trial: int) -> ResponseReturnValue:
    return panel("rules.html", apart, _rules, chosen_trial(trial).entry)


def _mistakes(study: Study, entry: Entry) -> dict[str, Any]:
    saved, challenge = load_network(study, entry), study.challenge()
    # A table's held-out rows stay unseen by every network that has not been scored on them.
    unseen = entry.test_errors is None
    rows = challenge.train if unseen else challenge.test
    name = challenge.splits["train" if unseen else "test"].name
    called, classes = saved.network.predict(rows.x), len(challenge.classes)
    sizes = np.bincount(rows.y, minlength=classes)
    matrices = {name: _by_class(confusion(rows.y, called, classes), sizes)}
    if saved.deck_confusion:
        deck = np.array(saved.deck_confusion)
        matrices["ordered hands of the whole deck"] = _by_class(deck, deck.sum(axis=1))
    wrong, names = _varied_mistakes(rows.y, called), (*challenge.classes, "no class")
    return {
        "entry": entry,
        "matrices": matrices,
        "unseen": unseen,
        "wrong": subject_of(challenge).rows(challenge, rows.x[wrong]),
        "truths": [names[label] for label in rows.y[wrong]],
        "answers": [names[label] for label in called[wrong]],
    }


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


def _varied_mistakes(true: Array, called: Array) -> list[int]:
    """A few wrong rows. Each kind of mistake gets a place before any gets two."""
    wrong = np.flatnonzero(called != true)
    kinds = np.column_stack([true[wrong], called[wrong]])
    _, firsts, sizes = np.unique(kinds, axis=0, return_index=True, return_counts=True)
    varied = wrong[firsts[np.argsort(-sizes, kind="stable")]]
    return list(dict.fromkeys([*varied, *wrong[:_SAMPLES]]))[:_SAMPLES]


def _rules(study: Study, entry: Entry) -> dict[str, Any]:
    from studies.analyses.explain import explain

    found = explain(load_network(study, entry).network, study.challenge())
    findings = [(each.text, each.example) for each in found.findings]
    return {"entry": entry, "summary": found.summary, "findings": findings}
