"""Figures as the templates show them."""

from collections.abc import Callable
from typing import Any

from objectives.poker.hands import RANKS, SUITS
from studies.results.terminal import counted, duration, functions, shape

# Each card as a URL spells it, such as 10H, by its name, such as 10♥. They are in deck order.
CARD_CODES = {
    rank + suit: rank + letter for suit, letter in zip(SUITS, "HSDC", strict=True) for rank in RANKS
}


def figure(value: Any) -> str:
    """Any stored value as a short text. None is a dash."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    if isinstance(value, list | tuple):
        parts = [" of ".join(each) if isinstance(each, tuple) else figure(each) for each in value]
        return ", ".join(parts) or "none"
    return "\N{EN DASH}" if value is None else str(value)


def percent(share: float, digits: int = 2) -> str:
    """Only a perfect score shows as 100%."""
    return "100%" if share == 1 else f"{min(share, 1 - 0.01 / 10**digits):.{digits}%}"


def hand_code(cards: list[str]) -> str | None:
    return "-".join(CARD_CODES[card] for card in cards) or None


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (counted, duration, figure, functions, hand_code, percent, shape)
}
