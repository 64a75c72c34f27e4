"""All that the pages do differently for poker and for a table."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, get_args

import numpy as np

from objectives.arrays import Array, among
from objectives.challenge import Challenge
from objectives.poker.hands import RANKS, SUITS, card_names
from objectives.spec import Spec, Track
from objectives.tables.encoding import decode
from studies.records import load_record
from studies.storage import Study

# Each card as a URL spells it, such as 10H, by its name, such as 10♥. They are in deck order.
CARD_CODES = {
    rank + suit: rank + letter for suit, letter in zip(SUITS, "HSDC", strict=True) for rank in RANKS
}


class Subject:
    """A table, and what any other subject starts from. Its own markup is in `macros`."""

    macros = "subjects/table.html"
    tracks: tuple[str, ...] = ()  # Those that a reader may choose among.
    tabs: ClassVar[Mapping[str, str]] = {
        "overview": "Overview",
        "board": "Leaderboard",
        "importances": "What matters",
        "data": "Data",
    }

    def record(self, study: Study) -> dict[str, Any] | None:
        """The shipped record that it is fair to compare this study with."""
        return None

    def rows(self, spec: Spec, x: Array) -> Any:
        """Some rows, as this subject's macros take them."""
        return decode(x, spec.encoding, spec.columns)

    def overlap(self, challenge: Challenge) -> dict[str, int]:
        """How many test rows repeat a training row, by the way in which they do."""
        same = among(challenge.test.x, challenge.train.x)
        return {"have the same inputs as a training row": int(same.sum())}


class Poker(Subject):
    macros = "subjects/poker.html"
    tracks = get_args(Track)
    tabs: ClassVar[Mapping[str, str]] = {**Subject.tabs, "hand": "Try a hand"}

    def record(self, study: Study) -> dict[str, Any] | None:
        if study.spec.rules.cost != "neurons":
            return None
        if study.activations == ["relu"]:
            return _record("relu")
        return _record(study.track if study.shortcuts else "layered")

    def rows(self, spec: Spec, x: Array) -> Any:
        return [(card_names(row), row.tolist()) for row in x]

    def overlap(self, challenge: Challenge) -> dict[str, int]:
        train, test = (
            np.sort(16 * rows.x[:, 0::2] + rows.x[:, 1::2])
            for rows in (challenge.train, challenge.test)
        )
        reordered = {"hold a training row's cards, in any order": int(among(test, train).sum())}
        return super().overlap(challenge) | reordered


def subject_of(spec: Spec) -> Subject:
    return {"poker": Poker, "table": Subject}[spec.kind]()


def hand_code(cards: list[str]) -> str | None:
    return "-".join(CARD_CODES[card] for card in cards) or None


@cache
def _record(name: str) -> dict[str, Any]:
    found = load_record(name)
    return {"name": name, "neurons": found.network.hidden_neurons, "deck_errors": found.deck_errors}
