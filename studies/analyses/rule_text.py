"""Learned conditions, in the words of a card player. Every count means "at least"."""

from objectives.poker.hands import RANKS, SUITS, SYMMETRY
from search.rule_learning.conditions import Cell, Condition, Count, Shape
from search.rule_learning.generalising import Conditions

_NAMES = {"suit": SUITS, "rank": RANKS}


def rule_text(conditions: Conditions) -> str:
    """For example, "5 cards share a suit and no card is A"."""
    return " and ".join(text for _, text in sorted((c.negated, _text(c)) for c in conditions))


def _text(condition: Condition) -> str:
    field = SYMMETRY.fields[condition.field]
    names = _NAMES[field]
    match condition:
        case Cell(_, item, value, negated):
            return f"card {item + 1} is {'not ' * negated}{names[value - 1]}"
        case Count(_, low, high, least, negated):
            span = names[low - 1] if low == high else f"{names[low - 1]} to {names[high - 1]}"
            if least == 1:
                return f"{'no' if negated else 'a'} card is {span}"
            return f"{'fewer than ' * negated}{least} cards are {span}"
        case Shape(_, (1,), times, negated):
            return f"{'fewer than ' * negated}{times} different {field}s appear"
        case Shape(_, (count,), 1, negated):
            return f"{'no ' * negated}{count} cards share a {field}"
        case Shape(_, (count,), times, negated):
            return f"{'fewer than ' * negated}{times} {field}s are each shared by {count} cards"
        case Shape(_, counts, 1, negated) if set(counts) == {1}:
            return f"{'no ' * negated}{len(counts)} {field}s are consecutive"
        case Shape(_, counts, times, negated):
            held = ", ".join(f"r+{k}" if k else "r" for k, n in enumerate(counts) for _ in range(n))
            if times == 1:
                return f"{field}s {held} appear for {'no' if negated else 'some'} r"
            return f"{field}s {held} appear for {'fewer than ' * negated}{times} values of r"
