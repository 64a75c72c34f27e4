"""Whether a setting tells good trials from bad, or only seems to.

Each trial's result is ranked among those of its neighbours in time, since a search's settings and
its results both drift. A setting counts only if its values sort those ranks better than the
luckiest setting does once the results are shuffled.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from objectives.arrays import Array

NEIGHBOURS = 20
SHUFFLES = 1000
FALSE_ALARMS = 0.01  # The chance that pure noise shows any setting at all.
_MOST_VALUES = 4  # A number that takes more is cut into thirds.


@dataclass(frozen=True)
class Group:
    """The trials in which a setting had one value, or lay between two."""

    low: Any
    high: Any
    members: list[int]
    beats: float  # The share of their neighbours that they did better than, ties counting half.


def effects(
    settings: Sequence[Mapping[str, Any]], results: Sequence[Any]
) -> dict[str, list[Group]]:
    """The settings that beat shuffled results, clearest first, each with its best values first.

    Trials are in the order in which they began, and a lower result is better.
    """
    names = dict.fromkeys(name for each in settings for name in each)
    groupings = {name: groups for name in names if len(groups := _grouped(settings, name)) > 1}
    if not groupings:
        return {}
    random = np.random.default_rng(0)
    periods = np.array_split(np.arange(len(results)), max(1, len(results) // NEIGHBOURS))
    ranks = [_ranks([results[index] for index in period]) for period in periods]
    real = np.concatenate(ranks)
    shuffled = np.hstack([random.permuted(np.tile(r, (SHUFFLES, 1)), axis=1) for r in ranks])
    dealings = np.vstack([real, shuffled])
    clarity = {name: _clarity(dealings, groups) for name, groups in groupings.items()}
    luckiest = np.max(list(clarity.values()), axis=0)[1:]
    found = {}
    for name in sorted(clarity, key=lambda name: -clarity[name][0]):
        if np.mean(luckiest >= clarity[name][0] - 1e-9) < FALSE_ALARMS:
            scored = [_group(settings, name, members, real) for members in groupings[name]]
            found[name] = sorted(scored, key=lambda group: -group.beats)
    return found


def _grouped(settings: Sequence[Mapping[str, Any]], name: str) -> list[list[int]]:
    """The trials that have a setting, by its value."""
    values = {index: each[name] for index, each in enumerate(settings) if name in each}
    distinct = set(values.values())
    if len(distinct) > _MOST_VALUES and all(isinstance(each, int | float) for each in distinct):
        edges = np.quantile(list(values.values()), [1 / 3, 2 / 3])
        values = dict(zip(values, edges.searchsorted(list(values.values())), strict=True))
    groups: dict[Any, list[int]] = {}
    for index, value in values.items():
        groups.setdefault(value, []).append(index)
    return list(groups.values())


def _ranks(results: Sequence[Any]) -> Array:
    wins = [sum((own < other) + (own == other) / 2 for other in results) - 0.5 for own in results]
    return np.asarray(np.divide(wins, max(1, len(results) - 1)))


def _clarity(dealings: Array, groups: list[list[int]]) -> Array:
    """For each dealing of the ranks, how far apart the groups lie, as a normal deviate."""
    ranks = dealings[:, np.concatenate(groups)]
    mean = ranks.mean(axis=1)
    between = sum(len(group) * (dealings[:, group].mean(axis=1) - mean) ** 2 for group in groups)
    kruskal = between / ranks.var(axis=1, ddof=1).clip(1e-9)
    # Wilson and Hilferty's cube root puts settings with few values and with many on one scale.
    freedom = len(groups) - 1
    spread = 2 / (9 * freedom)
    return np.asarray((np.cbrt(kruskal / freedom) - 1 + spread) / spread**0.5)


def _group(
    settings: Sequence[Mapping[str, Any]], name: str, members: list[int], ranks: Array
) -> Group:
    values = sorted({settings[index][name] for index in members})
    return Group(values[0], values[-1], members, float(ranks[members].mean()))
