"""A decision list: the first rule that matches a row gives its class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Rows
from objectives.symmetry import Symmetry
from search.rule_learning.conditions import Table, to_bits
from search.rule_learning.evolving import Evolution
from search.rule_learning.generalising import Conditions

_PATIENCE = 40
_RUNS = 3  # Many rules fit a class of five rows; another run may find a shorter one.


@dataclass(frozen=True)
class Rule:
    """`support` and `confidence` count the training rows that no earlier rule took."""

    conditions: Conditions
    label: int
    support: int
    confidence: float


def learn_rules(train: Rows, symmetry: Symmetry, seed: int) -> Iterator[Rule]:
    """Cover the classes from rarest to commonest. The last rule has no conditions."""
    table = Table(train.x, symmetry)
    evolution = Evolution(table, seed)
    labels, counts = np.unique(train.y, return_counts=True)
    *rarer, commonest = labels[np.argsort(counts, kind="stable")].tolist()
    left = table.every
    for label in rarer:
        members = to_bits(train.y == label)
        while wanted := members & left:
            runs = (evolution.best_rule(wanted, left, _PATIENCE) for _ in range(_RUNS))
            best = max(runs, key=lambda scored: scored.fitness)
            if best.confidence <= 0.5 or not best.pays:
                break
            yield Rule(best.conditions, label, best.support, best.confidence)
            left &= ~table.matching(best.conditions)
    support = (to_bits(train.y == commonest) & left).bit_count()
    yield Rule(frozenset(), commonest, support, support / max(1, left.bit_count()))


def apply_rules(rules: Sequence[Rule], x: Array, symmetry: Symmetry) -> Array:
    table = Table(x, symmetry)
    classes = np.empty(len(x), np.int32)
    for rule in reversed(rules):
        classes[table.to_mask(table.matching(rule.conditions))] = rule.label
    return classes
