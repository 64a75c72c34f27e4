"""Choosing a point of a study's curve of accuracy against size."""

from dataclasses import replace
from fractions import Fraction

from objectives.errors import FewestError
from objectives.rules import percent
from objectives.scorecard import Scorecard
from studies.storage import Study, ranking
from studies.storage.ranking import Entry


def point_of_size(study: Study, neurons: int) -> Entry:
    """The best network with this many hidden neurons or, if there is none, the best with fewer."""
    points = _points(study)
    exact = [point for point in points if point.hidden_neurons == neurons]
    if not (within := exact or [point for point in points if sum(point.layers) < neurons]):
        smallest = min(sum(point.layers) for point in points)
        raise FewestError(f"--neurons {neurons}: the smallest network found has {smallest}.")
    return min(within, key=lambda point: (not point.passed, study.scorecard(point).ranking_errors))


def point_at(study: Study, floor: Fraction) -> Entry:
    """The smallest network that would pass if this were the study's floor."""
    if study.spec.leader_split.decides:
        raise FewestError("--accuracy is for a table: the poker challenge's floor is fixed.")
    spec, points = replace(study.spec, rules=replace(study.spec.rules, floor=floor)), _points(study)
    for point in points:
        if Scorecard.of(spec, point).passed:
            return point
    best = max(points, key=lambda point: study.scorecard(point).reached)
    reached = study.scorecard(best).reached
    missed = f"reaches {percent(floor)}" + " and keeps every class" * (reached >= floor)
    raise FewestError(
        f"No network found so far {missed}. The most accurate reaches {float(reached):.2%}: "
        f"take it with --neurons {best.hidden_neurons}, or search for longer."
    )


def _points(study: Study) -> list[Entry]:
    if not (points := ranking.frontier(study)):
        raise FewestError(f"study {study.name!r} has no network yet; search for longer")
    return points
