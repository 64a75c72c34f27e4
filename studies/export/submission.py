"""A network with every fact that its export states. Stored, it is `weights.npz`."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from objectives.arrays import pack, unpack
from objectives.errors import FewestError
from objectives.network import Network
from objectives.scorecard import Scorecard
from objectives.spec import Spec
from search.method.recipe import Recipe

FORMAT = 1
WEIGHTS, KERAS, DEAL_FILES = "weights.npz", "model.keras", ("train.data", "test.data")


@dataclass(frozen=True, eq=False)
class Submission:
    network: Network
    recipe: Recipe
    spec: Spec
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
    def layers(self) -> list[int]:
        return self.network.layers

    @property
    def scorecard(self) -> Scorecard:
        return Scorecard.of(self.spec, self)

    def data_options(self) -> list[str]:
        """The options that name the rows it was found on. None are needed for the built-in deal."""
        sets = {"--train": self.spec.train} | (
            {} if self.spec.holds_out else {"--test": self.spec.test}
        )
        options = [word for flag, rows in sets.items() for word in (flag, rows.source)]
        return [] if self.spec.built_in else options

    def to_bytes(self) -> bytes:
        structure, arrays = unpack(self.network.to_bytes())
        facts = {"recipe": self.recipe.to_json(), "challenge": self.spec.to_json()}
        facts |= {k: v for k, v in vars(self).items() if k not in ("network", "recipe", "spec")}
        return pack({"format": FORMAT} | structure | facts, arrays)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "This file") -> "Submission":
        try:
            description = unpack(data)[0]
            if description["format"] > FORMAT:
                raise FewestError(f"{name} is from a newer Fewest. Upgrade to open it.")
            description["network"] = Network.from_bytes(data)
            description["recipe"] = Recipe.from_json(description["recipe"])
            description["spec"] = Spec.from_json(description["challenge"])
            return cls(**{field.name: description[field.name] for field in fields(cls)})
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise FewestError(f"{name} is damaged, or is not from `fewest export`.") from error

    @classmethod
    def load(cls, path: Path) -> "Submission":
        return cls.from_bytes(path.read_bytes(), str(path))
