"""Classifying a file's rows with an export, or with anybody's Keras model."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Inputs
from objectives.errors import FewestError
from objectives.loading import domain_of, read_inputs
from objectives.network import NO_CLASS
from objectives.poker.domain import POKER
from objectives.spec import Spec
from studies.saved.target import find, is_as_exported

# A cell that a spreadsheet would run. A signed number is not one.
_FORMULA = re.compile(r"^(?![+-]\d+(\.\d+)?$)(?=\s*[=+@-])")


@dataclass(frozen=True, eq=False)
class Predictions:
    inputs: Inputs
    classes: Array  # Each row's class number.
    spec: Spec

    @property
    def wrong(self) -> Array:
        """The rows whose label differs."""
        if self.inputs.y is None:
            raise FewestError("The file does not give the true classes, so it shows no mistakes.")
        return np.flatnonzero(self.classes != self.inputs.y)

    def as_csv(self) -> str:
        label, names = domain_of(self.spec).written_classes(self.spec)
        cells = np.array(_as_text(names), object)[self.classes].tolist()
        columns = [[*_as_text([label]), *cells]]
        if self.inputs.ids is not None:
            columns.insert(0, ["id", *_as_text(self.inputs.ids.tolist())])
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(zip(*columns, strict=True))
        return text.getvalue()

    def mistakes(self) -> Iterator[str]:
        """One line for each wrong row. Rows count from 1, without the header."""
        names, inputs = self.spec.classes, self.inputs
        for row in self.wrong:
            assert inputs.y is not None
            where = f"row {row + 1}" + ("" if inputs.ids is None else f" (id {inputs.ids[row]})")
            if cards := domain_of(self.spec).cards(inputs.x[row]):
                where += "  " + " ".join(cards)
            yield f"{where}  true: {names[inputs.y[row]]}, predicted: {names[self.classes[row]]}"

    def save(self, out: Path) -> None:
        """Write the CSV, over nothing but an empty file or earlier predictions."""
        data = self.as_csv().encode()
        if out.is_file():
            with out.open("rb") as file:
                first = file.readline(1 << 12).rstrip()
            label = data.partition(b"\n")[0].removeprefix(b"id,")
            if out.stat().st_size and first.removeprefix(b"id,") != label:
                raise FewestError(
                    f"{out} exists and does not hold predictions. Choose another --out."
                )
        out.write_bytes(data)


def predict(path: Path | str, file: Path | str) -> Predictions:
    """Classify each row. An export's own weights need no TensorFlow."""
    model, submission = find(path := Path(path))
    spec = submission.spec if submission else POKER
    inputs = read_inputs(file, spec)
    # An export whose model.keras was replaced, say by retraining, means that model.
    if submission and (path.suffix == ".npz" or not model.exists() or is_as_exported(model)):
        classes = submission.network.predict(inputs.x)
    else:
        from studies.saved.model import SavedModel

        classes = SavedModel.open(model, spec).predict(inputs.x)
    if len(rows := np.flatnonzero(classes == NO_CLASS)):
        raise FewestError(f"The model's scores for row {rows[0] + 1} are not finite numbers.")
    return Predictions(inputs, classes, spec)


def _as_text(cells: Sequence[str]) -> Sequence[str]:
    if not re.search("[=+@-]", "".join(cells)):
        return cells
    return [_FORMULA.sub("'", cell) for cell in cells]
