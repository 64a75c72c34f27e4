"""The limits that a network must keep."""

from dataclasses import dataclass
from fractions import Fraction

# What "smallest" may mean, and the figure of a network that measures it.
COSTS = {"neurons": "hidden_neurons", "weights": "weights", "inputs": "inputs"}


@dataclass(frozen=True)
class Rules:
    """The defaults are the Poker Hand challenge's."""

    floor: Fraction = Fraction(9999, 10_000)
    max_depth: int = 8
    max_width: int = 200
    max_epochs: int = 10_000
    recall: Fraction = Fraction(0)  # The least recall of each protected class.
    protected: tuple[int, ...] = ()
    cost: str = "neurons"
    integer: bool = False  # Whether networks are judged in integer arithmetic.

    @property
    def floor_text(self) -> str:
        return f"{float(100 * self.floor):.10g}%"

    def allowed_errors(self, rows: int) -> int:
        """Exact arithmetic: in floats, 100 errors in a million falls short of 99.99%."""
        return int(rows * (1 - self.floor))
