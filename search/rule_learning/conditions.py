"""What a rule can say about a row, and which rows it is true of.

The search starts with `Cell` alone. A `Count` or a `Shape` first arises when rules are merged.
A set of rows is an integer with one bit a row, so that judging a rule is a few ANDs.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from math import log2
from operator import and_, or_
from random import Random

import numpy as np

from objectives.arrays import Array
from objectives.symmetry import Symmetry

_CACHE_BITS = 1 << 31


@dataclass(frozen=True)
class Cell:
    """One item's field equals a constant: "card 2 is a seven"."""

    field: int
    item: int
    value: int
    negated: bool = False

    def rows(self, table: "Table") -> int:
        return table.cells.get((self.field, self.item, self.value), 0)

    def bits(self, table: "Table") -> float:
        return log2(table.items * len(table.values[self.field]))

    def mutated(self, table: "Table", random: Random) -> "Cell":
        if random.random() < 0.5:
            return replace(self, item=random.randrange(table.items))
        return replace(self, value=random.choice(table.values[self.field]))


@dataclass(frozen=True)
class Count:
    """At least `least` items, anywhere, have a value from `low` to `high`: "three sevens"."""

    field: int
    low: int
    high: int
    least: int
    negated: bool = False

    def rows(self, table: "Table") -> int:
        span = range(self.low, self.high + 1)
        inside = (
            reduce(or_, (table.cells.get((self.field, item, value), 0) for value in span))
            for item in range(table.items)
        )
        return _at_least(self.least, inside)

    def bits(self, table: "Table") -> float:
        return log2(len(table.values[self.field])) * len({self.low, self.high}) + log2(self.least)

    def mutated(self, table: "Table", random: Random) -> "Count":
        values, step = table.values[self.field], random.choice((-1, 1))
        low, high, least = self.low, self.high, self.least
        moves = [(low + step, high + step, least), (low, high, least + step)]
        if table.is_ordered(self.field):
            for more in (0, 1):
                moves += [(low - step, high, least + more * step)]
                moves += [(low, high + step, least + more * step)]
        low, high, least = random.choice(moves)
        valid = values[0] <= low <= high <= values[-1] and 1 <= least <= table.items
        return replace(self, low=low, high=high, least=least) if valid else self


@dataclass(frozen=True)
class Shape:
    """For `times` or more values v, at least `counts[k]` items have the value v + k.

    It names no constant: `counts=(3,)` is "three cards share a rank".
    """

    field: int
    counts: tuple[int, ...]
    times: int = 1
    negated: bool = False

    def rows(self, table: "Table") -> int:
        def starting_at(v: int) -> int:
            parts = (Count(self.field, v + k, v + k, n) for k, n in enumerate(self.counts) if n)
            return table.matching(parts)

        return _at_least(self.times, map(starting_at, table.values[self.field]))

    def bits(self, table: "Table") -> float:
        # Where a few rows fit both, "five share a suit" is safer than "four", so it costs less.
        strength = max(self.counts) / table.items / 10
        return len(self.counts) + self.counts.count(0) + 2 * (self.times - 1) - strength

    def mutated(self, table: "Table", random: Random) -> "Shape":
        step = random.choice((-1, 1))
        if random.random() < 0.25:
            return replace(self, times=max(1, self.times + step))
        counts = [0, *self.counts, 0] if table.is_ordered(self.field) else [*self.counts]
        counts[random.randrange(len(counts))] += step
        held = [k for k, count in enumerate(counts) if count > 0]
        if min(counts) < 0 or not held:
            return self
        return replace(self, counts=tuple(counts[held[0] : held[-1] + 1]))


Condition = Cell | Count | Shape


class Table:
    """Rows of whole numbers, held for answering which of them meet a condition."""

    def __init__(self, x: Array, symmetry: Symmetry) -> None:
        self.items, self._unordered = symmetry.items, symmetry.relabelled
        self.x = x.astype(np.int16).reshape(len(x), self.items, len(symmetry.fields))
        self.every = (1 << len(x)) - 1
        fields = np.ascontiguousarray(self.x.T)
        self.values = [range(field.min(), field.max() + 1) for field in fields]
        self.cells = {
            (field, item, value): to_bits(fields[field, item] == value)
            for field, values in enumerate(self.values)
            for item in range(self.items)
            for value in values
        }
        self.meeting = lru_cache(_CACHE_BITS // len(x))(self._meeting)

    def is_ordered(self, field: int) -> bool:
        return field != self._unordered

    def matching(self, conditions: Iterable[Condition]) -> int:
        return reduce(and_, map(self.meeting, conditions), self.every)

    def to_mask(self, rows: int) -> Array:
        packed = np.frombuffer(rows.to_bytes(len(self.x) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=len(self.x), bitorder="little").view(bool)

    def _meeting(self, condition: Condition) -> int:
        return condition.rows(self) ^ self.every if condition.negated else condition.rows(self)


def to_bits(mask: Array) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def _at_least(least: int, sets: Iterable[int]) -> int:
    """The rows that are in `least` or more of the sets."""
    reached = [0] * least
    for rows in sets:
        for count in range(least - 1, 0, -1):
            reached[count] |= reached[count - 1] & rows
        reached[0] |= rows
    return reached[-1]
