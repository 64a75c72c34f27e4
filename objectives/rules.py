"""The limits that a network must keep."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Rules:
    """The defaults are the Poker Hand challenge's."""

    floor: Fraction = Fraction(9999, 10_000)
    max_depth: int = 8
    max_width: int = 200
    max_epochs: int = 10_000

    @property
    def floor_text(self) -> str:
        return f"{float(100 * self.floor):.10g}%"

    def allowed_errors(self, rows: int) -> int:
        """Exact arithmetic: in floats, 100 errors in a million falls short of 99.99%."""
        return int(rows * (1 - self.floor))
