"""Rules that describe the hands which a network gets wrong."""

from dataclasses import dataclass

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.loading import domain_of
from objectives.network import Network
from objectives.poker.deck import COLUMN_ORDERS, unordered_hands
from objectives.poker.hands import CLASSES, SYMMETRY, card_names
from search.rule_learning.conditions import Table, to_bits
from search.rule_learning.evolving import Evolution
from search.rule_learning.generalising import Conditions
from studies.analyses.rule_text import rule_text

_MAX_FINDINGS = 6
_SMALLEST_SHARE = 0.02
_PATIENCE = 15
_MULTIPLICATIONS = 4e10  # A large network is shown fewer hands, to answer as soon.
# The learner sees this many of each; the figures come from every hand.
_WRONG_HANDS, _OTHER_HANDS = 2_000, 60_000


@dataclass(frozen=True)
class Finding:
    """Of the `hands` of class `true` that meet the `condition`, `errors` were `called` this.

    Errors that an earlier finding covers are left out. An empty condition means any such hand.
    """

    true: str
    condition: str
    called: str
    errors: int
    hands: int
    share: float  # Of all the network's errors.
    example: list[str]
    text: str


@dataclass(frozen=True)
class Explanation:
    rows: int
    errors: int
    summary: str  # Which hands were used, and how many were wrong.
    findings: list[Finding]


def explain(network: Network, challenge: Challenge, seed: int = 0) -> Explanation:
    """Describe the largest groups of mistakes.

    They are sought in the whole deck, because a good network makes too few on any test file.
    """
    if not domain_of(challenge).has_cards:
        raise FewestError(
            "Only poker networks can be explained: the rules speak of cards, ranks and suits. "
            "To see the rows that this network gets wrong, export it and run "
            "`fewest predict DIR FILE --mistakes`."
        )
    if not network.finite:
        raise FewestError("This network diverged, so it has no answers to explain.")
    x, true = _shuffled_deck(int(_MULTIPLICATIONS / network.parameters), seed)
    called = network.predict(x)
    left = called != true
    errors = int(left.sum())
    findings: list[Finding] = []
    while left.any() and len(findings) < _MAX_FINDINGS:
        wrong = np.flatnonzero(left)
        kinds = called[wrong] * len(CLASSES) + true[wrong]
        _, examples, sizes = np.unique(kinds, return_index=True, return_counts=True)
        if sizes.max() < _SMALLEST_SHARE * errors:
            break
        first = wrong[examples[sizes.argmax()]]
        rows = np.flatnonzero((true == true[first]) & (left | (called != called[first])))
        mistaken = called[rows] == called[first]
        conditions, matches = _describe(x[rows], mistaken, seed)
        covered = rows[matches & mistaken]
        left[covered] = False
        name, answer = CLASSES[true[first]], (*CLASSES, "no class")[called[first]]
        condition, share = rule_text(conditions), len(covered) / errors
        text = (
            f"{name.capitalize()}{condition and ', where '}{condition}: called {answer} in "
            f"{len(covered):,} of {matches.sum():,} hands; {share:.0%} of its errors"
        )
        counts = len(covered), int(matches.sum()), share
        findings.append(Finding(name, condition, answer, *counts, card_names(x[covered[0]]), text))
    which = "all" if len(x) == len(unordered_hands()) else "a random"
    summary = f"Errors on {which} {len(x):,} hands, each in one random card order: {errors:,}."
    summary += ' Counts in a rule mean "at least".' if findings else ""
    return Explanation(len(x), errors, summary, sorted(findings, key=lambda f: -f.errors))


def _shuffled_deck(most: int, seed: int) -> tuple[Array, Array]:
    deck = unordered_hands()
    rows = np.random.default_rng(seed).permutation(len(deck))[:most]
    x = deck.x.take(rows, axis=0)
    for start, order in enumerate(COLUMN_ORDERS):
        x[start :: len(COLUMN_ORDERS)] = x[start :: len(COLUMN_ORDERS), order]
    return x, deck.y[rows]


def _describe(x: Array, mistaken: Array, seed: int) -> tuple[Conditions, Array]:
    """What sets the mistaken hands apart from the rest of their class, and the hands it fits."""
    sample = np.concatenate(
        [np.flatnonzero(mistaken)[:_WRONG_HANDS], np.flatnonzero(~mistaken)[:_OTHER_HANDS]]
    )
    table = Table(x[sample], SYMMETRY)
    evolution = Evolution(table, seed, longest=3, price=0.5)  # To be read at a glance.
    best = evolution.best_rule(to_bits(mistaken[sample]), table.every, _PATIENCE)
    conditions = best.conditions if best.pays else frozenset()
    table = Table(x, SYMMETRY)
    return conditions, table.to_mask(table.matching(conditions))
