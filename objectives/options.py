"""What a user says about the data, and the rules that this means."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from objectives.errors import FewestError
from objectives.rules import Rules

LIMITS = {"max_depth": 0, "max_width": 1, "max_epochs": 1}  # Each with its least value.


@dataclass(frozen=True)
class DataOptions:
    """The command line's data options. `label` makes it a table; without it, it is poker."""

    train: Path | str | None = None
    test: Path | str | None = None
    uci: bool = False
    label: str | int | None = None
    accuracy: str | float | None = None
    folds: int | None = None
    ignore: tuple[str, ...] = ()
    max_depth: int | None = None
    max_width: int | None = None
    max_epochs: int | None = None
    use: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    interchangeable: str | None = None
    split: str | None = None
    group: str | None = None
    recall: str | float | None = None
    cost: str | None = None
    integer: bool = False

    def __post_init__(self) -> None:
        if self.uci and (self.train or self.test or self.has("label")):
            raise FewestError(
                "--uci is the whole data set: drop it, or --train, --test and --label."
            )

    @property
    def given(self) -> bool:
        return any(map(self.has, vars(self)))

    def has(self, option: str) -> bool:
        value = getattr(self, option)
        return not (
            value is None or value is False or (isinstance(value, list | tuple) and not value)
        )

    def rules(self) -> Rules:
        """The rules asked for, with the poker challenge's for any that are not."""
        for option, least in (LIMITS | {"folds": 2}).items():
            if self.has(option) and getattr(self, option) < least:
                raise FewestError(f"{flag(option)} must be at least {least}.")
        chosen = {option: getattr(self, option) for option in LIMITS if self.has(option)}
        if self.accuracy is not None:
            chosen["floor"] = parse_floor(self.accuracy)
        return Rules(**chosen)


def parse_floor(accuracy: str | float) -> Fraction:
    """`0.97`, `97%` and `97` are the same floor."""
    if match := re.fullmatch(r"(\d{0,3}[.,]?\d{1,12}) *(%?)", str(accuracy).strip()):
        floor = Fraction(match[1].replace(",", "."))
        floor /= 100 if match[2] or floor >= 2 else 1
        if 0 < floor <= 1:
            return floor
    raise FewestError(f"--accuracy must be a share such as 0.97 or 97%, not {accuracy!r}.")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
