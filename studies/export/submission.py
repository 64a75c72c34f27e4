"""A network with every fact that its export states. Stored, it is `weights.npz`."""

import zipfile
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from objectives.arrays import pack, unpack
from objectives.challenge import rules_from
from objectives.errors import FewestError
from objectives.network import Network
from objectives.poker.hands import ORDERED_HANDS
from objectives.rules import Check
from search.recipe import Recipe

FORMAT = 1
DECK = "ordered hands"
WEIGHTS, KERAS, DEAL_FILES = "weights.npz", "model.keras", ("train.data", "test.data")


@dataclass(frozen=True, eq=False)
class Submission:
    network: Network
    recipe: Recipe
    challenge: dict[str, Any]  # Its `describe()`.
    trial: int
    epochs: int
    train_errors: int
    test_errors: int
    validation_errors: int | None  # Summed over a table's folds.
    deck_errors: int | None  # None for a table.
    test_confusion: list[list[int]]
    deck_confusion: list[list[int]] | None
    # The trial's networks up to this one: layers, epochs, passed, and each set's errors.
    path: list[dict[str, Any]]
    judged: int  # How many of the study's networks were scored on the test rows.
    versions: dict[str, str]
    command: str
    notes: list[str]

    @property
    def is_poker(self) -> bool:
        return bool(self.challenge["kind"] == "poker")

    @property
    def judge(self) -> tuple[str, str, int]:
        """The set that decides a pass beside the training rows: its name, field and size."""
        if self.challenge["folds"]:
            return "cross-validated rows", "validation_errors", self.challenge["train"]["rows"]
        return "test rows", "test_errors", self.challenge["test"]["rows"]

    def checklist(self) -> list[Check]:
        """The rules that decide a pass. A table's held-out rows are reported but never decide."""
        name, key, rows = self.judge
        errors: dict[str, tuple[int | None, int]] = {
            "training rows": (self.train_errors, self.challenge["train"]["rows"]),
            name: (getattr(self, key), rows),
        }
        if self.is_poker:
            errors[DECK] = (self.deck_errors, ORDERED_HANDS)
        return rules_from(self.challenge).checklist(self.network.layers, self.epochs, errors)

    def held_out_warning(self) -> str:
        """Empty unless this is a table's network that misses the floor on its held-out rows."""
        rules, rows = rules_from(self.challenge), self.challenge["test"]["rows"]
        if self.test_errors <= rules.allowed_errors(rows):
            return ""
        accuracy = 1 - self.test_errors / rows
        return f"It misses the {rules.floor_text} floor on the held-out rows, with {accuracy:.2%}."

    def data_options(self) -> list[str]:
        """The options that name the rows it was found on. None are needed for the built-in deal."""
        encoding = self.challenge["encoding"]
        sets = ["train"] if encoding and encoding["held_out"] else ["train", "test"]
        options = [word for key in sets for word in (f"--{key}", self.challenge[key]["source"])]
        return [] if self.challenge["built_in"] else options

    def to_bytes(self) -> bytes:
        structure, arrays = unpack(self.network.to_bytes())
        facts = {name: value for name, value in asdict(self).items() if name != "network"}
        return pack({"format": FORMAT} | structure | facts, arrays)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "This file") -> "Submission":
        try:
            description = unpack(data)[0]
            if description["format"] > FORMAT:
                raise FewestError(f"{name} is from a newer Fewest. Upgrade to open it.")
            description["network"] = Network.from_bytes(data)
            description["recipe"] = Recipe.from_json(description["recipe"])
            return cls(**{field.name: description[field.name] for field in fields(cls)})
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise FewestError(f"{name} is damaged, or is not from `fewest export`.") from error

    @classmethod
    def load(cls, path: Path) -> "Submission":
        return cls.from_bytes(path.read_bytes(), str(path))
