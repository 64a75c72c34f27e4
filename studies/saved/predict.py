"""Classifying a file's rows with an export, or with anybody's Keras model."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Inputs
from objectives.errors import FewestError
from objectives.files.source import Source
from objectives.loading import domain_of, read_inputs
from objectives.network import NO_CLASS
from objectives.poker.domain import POKER
from objectives.spec import Spec
from studies.export.submission import Submission
from studies.saved.target import find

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
            columns.insert(0, [*_as_text([self.inputs.id_name, *self.inputs.ids.tolist()])])
        return _csv(zip(*columns, strict=True))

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
        if out.is_file() and out.stat().st_size:
            label = domain_of(self.spec).written_classes(self.spec)[0]
            headings = [label], ["id", label], [self.inputs.id_name, label]
            with out.open("rb") as file:
                start = file.read(1 << 12).replace(b"\r\n", b"\n")
            if not any(start.startswith(_csv([_as_text(each)]).encode()) for each in headings):
                raise FewestError(
                    f"{out} exists and does not hold predictions. Choose another --out."
                )
        out.write_bytes(self.as_csv().encode())


def predict(path: Path | str, file: Source) -> Predictions:
    """Classify each row. An export's own weights need no TensorFlow."""
    target = find(path)
    submission = target.submission
    spec = submission.spec if submission else POKER
    # An export whose model.keras was replaced, say by retraining, means that model.
    replaced = target.model.exists() and not target.as_exported and Path(path).suffix != ".npz"
    if submission and not replaced:
        inputs = read_for(file, submission)
        classes = submission.trained.predict(inputs.x)
    else:
        from studies.saved.model import SavedModel

        inputs = read_inputs(file, spec)
        classes = SavedModel.open(target.model, spec).predict(inputs.x)
    if len(rows := np.flatnonzero(classes == NO_CLASS)):
        raise FewestError(f"The model's scores for row {rows[0] + 1} are not finite numbers.")
    return Predictions(inputs, classes, spec)


def read_for(source: Source, submission: Submission) -> Inputs:
    """Rows for `submission.trained`. Columns that it does not read may be absent."""
    spec, columns = submission.spec, submission.columns_read
    if not spec.encoding or all(columns.values()):
        return read_inputs(source, spec)
    from objectives.tables import matching

    needed = {name for name, read in columns.items() if read}
    return matching.read_inputs(source, spec.encoding, spec.classes, needed)


def _csv(rows: Iterable[Sequence[str]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _as_text(cells: Sequence[str]) -> Sequence[str]:
    if not re.search("[=+@-]", "".join(cells)):
        return cells
    return [_FORMULA.sub("'", cell) for cell in cells]
