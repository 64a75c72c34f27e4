"""Figures as the templates show them."""

from collections.abc import Callable
from typing import Any

from objectives.rules import COSTS
from objectives.scorecard import Recall
from studies.dashboard.subjects import hand_code
from studies.results.terminal import counted, described, duration, functions, shape
from studies.storage import Study
from studies.storage.ranking import Entry


def figure(value: Any) -> str:
    """Any stored value as a short text. None is a dash."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(figure, value)) or "none"
    return "\N{EN DASH}" if value is None else str(value)


def percent(share: float, digits: int = 2) -> str:
    """Only a perfect score shows as 100%."""
    return "100%" if share == 1 else f"{min(share, 1 - 0.01 / 10**digits):.{digits}%}"


def recall(share: float) -> str:
    """Rounded as the scorecard does, so that one page never has two figures for it."""
    return str(Recall("", share)).split()[-1]


def cost(entry: Entry, study: Study) -> int:
    return int(getattr(entry, COSTS[study.spec.rules.cost]))


def size(entry: Entry, study: Study) -> str:
    return counted(cost(entry, study), study.spec.rules.cost_noun)


def outline(entry: Entry) -> str:
    """A network's layers, their activations and any shortcut."""
    return described(entry.layers, entry.activations, entry.shortcut)


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        cost,
        counted,
        duration,
        figure,
        functions,
        hand_code,
        outline,
        percent,
        recall,
        shape,
        size,
    )
}
