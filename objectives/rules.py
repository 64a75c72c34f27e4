"""The rules that a network must meet, defined once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Check:
    """One rule beside its measured value. `passed` is None where the value is not known."""

    rule: str
    limit: str
    measured: str
    passed: bool | None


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

    def checklist(
        self,
        layers: Sequence[int],
        epochs: int | None,
        errors: Mapping[str, tuple[int | None, int]],
    ) -> list[Check]:
        """Judge a network. `errors` maps a set's name to its (errors, rows)."""

        def at_most(rule: str, limit: int, value: int | None) -> Check:
            if value is None:
                return Check(rule, f"at most {limit:,}", "not known", None)
            return Check(rule, f"at most {limit:,}", f"{value:,}", value <= limit)

        return [
            *(
                at_most(f"Errors on {rows:,} {name}", self.allowed_errors(rows), count)
                for name, (count, rows) in errors.items()
            ),
            at_most("Hidden layers", self.max_depth, len(layers)),
            at_most("Widest hidden layer", self.max_width, max(layers, default=0)),
            at_most("Epochs", self.max_epochs, epochs),
        ]


def none_broken(checks: Iterable[Check]) -> bool:
    return all(check.passed is not False for check in checks)
