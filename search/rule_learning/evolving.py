"""The genetic search for one rule."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf, log2
from random import Random

import numpy as np

from search.rule_learning.conditions import Cell, Condition, Table
from search.rule_learning.generalising import Conditions, Generaliser

_POPULATION = 40
_CHILDREN = 100
_NEWCOMERS = 20
_BITS_TO_NAME_A_CONDITION = 3


@dataclass(frozen=True)
class Scored:
    conditions: Conditions
    support: int  # Wanted rows that it matches.
    matched: int
    prior: float  # The share of all rows that are wanted.
    bits: float  # What it takes to write down.
    price: float  # Of each of those bits.

    @property
    def confidence(self) -> float:
        return self.support / self.matched

    @property
    def gain(self) -> float:
        """The bits that it saves in pointing out the wanted rows that it matches."""
        return self.support * log2(self.confidence / self.prior)

    @property
    def fitness(self) -> float:
        return self.gain - self.price * self.bits

    @property
    def pays(self) -> bool:
        """A rule that saves fewer bits than it takes, wrong rows included, describes only luck."""
        wrong = self.matched - self.support
        lost = wrong and wrong * log2((1 - self.prior) / (1 - self.confidence))
        return self.gain - lost > self.bits


class Evolution:
    """Breeds rules for a table. Symbols made by merging stay on hand for every later rule.

    A rule has at most `longest` conditions. At the default `price` of a bit of its length,
    brevity decides between rules that fit alike, but never outweighs a wrong row.
    """

    def __init__(self, table: Table, seed: int, longest: int = 6, price: float = 0.1) -> None:
        self._table, self._random = table, Random(seed)
        self._longest, self._price = longest, price
        self._generaliser = Generaliser(table)
        self._symbols: dict[tuple[type, int], list[Condition]] = {}
        self._remember(Cell(*cell) for cell in table.cells)

    def best_rule(self, wanted: int, among: int, patience: int) -> Scored:
        """The rule that best picks the `wanted` rows out of `among`.

        Breeding ends after `patience` generations with no better rule.
        """
        examples = np.flatnonzero(self._table.to_mask(wanted))
        prior = len(examples) / among.bit_count()
        seen: set[Conditions] = set()
        # One rule for each outcome, so that copies of the leader cannot crowd out the rest.
        niches: dict[tuple[int, int], Scored] = {}
        population: list[Scored] = []
        record, stalled = -inf, 0
        while stalled < patience:
            rules = [self._synthesise(self._random.choice(examples)) for _ in range(_NEWCOMERS)]
            rules += [self._breed(population) for _ in range(_CHILDREN if population else 0)]
            while rules:
                rule = rules.pop()
                if rule in seen:
                    continue
                seen.add(rule)
                if scored := self._score(rule, wanted, among, prior):
                    niche = scored.support, scored.matched
                    if niche not in niches or scored.bits <= niches[niche].bits:
                        niches[niche] = scored
                    if scored.confidence > prior:
                        rules += self._generalise(rule)
            population = sorted(niches.values(), key=lambda s: -s.fitness)[:_POPULATION]
            niches = {(s.support, s.matched): s for s in population}
            stalled = 0 if population[0].fitness > record else stalled + 1
            record = population[0].fitness
        return population[0]

    def _score(self, rule: Conditions, wanted: int, among: int, prior: float) -> Scored | None:
        """None for an invalid rule: empty, too long, or true of no wanted row."""
        if not 1 <= len(rule) <= self._longest:
            return None
        rows = self._table.matching(rule)
        support = (rows & wanted).bit_count()
        if not support:
            return None
        matched = (rows & among).bit_count()
        bits = sum(_BITS_TO_NAME_A_CONDITION + c.bits(self._table) for c in rule)
        return Scored(rule, support, matched, prior, bits, self._price)

    def _synthesise(self, row: int) -> Conditions:
        """A few `=` and `!=` tests that are true of one row."""
        table, random = self._table, self._random
        field = random.randrange(len(table.values))
        cells = []
        for item in random.sample(range(table.items), random.randint(1, table.items)):
            actual = int(table.x[row, item, field])
            value = actual if random.random() < 0.9 else random.choice(table.values[field])
            cells.append(Cell(field, item, value, negated=value != actual))
        return frozenset(cells)

    def _generalise(self, rule: Conditions) -> list[Conditions]:
        merged = list(self._generaliser.merge(rule))
        self._remember(symbol for general in merged for symbol in general - rule)
        return merged

    def _remember(self, symbols: Iterable[Condition]) -> None:
        for symbol in symbols:
            self._symbols.setdefault((type(symbol), symbol.field), []).append(symbol)

    def _breed(self, population: list[Scored]) -> Conditions:
        random = self._random
        # Each parent is the fitter of two; the population is sorted.
        mother, father = (
            population[min(random.choices(range(len(population)), k=2))].conditions
            for _ in range(2)
        )
        if random.random() < 0.25:
            return frozenset(c for c in mother | father if random.random() < 0.7)
        return self._mutate(list(mother))

    def _mutate(self, rule: list[Condition]) -> Conditions:
        """Drop or alter a condition, add a known symbol, or both."""
        random = self._random
        if random.random() < 0.6:
            old = rule.pop(random.randrange(len(rule)))
            if random.random() < 0.6:
                rule.append(old.mutated(self._table, random))
            if random.random() < 0.5:
                return frozenset(rule)
        symbol = random.choice(random.choice(list(self._symbols.values())))
        if random.random() < 0.5:
            symbol = symbol.mutated(self._table, random)
        return frozenset([*rule, replace(symbol, negated=random.random() < 0.3)])
