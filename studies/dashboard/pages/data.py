"""The rows that a study was given."""

from typing import Any

import numpy as np
from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from objectives.arrays import Array, among
from objectives.challenge import Challenge
from objectives.loading import domain_of
from studies.dashboard.jobs import panel
from studies.storage import Study

pages = Blueprint("data", __name__)
_FIRST_ROWS, _MOST_COLUMNS, _MOST_CLASSES = 8, 30, 50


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
    overlap = {"have the same inputs as a training row": _shared(train.x, test.x)}
    hands = [domain_of(challenge).cards(row) for row in train.x[:_FIRST_ROWS]]
    if any(hands):
        overlap["hold a training row's cards, in any order"] = _shared(
            *map(_sets, (train.x, test.x))
        )
    cells = _first_cells(challenge)
    return {
        "counts": [(classes[index], *counts[:, index].tolist()) for index in commonest],
        "overlap": overlap,
        "cells": dict(list(cells.items())[:_MOST_COLUMNS]),
        "more_columns": max(0, len(cells) - _MOST_COLUMNS),
        "labels": [classes[label] for label in train.y[:_FIRST_ROWS]],
        "hands": hands if any(hands) else [],
    }


def _shared(train: Array, test: Array) -> int:
    return int(among(test, train).sum())


def _sets(hands: Array) -> Array:
    return np.sort(16 * hands[:, 0::2] + hands[:, 1::2])


def _first_cells(challenge: Challenge) -> dict[str, list[str]]:
    """Each column's first cells, with a table's encoding undone."""
    plain: list[dict[str, Any]] = [{"name": name, "offset": 0} for name in challenge.columns]
    inputs, cells = iter(challenge.train.x[:_FIRST_ROWS].T.astype(float)), {}
    for column in challenge.encoding["inputs"] if challenge.encoding else plain:
        if names := column.get("categories"):
            marks = np.array([next(inputs) for _ in names]).T
            cells[column["name"]] = [names[row.argmax()] if row.any() else "" for row in marks]
        else:
            offset = column["offset"]
            style = ".12g" if offset else ".7g"  # Float32 holds seven digits, past any offset.
            cells[column["name"]] = [f"{float(f'{v:.7g}') + offset:{style}}" for v in next(inputs)]
    return cells
