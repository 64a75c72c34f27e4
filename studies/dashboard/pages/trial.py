"""One trial: its network, and how it was trained."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from flask import Blueprint, render_template

from search.method.recipe import Move
from studies.dashboard import words
from studies.dashboard.charts import training, weights
from studies.dashboard.diagram import diagram
from studies.dashboard.query import chosen_trial, current_study
from studies.export.collecting import shareable
from studies.storage import Study
from studies.storage.details import TrialDetail, load_network

pages = Blueprint("trial", __name__)


@pages.get("/trial/<int:trial>")
def page(trial: int) -> str:
    study, detail = current_study(), chosen_trial(trial)
    facts = describe(study, detail)
    return render_template(
        "trial.html",
        **facts,
        searched_by=shareable(detail.command),
        curve=detail.curve and training.learning_curve(detail, _moves(study, detail)),
        folds=detail.folds and training.fold_accuracies(detail.folds, study.spec),
        recalls=sorted((r, n) for n, r in enumerate(detail.entry.recalls or ()) if r is not None),
        weights=facts["network"] and weights.first_layer(facts["network"], study.spec),
        most_inputs=weights.MOST_INPUTS,
    )


def _moves(study: Study, detail: TrialDetail) -> Sequence[Move]:
    """Those on the trial's curve. A fold's curve shares only some with the network that is kept."""
    if not detail.path:
        return ()
    moves = load_network(study, max(detail.path, key=lambda step: step.epochs or 0)).recipe.moves
    if not study.spec.folds:
        return moves
    return [
        move
        for move in moves
        if any(
            start <= move.epoch <= end and list(move.after) in (before, after)
            for (start, before, _), (end, after, _) in pairwise(detail.curve)
        )
    ]


def describe(study: Study, detail: TrialDetail) -> dict[str, Any]:
    """A trial for the templates. `network` is None unless it has one that is fit to draw."""
    entry = detail.entry
    saved = None if entry.network_id is None else load_network(study, entry)
    network = saved.network if saved and saved.network.finite else None
    return {
        "detail": detail,
        "entry": entry,
        "network": network,
        "diagram": network and diagram(network, study.spec),
        "recipe": saved and words.recipe(saved.recipe, study.spec.rules),
        "sampled": words.sampled(detail.params, entry.seed),
    }
