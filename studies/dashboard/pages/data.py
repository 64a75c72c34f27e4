"""The rows that a study was given."""

from typing import Any

import numpy as np
from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from studies.dashboard.jobs import panel
from studies.dashboard.subjects import subject_of
from studies.storage import Study

pages = Blueprint("data", __name__)
_FIRST_ROWS, _MOST_CLASSES = 8, 50


@pages.get("/data")
def page() -> str:
    return render_template("data.html")


@pages.get("/data/rows")
def rows() -> ResponseReturnValue:
    return panel("rows.html", _summary)


def _summary(study: Study) -> dict[str, Any]:
    challenge = study.challenge()
    train, test, classes = challenge.train, challenge.test, challenge.classes
    counts = np.array([np.bincount(each.y, minlength=len(classes)) for each in (train, test)])
    commonest = np.sort(np.argsort(-counts[0], kind="stable")[:_MOST_CLASSES])
    subject = subject_of(challenge)
    return {
        "counts": [(classes[index], *counts[:, index].tolist()) for index in commonest],
        "overlap": subject.overlap(challenge),
        "trainable": len(challenge.trainable),
        "rows": subject.rows(challenge, train.x[:_FIRST_ROWS]),
        "labels": [classes[label] for label in train.y[:_FIRST_ROWS]],
    }
