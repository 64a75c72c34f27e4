"""What a user says about the data, and the rules that this means."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from objectives.errors import FewestError
from objectives.files.source import Source
from objectives.rules import COSTS, Rules

LIMITS = {"max_depth": 0, "max_width": 1, "max_epochs": 1}  # Each with its least value.
_CHOICES = {"split": ("random", "ordered"), "cost": tuple(COSTS)}
_FOR_POKER_TOO = ("train", "test", "uci", "max_depth", "max_width")
_POKER_RULES = Rules()


@dataclass(frozen=True, eq=False)
class DataOptions:
    """The command line's data options. `label` makes it a table; without it, it is poker."""

    train: "Source | None" = None
    test: "Source | None" = None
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
        if self.uci and any(map(self.has, ("train", "test", "label"))):
            raise FewestError(
                "--uci is the whole data set: drop it, or --train, --test and --label."
            )
        for option, known in _CHOICES.items():
            if self.has(option) and (value := getattr(self, option)) not in known:
                raise FewestError(f"{flag(option)} takes {', '.join(known)}, not {value!r}.")
        self.rules()

    @property
    def given(self) -> bool:
        return any(map(self.has, vars(self)))

    @property
    def names_rows(self) -> bool:
        return any(map(self.has, ("train", "test", "uci")))

    @property
    def table_options(self) -> list[str]:
        """Those of the given options that poker does not take."""
        return [name for name in vars(self) if self.has(name) and name not in _FOR_POKER_TOO]

    @property
    def for_table(self) -> bool:
        return bool(self.table_options)

    def has(self, option: str) -> bool:
        value = getattr(self, option)
        return not (
            value is None or value is False or (isinstance(value, list | tuple) and not value)
        )

    def rules(self, base: Rules = _POKER_RULES) -> Rules:
        """The rules asked for, with those of `base` for any that are not."""
        for option, least in (LIMITS | {"folds": 2}).items():
            if self.has(option) and getattr(self, option) < least:
                raise FewestError(f"{flag(option)} must be at least {least}.")
        chosen: dict[str, Any] = {
            option: getattr(self, option)
            for option in (*LIMITS, "cost", "integer")
            if self.has(option)
        }
        if self.accuracy is not None:
            chosen["floor"] = parse_floor(self.accuracy)
        if self.recall is not None:
            chosen["recall"] = _parse_share(self.recall, "--recall", may_be_zero=True)
        return replace(base, **chosen)


def parse_floor(accuracy: str | float) -> Fraction:
    return _parse_share(accuracy, "--accuracy", may_be_zero=False)


def _parse_share(value: str | float, option: str, may_be_zero: bool) -> Fraction:
    """`0.97`, `97%` and `97` are the same."""
    text = f"{value:.12g}" if isinstance(value, float) else str(value).strip()
    if match := re.fullmatch(r"(\d{0,3}[.,]?\d{1,16}) *(%?)", text):
        share = Fraction(match[1].replace(",", "."))
        share /= 100 if match[2] or share >= 2 else 1
        if share <= 1 and (share or may_be_zero):
            return share
    raise FewestError(f"{option} must be a share such as 0.97 or 97%, not {value!r}.")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
