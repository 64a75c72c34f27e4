"""How a trial went: its loss, its moves and its folds."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise
from statistics import mean
from typing import Any

from objectives.spec import Spec
from search.method.recipe import Move
from studies.dashboard import words
from studies.dashboard.charts import layout
from studies.dashboard.charts.layout import Figure
from studies.storage.details import TrialDetail

_OTHER = "Other move"
_MARKS = {"shrink": "Removal", "grow": "Growth", "regrow": "Growth", "period": "Period"}
_MARKERS = {
    "Removal": {"symbol": "triangle-down", "color": "var(--passed)", "size": 10},
    "Growth": {"symbol": "triangle-up", "color": "var(--negative)", "size": 10},
    "Period": {"symbol": "circle", "color": "var(--violet)", "size": 9},
    _OTHER: {"symbol": "diamond", "color": "var(--gold)", "size": 8},
}


def learning_curve(detail: TrialDetail, moves: Sequence[Move]) -> Figure:
    """The loss above the size, with each move that was kept marked on the loss."""
    loss = _loss(detail, "var(--running)")
    losses = dict(zip(loss["x"], loss["y"], strict=True))
    sizes = [(epoch, sum(layers)) for epoch, layers, _ in detail.curve]
    size = _line(sizes) | {
        "yaxis": "y2",
        "line": {"color": "var(--muted)", "shape": "hv", "width": 1.5},
        "hovertemplate": "Epoch %{x:,}: %{y} neurons<extra></extra>",
    }
    traces = [loss | {"showlegend": False}, size | {"showlegend": False}]
    # A trial that continues a stored network inherits moves from before its own curve.
    own = [move for move in moves if losses and move.epoch >= min(losses)]
    for name, marker in _MARKERS.items():
        kept = [move for move in own if _MARKS.get(move.kind, _OTHER) == name]
        traces.append(
            {
                "name": name,
                "x": [move.epoch for move in kept],
                "y": [losses[max(x for x in losses if x <= move.epoch)] for move in kept],
                "mode": "markers",
                "marker": marker,
                "hovertext": [f"Epoch {move.epoch:,}: {escape(words.move(move))}" for move in kept],
                "hoverinfo": "text",
            }
        )
    return layout.figure(
        traces,
        layout.axis("Epoch", anchor="y2", tickformat=","),
        layout.loss_axis(domain=[0.34, 1]),
        yaxis2=layout.axis(
            "Neurons", domain=[0, 0.26], **layout.whole_axis([count for _, count in sizes], 4)
        ),
        showlegend=True,
    )


def loss_curves(details: Sequence[TrialDetail]) -> Figure:
    colours = ("var(--running)", "var(--gold)")
    traces = [_loss(detail, colour) for detail, colour in zip(details, colours, strict=True)]
    return layout.figure(
        traces, layout.axis("Epoch", tickformat=","), layout.loss_axis(), showlegend=True
    )


def fold_accuracies(folds: Sequence[tuple[int, list[float]]], spec: Spec) -> Figure:
    """Each fold's accuracy at each size, and their mean, against the floor."""
    scored = sorted((size, accuracies) for size, accuracies in folds if accuracies)
    across, floor = layout.size_axis([size for size, _ in folds], spec), float(spec.rules.floor)
    each = [
        (size, fold, accuracy)
        for size, accuracies in scored
        for fold, accuracy in enumerate(accuracies, 1)
    ]
    dots = {
        "name": "One fold",
        "x": layout.placed([size for size, _, _ in each], across),
        "y": [accuracy for _, _, accuracy in each],
        "text": [f"Fold {fold}" for _, fold, _ in each],
        "marker": {"color": "var(--running)", "size": 7, "opacity": 0.5},
    }
    means = {
        "name": "Mean",
        "x": layout.placed([size for size, _ in scored], across),
        "y": [mean(accuracies) for _, accuracies in scored],
        "text": [f"Mean of {len(accuracies)}" for _, accuracies in scored],
        "marker": {
            "symbol": "line-ew-open",
            "color": "var(--ink)",
            "size": 16,
            "line": {"width": 2},
        },
    }
    hover = {"mode": "markers", "hovertemplate": "%{text}: %{y:.2%}<extra></extra>"}
    return layout.figure(
        [dots | hover, means | hover],
        across,
        layout.accuracy_axis("Accuracy", [floor, *(accuracy for _, _, accuracy in each)]),
        shapes=[layout.level(floor, f"{spec.rules.floor_text} floor")],
        showlegend=True,
    )


def _loss(detail: TrialDetail, colour: str) -> dict[str, Any]:
    finite = [(epoch, max(loss, 1e-9)) for epoch, _, loss in detail.curve if loss is not None]
    return _line(finite) | {
        "name": f"Trial {detail.entry.trial}",
        "line": {"color": colour, "width": 1.5},
        "hovertemplate": "Epoch %{x:,}: loss %{y:.3g}<extra></extra>",
    }


def _line(points: Sequence[tuple[int, float]]) -> dict[str, Any]:
    """Where the epoch goes back, several networks took turns to train, and no line joins them."""
    x, y = [epoch for epoch, _ in points], [value for _, value in points]
    joined = "lines+markers" if len(x) < 20 else "lines"
    mode = "markers" if any(later < epoch for epoch, later in pairwise(x)) else joined
    return {"x": x, "y": y, "mode": mode, "marker": {"size": 4}}
