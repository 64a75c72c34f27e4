"""A study's curve of accuracy against size, and choosing a point of it."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from objectives.errors import FewestError
from objectives.rules import percent
from objectives.scorecard import Scorecard
from studies.results.leaderboard import as_json
from studies.storage import Study, ranking
from studies.storage.ranking import Entry


def curve(study: Study) -> list[Entry]:
    """The best network of each size, smallest first, unless a smaller one is as good."""
    kept: list[tuple[Entry, Scorecard]] = []
    for entry in _best_of_each_size(study):
        card = study.scorecard(entry)
        if entry.leader or not any(_is_as_good(smaller, card) for _, smaller in kept):
            kept.append((entry, card))
    return [entry for entry, _ in kept]


def frontier(study: Study) -> dict[str, Any]:
    """The curve as plain data. Its `points` are what `fewest frontier --json` prints."""
    spec, entries = study.spec, curve(study)
    points = as_json(study, entries)
    for fields, card in zip(points, map(study.scorecard, entries), strict=True):
        fields |= {"size": card.cost, "accuracy": card.scores[spec.steering_split.key].accuracy}
    seen = spec.reference
    return {
        "points": points,
        "floor": float(spec.rules.floor),
        "cost": spec.rules.cost,
        "noun": spec.rules.cost_noun,
        "rows": spec.steering_split.name,
        "references": {"decision tree": seen.tree, "linear model": seen.linear} if seen else {},
    }


def point(study: Study, neurons: int | None = None, accuracy: Fraction | None = None) -> Entry:
    """The best network of a size, the smallest of an accuracy, or else the best of any size."""
    if not (points := _best_of_each_size(study)):
        raise FewestError(f"study {study.name!r} has no network yet; search for longer")
    if accuracy is not None:
        return _smallest_at(study, points, accuracy)
    if neurons is not None:
        smallest = min(sum(each.layers) for each in points)
        points = [each for each in points if sum(each.layers) == neurons] or [
            each for each in points if sum(each.layers) < neurons
        ]
        if not points:
            raise FewestError(f"--neurons {neurons}: the smallest network found has {smallest}.")
    return _best(study, points)


def _best_of_each_size(study: Study) -> list[Entry]:
    """The leader stands for its own size."""
    entries = ranking.frontier(study)
    if not (leader := ranking.leader(study)):
        return entries
    size = study.scorecard(leader).cost
    return [leader if study.scorecard(entry).cost == size else entry for entry in entries]


def _is_as_good(card: Scorecard, other: Scorecard) -> bool:
    return card.ranking_errors <= other.ranking_errors and card.errors_away <= other.errors_away


def _best(study: Study, points: list[Entry]) -> Entry:
    return min(
        points, key=lambda p: (not p.passed, p.errors_away, study.scorecard(p).ranking_errors)
    )


def _smallest_at(study: Study, points: list[Entry], floor: Fraction) -> Entry:
    """The smallest network that would pass if this were the study's floor."""
    if study.spec.leader_split.decides:
        raise FewestError("--accuracy is for a table: the poker challenge's floor is fixed.")
    spec = replace(study.spec, rules=replace(study.spec.rules, floor=floor))
    for entry in points:
        if Scorecard.of(spec, entry).passed:
            return entry
    best = max(points, key=lambda entry: study.scorecard(entry).reached)
    reached = study.scorecard(best).reached
    missed = f"reaches {percent(floor)}" + " and keeps every class" * (reached >= floor)
    raise FewestError(
        f"No network found so far {missed}. The most accurate reaches {float(reached):.2%}: "
        f"take it with --neurons {best.hidden_neurons}, or search for longer."
    )
