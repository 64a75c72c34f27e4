"""The look that all charts share. The page replaces each `var(--name)` by its theme's value."""

from collections.abc import Sequence
from typing import Any

from objectives.spec import Spec

Figure = dict[str, Any]
ZERO = 0.35  # Where a log scale shows 0.
ROUND: list[int] = [step * 10**power for power in range(7) for step in (1, 2, 5)]


def figure(traces: list[Any], x: dict[str, Any], y: dict[str, Any], **options: Any) -> Figure:
    shared = {
        "paper_bgcolor": "var(--card)",
        "plot_bgcolor": "var(--card)",
        "font": {"color": "var(--muted)", "family": "var(--font)", "size": 12},
        "hoverlabel": {"bgcolor": "var(--ink)", "font": {"color": "var(--card)"}},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "showlegend": False,
    }
    return {"data": traces, "layout": shared | {"xaxis": x, "yaxis": y} | options}


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "font": {"size": 12}, "standoff": 10},
        "gridcolor": "var(--grid)",
        "zeroline": False,
        "automargin": True,
        "ticks": "",
        "ticklabelstandoff": 5,
        **options,
    }


def loss_axis(**options: Any) -> dict[str, Any]:
    return axis(
        "Training loss", type="log", tickformat="~g", minorloglabels="complete", nticks=6, **options
    )


def accuracy_axis(title: str, accuracies: Sequence[float]) -> dict[str, Any]:
    low, high = min(accuracies), max(accuracies)
    room = max(0.001, (high - low) / 12)
    return axis(title, tickformat=".2~%", range=[low - room, high + room])


def size_axis(sizes: Sequence[int], spec: Spec) -> dict[str, Any]:
    """A log scale only where large networks would crowd out the small ones."""
    wide = max(sizes) > max(60, 6 * min(sizes))
    return axis(
        f"{spec.rules.cost_noun.capitalize()}s", **log_axis(ROUND) if wide else whole_axis(sizes)
    )


def placed(values: Sequence[int], axis: dict[str, Any]) -> list[float]:
    return [value or (ZERO if axis["type"] == "log" else 0) for value in values]


def log_axis(ticks: list[int]) -> dict[str, Any]:
    labels = [f"{tick:,}" for tick in (0, *ticks)]
    return {"type": "log", "tickvals": [ZERO, *ticks], "ticktext": labels}


def whole_axis(values: Sequence[int], most_ticks: int = 8) -> dict[str, Any]:
    """A linear axis with room around its values, and ticks only at whole numbers."""
    low, high = min(values), max(values)
    room = max(0.9, (high - low) / 10)
    step = tick_step(high - low, most_ticks)
    return {"type": "linear", "range": [max(-0.9, low - room), high + room], "dtick": step}


def tick_step(span: int, most_ticks: int) -> int:
    return next(step for step in ROUND if span <= most_ticks * step)


def level(y: float, name: str, colour: str = "var(--ink)", dash: str = "4px,3px") -> dict[str, Any]:
    """A dashed line across the plot, named in the legend."""
    line = {"color": colour, "width": 1.2, "dash": dash}
    span = {"xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    return {"type": "line", "line": line, "name": name, "showlegend": True, **span}
