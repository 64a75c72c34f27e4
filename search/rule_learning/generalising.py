"""Merging rules that differ only in positions, or only in a constant, into a new symbol."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from search.rule_learning.conditions import Cell, Condition, Count, Shape, Table

Conditions = frozenset[Condition]


class Generaliser:
    """Proposes a general form only once two different special cases of it have been seen."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._first_case: dict[Conditions, Conditions] = {}

    def merge(self, rule: Conditions) -> Iterator[Conditions]:
        for case, general in self._general_forms(rule):
            if self._first_case.setdefault(general, case) != case:
                yield rule - case | general
        # Two conditions on neighbouring constants are themselves two cases of one range.
        ranges = [c for c in rule if isinstance(c, Count) and self._table.is_ordered(c.field)]
        for a, b in permutations(ranges, 2):
            if (a.field, a.negated) == (b.field, b.negated) and a.low < b.low <= a.high + 1:
                least = a.least + b.least - a.negated
                yield rule - {a, b} | {replace(a, high=max(a.high, b.high), least=least)}

    def _general_forms(self, rule: Conditions) -> Iterator[tuple[Conditions, Conditions]]:
        """Parts of the rule, each with what it says once positions or constants are forgotten."""
        for field in range(len(self._table.values)):
            own = [condition for condition in rule if condition.field == field]
            for negated in (False, True):
                cells = [c for c in own if isinstance(c, Cell) and c.negated == negated]
                held = Counter(cell.value for cell in cells)
                anywhere = (
                    Count(field, v, v, 1 if negated else n, negated) for v, n in held.items()
                )
                if cells:
                    yield frozenset(cells), frozenset(anywhere)

            counts = [c for c in own if isinstance(c, Count) and c.low == c.high]
            for count in counts:
                if count.least > 1:
                    shape = Shape(field, (count.least,), negated=count.negated)
                    yield frozenset([count]), frozenset([shape])
            present = {count.low: count for count in counts if not count.negated}
            if len(present) > 1 and self._table.is_ordered(field):
                # Subtracting the lowest constant leaves what shifted copies have in common.
                span = range(min(present), max(present) + 1)
                shape = Shape(field, tuple(present[v].least if v in present else 0 for v in span))
                yield frozenset(present.values()), frozenset([shape])
