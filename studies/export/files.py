"""The files of an export. Each is made from the submission alone.

Libraries load where they are used, so that `fewest predict` can open an export without them.
"""

import io
import zipfile
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from objectives.challenge import Rows
from objectives.errors import FewestError
from objectives.poker.dealing import built_in_deal
from studies.export.folder import MANIFEST, digest, fill, manifest_of, unchanged
from studies.export.submission import (
    DEAL_FILES,
    KERAS,
    TRAINER,
    WEIGHTS,
    Submission,
    refuse_failing,
)

if TYPE_CHECKING:
    from studies.storage import Study

Makers = dict[str, Callable[[], bytes | None]]
PREFIX = "fewest"


def export_trial(
    study: "Study",
    out: Path | str,
    trial: int | None = None,
    *,
    neurons: int | None = None,
    accuracy: str | float | None = None,
    prefix: str = PREFIX,
) -> Submission:
    """Export the study's leader, a trial's best passing network, or a point of the curve."""
    from studies.export.collecting import collect

    submission = collect(study, trial, neurons=neurons, accuracy=accuracy)
    write(submission, out, prefix)
    return submission


def write(submission: Submission, out: Path | str, prefix: str = PREFIX) -> list[Path]:
    """Write every file into the folder `out`, and return their paths."""
    outdated: Makers = {
        name: lambda: None for name in unchanged(Path(out)) if name.startswith(f"{TRAINER}/")
    }
    return fill(Path(out), outdated | _makers(submission, prefix))


def as_zip(submission: Submission) -> bytes:
    """The export as a zip of one folder, `submission`."""
    made = ((name, make()) for name, make in _makers(submission, PREFIX).items())
    files = {name: data for name, data in made if data is not None}
    files[MANIFEST] = manifest_of({name: digest(data) for name, data in files.items()})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(f"submission/{name}", data)
    return buffer.getvalue()


def _makers(submission: Submission, prefix: str) -> Makers:
    from studies.export import c_header, figures, report, script

    c_header.check_prefix(prefix)
    refuse_failing(card := submission.scorecard)
    if card.verdict is None:
        raise FewestError(f"This network cannot be exported as passing. {card.sentence}")
    makers: Makers = {
        "model.h": lambda: c_header.header(submission, prefix).encode(),
        **{name: partial(bytes, data) for name, data in script.files(submission).items()},
        KERAS: partial(_keras, submission),
        WEIGHTS: submission.to_bytes,
        "model.onnx": partial(_onnx, submission),
        "report.md": lambda: report.markdown(submission, prefix).encode(),
        **{name: partial(figures.png, draw, submission) for name, draw in figures.FIGURES.items()},
    }
    if submission.spec.built_in:
        dealt = cache(built_in_deal)
        makers[DEAL_FILES[0]] = lambda: data_file(dealt()[0])
        makers[DEAL_FILES[1]] = lambda: data_file(dealt()[1])
    return makers


def _keras(submission: Submission) -> bytes:
    from studies.export.keras_model import keras_bytes, keras_model

    return keras_bytes(keras_model(submission.trained, submission.spec))


def _onnx(submission: Submission) -> bytes | None:
    if not find_spec("onnx"):
        return None
    from studies.export.onnx_model import onnx_bytes

    return onnx_bytes(submission.trained, submission.spec)


def data_file(rows: Rows) -> bytes:
    from pyarrow import csv, table

    columns = {str(index): cells for index, cells in enumerate(np.vstack([rows.x.T, rows.y]))}
    csv.write_csv(table(columns), buffer := io.BytesIO(), csv.WriteOptions(include_header=False))
    return buffer.getvalue()
