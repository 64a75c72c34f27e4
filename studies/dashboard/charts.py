"""The Plotly figures, as JSON."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np

from objectives.network import Network
from objectives.spec import Spec
from search.method.recipe import Move
from studies.dashboard import layout
from studies.dashboard.layout import ROUND, ZERO, Figure
from studies.results.terminal import counted, duration, shape
from studies.storage import Study
from studies.storage.details import TrialDetail
from studies.storage.ranking import Entry

Point = tuple[int, int, str, int | None]  # Neurons, errors, a label, and the trial.
MOST_INPUTS = 100  # In a heat map.
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21_600, 43_200)


def errors_by_size(
    study: Study, judged: Iterable[Entry], leader: Entry | None, baselines: Sequence[dict[str, Any]]
) -> Figure:
    """Every network as a point. Baselines are drawn for reference."""
    split = study.spec.steering_split
    field, allowed = split.field, study.spec.rules.allowed_errors(split.rows)

    def point(entry: Entry) -> Point:
        label = f"Trial {entry.trial}: {shape(entry.layers)}"
        return entry.hidden_neurons or 0, getattr(entry, field), label, entry.trial

    scored = [entry for entry in judged if getattr(entry, field) is not None]
    points: dict[str, list[Point]] = {
        "Fails": [point(entry) for entry in scored if not entry.passed],
        "Passes": [point(entry) for entry in scored if entry.passed],
        "Leader": [point(leader)] if leader else [],
        "Baseline": [
            (each["hidden_neurons"], each["test_errors"], f"Baseline {each['name']}", None)
            for each in baselines
            if each["hidden_neurons"] is not None
        ],
    }
    markers = {
        "Fails": {"color": "var(--pruned)", "symbol": "circle-open", "size": 7},
        "Passes": {"color": "var(--passed)", "size": 8, "opacity": 0.55},
        "Leader": {"color": "var(--gold)", "symbol": "star", "size": 17},
        "Baseline": {"color": "var(--muted)", "symbol": "diamond", "size": 9},
    }
    sizes = [size for group in points.values() for size, *_ in group] or [0]
    counts = [allowed, *(errors for group in points.values() for _, errors, *_ in group)]
    across = layout.size_axis(sizes)
    traces = []
    for name, group in points.items():
        apart = {each[:2]: each for each in reversed(group)}.values()  # The best of those alike.
        traces.append(
            {
                "name": name,
                "mode": "markers",
                "marker": markers[name],
                "x": layout.placed([size for size, *_ in apart], across),
                "y": [errors or ZERO for _, errors, *_ in apart],
                "hovertext": [
                    f"{escape(label)}<br>{counted(size, 'neuron')}, {counted(errors, 'error')}"
                    for size, errors, label, _ in apart
                ],
                "hoverinfo": "text",
                "customdata": [trial for *_, trial in apart],
            }
        )
    floor = f"{study.spec.rules.floor_text} floor"
    low, high = np.log10([min(counts) or ZERO, max(1, *counts)])
    errors = layout.log_axis(ROUND[::3] if high - low > 2 else ROUND)
    errors["range"] = [low - 0.25, high + 0.25]
    return layout.figure(
        traces,
        across,
        layout.axis(f"{split.title} errors", **errors),
        shapes=[layout.level(allowed or ZERO, floor)],
        showlegend=True,
    )


def size_by_time(steps: Sequence[Entry], searched_s: float, record: int | None) -> Figure:
    times = [entry.found_after_s or 0 for entry in steps]
    sizes = [entry.hidden_neurons or 0 for entry in steps]
    end = max(searched_s, *times, 1)
    up = layout.size_axis([*sizes, record or sizes[-1]])
    heights = layout.placed(sizes, up)
    line = {"color": "var(--passed)", "shape": "hv", "width": 2}
    found = {
        "x": times,
        "y": heights,
        "mode": "markers",
        "marker": {"color": "var(--passed)", "size": 6},
        "hovertext": [
            f"Trial {entry.trial}: {counted(size, 'neuron')} at {duration(time)}"
            for entry, size, time in zip(steps, sizes, times, strict=True)
        ],
        "hoverinfo": "text",
        "customdata": [entry.trial for entry in steps],
    }
    stairs = {"x": [*times, end], "y": [*heights, heights[-1]], "mode": "lines", "line": line}
    step = next((s for s in _TIME_STEPS if end < 7 * s), 86_400 * int(1 + end // 500_000))
    ticks = list(range(0, int(end) + 1, step))
    clock = {"tickvals": ticks, "ticktext": [*map(duration, ticks)], "range": [0, 1.02 * end]}
    return layout.figure(
        [stairs | {"hoverinfo": "skip", "name": "This study"}, found | {"showlegend": False}],
        layout.axis("Time searched", **clock),
        up,
        shapes=[] if record is None else [layout.level(record, f"Shipped record: {record}")],
        showlegend=record is not None,
    )


def learning_curve(detail: TrialDetail, moves: Sequence[Move]) -> Figure:
    """The loss above the size, with each move that was kept marked on the loss."""
    loss = _loss(detail, "var(--running)")
    losses = {x: y for x, y in zip(loss["x"], loss["y"], strict=True) if x is not None}
    sizes = [(epoch, sum(layers)) for epoch, layers, _ in detail.curve]
    size = _line(sizes) | {
        "yaxis": "y2",
        "line": {"color": "var(--muted)", "shape": "hv", "width": 1.5},
        "hovertemplate": "Epoch %{x:,}: %{y} neurons<extra></extra>",
    }
    traces = [loss | {"showlegend": False}, size | {"showlegend": False}]
    for name, removes, symbol, colour in (
        ("Removal", True, "triangle-down", "var(--passed)"),
        ("Other move", False, "diamond", "var(--gold)"),
    ):
        kept = [move for move in moves if (move.kind == "shrink") == removes and losses]
        epochs = [move.epoch for move in kept]
        before = [max((x for x in losses if x <= epoch), default=min(losses)) for epoch in epochs]
        traces.append(
            {
                "name": name,
                "x": epochs,
                "y": [losses[epoch] for epoch in before],
                "mode": "markers",
                "marker": {"color": colour, "symbol": symbol, "size": 10 if removes else 8},
                "hovertext": [f"Epoch {move.epoch:,}: {escape(str(move))}" for move in kept],
                "hoverinfo": "text",
            }
        )
    return layout.figure(
        traces,
        layout.axis("Epoch", anchor="y2", rangemode="tozero", tickformat=","),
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


def first_layer(network: Network, spec: Spec) -> Figure:
    """The weights into each neuron as shares of its largest, since neurons differ in scale."""
    inputs = strongest(network.weights[0], MOST_INPUTS)
    weights = network.weights[0].T[:200, inputs]
    shares = weights / np.abs(weights).max(axis=1, keepdims=True).clip(1e-30)
    names = [escape(spec.columns[index][:24], quote=False) for index in inputs]
    gap = 2 if max(weights.shape) <= 32 else 0
    heat = {
        "type": "heatmap",
        "z": shares.astype(float).round(2).tolist(),
        "zmin": -1,
        "zmax": 1,
        "xgap": gap,
        "ygap": gap,
        "colorscale": [[0, "var(--negative)"], [0.5, "var(--well)"], [1, "var(--positive)"]],
        "colorbar": {"thickness": 8, "outlinewidth": 0, "tickvals": [-1, 0, 1]},
        "hovertemplate": "Neuron %{y}, %{x}: %{z}<extra></extra>",
    }
    # Numbers as aliases keep two names that were cut short from merging into one column.
    across = {"labelalias": dict(enumerate(names)), "dtick": 1 + len(names) // 34}
    down = {"autorange": "reversed", "dtick": layout.tick_step(len(weights), 20)}
    return layout.figure(
        [heat],
        layout.axis("Input", showgrid=False, **across),
        layout.axis("Neuron" if network.layers else "Output", showgrid=False, **down),
    )


def strongest(weights: np.ndarray, most: int) -> list[int]:
    """The rows with the largest weights, in their own order."""
    return sorted(np.argsort(-np.abs(weights).sum(axis=1), kind="stable")[:most].tolist())


def _loss(detail: TrialDetail, colour: str) -> dict[str, Any]:
    finite = [(epoch, max(loss, 1e-9)) for epoch, _, loss in detail.curve if loss is not None]
    return _line(finite) | {
        "name": f"Trial {detail.entry.trial}",
        "line": {"color": colour, "width": 1.5},
        "hovertemplate": "Epoch %{x:,}: loss %{y:.3g}<extra></extra>",
    }


def _line(points: Sequence[tuple[int, float]]) -> dict[str, Any]:
    """Broken wherever the epoch goes back, since a table's folds take turns to train."""
    x: list[int | None] = []
    y: list[float | None] = []
    for epoch, value in points:
        gap = [None] if x and epoch <= (x[-1] or 0) else []
        x, y = [*x, *gap, epoch], [*y, *gap, value]
    sparse = None in x or len(x) < 20
    return {"x": x, "y": y, "mode": "lines+markers" if sparse else "lines", "marker": {"size": 4}}
