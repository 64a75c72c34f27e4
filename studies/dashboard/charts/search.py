"""The overview's charts: what a search has found, and when."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from objectives.scorecard import Score
from studies.dashboard.charts import layout
from studies.dashboard.charts.layout import ROUND, ZERO, Figure
from studies.dashboard.display import cost, outline, percent, size
from studies.results.terminal import counted, duration
from studies.storage import Study
from studies.storage.ranking import Entry

_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21_600, 43_200)
_STYLES: dict[str, dict[str, Any]] = {
    "Best of each size": {
        "mode": "lines",
        "line": {"color": "var(--running)", "width": 1.5, "shape": "hv"},
        "showlegend": False,
    },
    "Fails": {"marker": {"color": "var(--pruned)", "symbol": "circle-open", "size": 7}},
    "Passes": {"marker": {"color": "var(--passed)", "size": 8, "opacity": 0.55}},
    "Leader": {"marker": {"color": "var(--gold)", "symbol": "star", "size": 17}},
    "Baseline": {"marker": {"color": "var(--muted)", "symbol": "diamond", "size": 9}},
}
_REFERENCE_COLOURS = ("var(--negative)", "var(--violet)", "var(--ink)")


class Point(NamedTuple):
    size: int
    errors: int
    label: str
    trial: int | None = None


def size_curve(
    study: Study,
    curve: Sequence[Entry],
    others: Iterable[Entry],
    leader: Entry | None,
    baselines: Sequence[Mapping[str, Any]],
) -> Figure:
    """Each network's score against its size, with steps through the best: a slope would mislead."""
    split, rules, known = study.spec.steering_split, study.spec.rules, study.spec.reference
    references = {"Tree": known.tree, "Linear": known.linear} if known else {}

    def points(entries: Iterable[Entry]) -> list[Point]:
        return [
            Point(
                cost(entry, study),
                errors,
                f"Trial {entry.trial}: {escape(outline(entry))}<br>{size(entry, study)}",
                entry.trial,
            )
            for entry in entries
            if (errors := getattr(entry, split.field)) is not None
        ]

    judged = [*curve, *others]
    groups = {
        "Best of each size": points(curve),
        "Fails": points(entry for entry in judged if not entry.passed),
        "Passes": points(entry for entry in judged if entry.passed),
        "Leader": points([leader] if leader else []),
        "Baseline": [
            Point(neurons, each["test_errors"], f"{escape(each['name'])}<br>{neurons} neurons")
            for each in baselines
            if (neurons := each["hidden_neurons"]) is not None
        ],
    }
    drawn = [point for group in groups.values() for point in group]
    across = layout.size_axis([point.size for point in drawn] or [0], study.spec)
    allowed = Score.of(split, None, rules).allowed
    if rules.reserve:  # Copied rows make the folds less sure, so they must beat the floor.
        references["Needed"] = 1 - allowed / split.rows
    counts = [allowed, *(point.errors for point in drawn)]

    def height(errors: int) -> float:
        return 1 - errors / split.rows if split.as_accuracy else errors or ZERO

    def score(errors: int) -> str:
        return percent(height(errors)) if split.as_accuracy else counted(errors, "error")

    traces = []
    for name, group in groups.items():
        apart = sorted({each[:2]: each for each in reversed(group)}.values())  # The best of equals.
        trace = {
            "name": name,
            "mode": "markers",
            "x": layout.placed([point.size for point in apart], across),
            "y": [height(point.errors) for point in apart],
            "hovertext": [f"{point.label}, {score(point.errors)}" for point in apart],
            "hoverinfo": "text",
            "customdata": [point.trial for point in apart],
        }
        traces.append(trace | _STYLES[name])
    if split.as_accuracy:
        floor = float(rules.floor)
        heights = [floor, *map(height, counts), *references.values()]
        up = layout.accuracy_axis(f"{split.title} accuracy", heights)
    else:
        floor, up = height(allowed), _errors_axis(f"{split.title} errors", counts)
    levels = [layout.level(floor, f"{rules.floor_text} floor")] + [
        layout.level(accuracy, f"{name} {percent(accuracy, 1)}", colour, "2px,3px")
        for (name, accuracy), colour in zip(references.items(), _REFERENCE_COLOURS, strict=False)
    ]
    return layout.figure(traces, across, up, shapes=levels, showlegend=True)


def _errors_axis(title: str, counts: Sequence[int]) -> dict[str, Any]:
    low, high = np.log10([min(counts) or ZERO, max(1, *counts)])
    ticks = layout.log_axis(ROUND[::3] if high - low > 2 else ROUND)
    return layout.axis(title, range=[low - 0.25, high + 0.25], **ticks)


def size_by_time(
    study: Study, steps: Sequence[Entry], searched_s: float, record: int | None
) -> Figure:
    times = [entry.found_after_s or 0 for entry in steps]
    sizes = [cost(entry, study) for entry in steps]
    end = max(searched_s, *times, 1)
    up = layout.size_axis([*sizes, record or sizes[-1]], study.spec)
    heights = layout.placed(sizes, up)
    line = {"color": "var(--passed)", "shape": "hv", "width": 2}
    found = {
        "x": times,
        "y": heights,
        "mode": "markers",
        "marker": {"color": "var(--passed)", "size": 6},
        "hovertext": [
            f"Trial {entry.trial}: {size(entry, study)} at {duration(time)}"
            for entry, time in zip(steps, times, strict=True)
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
