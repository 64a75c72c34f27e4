"""The limits that a network must keep."""

from dataclasses import dataclass
from fractions import Fraction

# What "smallest" may mean, and the figure of a network that measures it.
COSTS = {"neurons": "hidden_neurons", "weights": "weights", "inputs": "inputs"}
_NOUNS = {"neurons": "hidden neuron", "weights": "weight", "inputs": "input column"}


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
    reserve: int = 0  # Errors that cross-validation must have to spare, where most rows are copies.

    @property
    def floor_text(self) -> str:
        return percent(self.floor)

    @property
    def recall_text(self) -> str:
        return percent(self.recall)

    @property
    def cost_noun(self) -> str:
        """What one unit of the cost is called."""
        return _NOUNS[self.cost]

    def allowed_errors(self, rows: int) -> int:
        """Exact arithmetic: in floats, 100 errors in a million falls short of 99.99%."""
        return int(rows * (1 - self.floor))

    def allowed_in_folds(self, rows: int) -> int:
        return max(0, self.allowed_errors(rows) - self.reserve)


def percent(share: Fraction) -> str:
    return f"{float(100 * share):.10g}%"
