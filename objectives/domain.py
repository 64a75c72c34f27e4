"""What poker and a user's table each do in their own way: reading files and showing rows.

A domain imports its readers where they are used: pandas and Arrow take long to load.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge, Inputs, Rows
from objectives.files.source import Source
from objectives.options import DataOptions
from objectives.spec import Spec

FIRST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Preview:
    """A file as a search would read it."""

    file: str
    rows: int
    columns: dict[str, str]  # How each is read.
    first_rows: list[list[Any]]
    classes: dict[str, str]  # Each one's name, by the way that the file writes it.
    y: Array | None
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        counts = [] if self.y is None else np.bincount(self.y, minlength=len(self.classes)).tolist()
        return {
            "file": self.file,
            "rows": self.rows,
            "columns": list(self.columns),
            "column_kinds": list(self.columns.values()),
            "first_rows": self.first_rows,
            "class_counts": dict(zip(self.classes, counts, strict=False)),
            "class_names": list(self.classes.values())[: len(counts)],
            "notes": self.notes,
        }


class Domain(Protocol):
    has_cards: bool
    shortcuts: bool  # Whether a new study allows them.
    tracks: Mapping[str, str]  # Those that it has, each with what a report says of it.
    items: str  # What its interchangeable columns describe.
    credit: str

    def load(self, options: DataOptions) -> Challenge: ...

    def preview(self, source: Source, options: DataOptions) -> Preview: ...

    def read_inputs(self, source: Source, spec: Spec) -> Inputs:
        """Read rows for a network that was trained under this spec."""

    def read_again(self, options: DataOptions, spec: Spec) -> tuple[dict[str, Rows], list[str]]:
        """Rows on which to judge such a network afresh, by their split's key, and notes."""

    def conflicts(self, options: DataOptions, spec: Spec) -> list[str]:
        """How these options would read the rows otherwise than a stored study did."""

    def title(self, spec: Spec) -> str: ...

    def written_classes(self, spec: Spec) -> tuple[str, tuple[str, ...]]:
        """The heading of a column of classes, and each class as a file writes it."""

    def cards(self, row: Array) -> list[str]:
        """The cards that a row stands for, if any."""
