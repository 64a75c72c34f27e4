"""A network with every fact that its export states. Stored, it is `weights.npz`."""

import zipfile
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from objectives.arrays import pack, unpack
from objectives.costs import cost_of, inputs_read
from objectives.errors import FewestError
from objectives.files.source import File
from objectives.network import Network
from objectives.scorecard import Recall, Scorecard, weakest_class
from objectives.spec import Spec
from objectives.tables.encoding import each_input
from search.method.recipe import Recipe
from studies.export.raw_rows import taking_raw_rows

FORMAT = 2
WEIGHTS, KERAS, TRAINER = "weights.npz", "model.keras", "trainer"
DEAL_FILES = "train.data", "test.data"
IN_MEMORY = "DataFrame", "array"  # The sources that are no file.


@dataclass(frozen=True, eq=False)
class Submission:
    trained: Network  # As the search holds it: on inputs that are already filled and offset.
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
    trained_rows: int | None = None  # Format 1 does not say.
    recalls: list[float | None] | None = None  # A table's, cross-validated, by class.

    @cached_property
    def network(self) -> Network:
        """The network on raw rows, as every export takes them."""
        return taking_raw_rows(self.trained, self.spec)

    @property
    def layers(self) -> list[int]:
        return self.trained.layers

    @property
    def cost(self) -> int:
        """Its size, in whatever the study had fewest of."""
        return cost_of(self.trained, self.spec)

    @property
    def scorecard(self) -> Scorecard:
        return Scorecard.of(self.spec, self)

    @property
    def weakest_classes(self) -> dict[str, Recall]:
        """The class with the least recall, by the name of the rows on which that is known."""
        splits = self.spec.splits
        known = {"validation": self.recalls or []} | {
            key: [row[own] / sum(row) if any(row) else None for own, row in enumerate(matrix or [])]
            for key, matrix in (("test", self.test_confusion), ("deck", self.deck_confusion))
        }
        found = {key: weakest_class(self.spec.classes, shares) for key, shares in known.items()}
        return {splits[key].name: weakest for key, weakest in found.items() if weakest}

    @property
    def columns_read(self) -> dict[str, bool]:
        """Each of a table's input columns, and whether any weight reads it."""
        read: dict[str, bool] = {}
        for each, has_weight in zip(
            each_input(self.spec.encoding), inputs_read(self.trained), strict=False
        ):
            read[each.column] = read.get(each.column, False) or bool(has_weight)
        return read

    @property
    def caveats(self) -> list[str]:
        """What to say wherever its figures are shown."""
        notes = []
        if unread := [repr(name) for name, read in self.columns_read.items() if not read]:
            notes.append(f"Columns that are no longer needed: {', '.join(unread)}.")
        if fine := [repr(each.column) for each in each_input(self.spec.encoding) if each.offset]:
            notes.append(
                f"Only float64 can hold {', '.join(fine)}. In Keras, call model(rows): "
                "model.predict(rows) rounds an array to float32 before the model sees it."
            )
        return [*self.notes, *notes]

    def data_options(self) -> list[str]:
        """The options that name the rows it was found on. None are needed for the built-in deal."""
        options = []
        for key in ["train"] if self.spec.holds_out else ["train", "test"]:
            source = getattr(self.spec, key).source
            options += [f"--{key}", f"{key}.csv" if source in IN_MEMORY else source]
        return [] if self.spec.built_in else options

    def to_bytes(self) -> bytes:
        structure, arrays = unpack(self.trained.to_bytes())
        facts = {"recipe": self.recipe.to_json(), "challenge": self.spec.to_json()}
        facts |= {name: getattr(self, name) for name in _PLAIN}
        return pack({"format": FORMAT} | structure | facts, arrays)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "This file") -> "Submission":
        try:
            description = unpack(data)[0]
            if description["format"] > FORMAT:
                raise FewestError(f"{name} is from a newer Fewest. Upgrade to open it.")
            return cls(
                trained=Network.from_bytes(data),
                recipe=Recipe.from_json(description["recipe"]),
                spec=Spec.from_json(description["challenge"]),
                **{name: description[name] for name in _PLAIN if name in description},
            )
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise FewestError(f"{name} is damaged, or is not from `fewest export`.") from error

    @classmethod
    def load(cls, path: File) -> "Submission":
        return cls.from_bytes(path.read_bytes(), str(path))


_PLAIN = [
    each.name for each in fields(Submission) if each.name not in ("trained", "recipe", "spec")
]


def shared_rows(shared: int, rows: int) -> str:
    verb = "is also a test row" if shared == 1 else "are also test rows"
    return f"{shared:,} of the {rows:,} training rows {verb}."


def refuse_failing(card: Scorecard) -> None:
    if not card.passed:
        raise FewestError(f"This network cannot be exported as passing. {card.sentence}")
