"""The files of an export. Each is made from the submission alone.

Libraries load where they are used, so that `fewest predict` can open an export without them.
"""

import io
import tempfile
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
from studies.export.folder import fill
from studies.export.submission import DEAL_FILES, KERAS, WEIGHTS, Submission

if TYPE_CHECKING:
    from studies.storage import Study


def export_trial(study: "Study", out: Path | str, trial: int | None = None) -> Submission:
    """Export the study's leader, or a trial's best passing network."""
    from studies.export.collecting import collect

    submission = collect(study, trial)
    write(submission, out)
    return submission


def write(submission: Submission, out: Path | str) -> list[Path]:
    """Write every file into the folder `out`, and return their paths."""
    return fill(Path(out), _makers(submission))


def as_zip(submission: Submission) -> bytes:
    """The export as a zip of one folder, `submission`."""
    buffer = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for path in write(submission, folder):
            archive.write(path, f"submission/{path.relative_to(folder).as_posix()}")
    return buffer.getvalue()


def _makers(submission: Submission) -> dict[str, Callable[[], bytes | None]]:
    from studies.export import c_header, figures, report, script

    if broken := [check.rule for check in submission.scorecard.checks if not check.passed]:
        raise FewestError(f"This network cannot be exported as passing. It fails: {broken[0]}.")
    makers: dict[str, Callable[[], bytes | None]] = {
        "model.py": lambda: script.assemble(submission).encode(),
        **script.trainer_files(),
        KERAS: partial(_keras, submission),
        WEIGHTS: submission.to_bytes,
        "model.onnx": partial(_onnx, submission),
        "model.h": lambda: c_header.header(submission).encode(),
        "report.md": lambda: report.markdown(submission).encode(),
        **{name: partial(figures.png, draw, submission) for name, draw in figures.FIGURES.items()},
    }
    if submission.spec.built_in:
        dealt = cache(built_in_deal)
        makers[DEAL_FILES[0]] = lambda: data_file(dealt()[0])
        makers[DEAL_FILES[1]] = lambda: data_file(dealt()[1])
    return makers


def _keras(submission: Submission) -> bytes:
    from studies.export.keras_model import keras_model

    with tempfile.TemporaryDirectory() as folder:
        keras_model(submission.network).save(path := Path(folder, KERAS))
        return path.read_bytes()


def _onnx(submission: Submission) -> bytes | None:
    if not find_spec("onnx"):
        return None
    from studies.export.onnx_model import onnx_bytes

    return onnx_bytes(submission.network)


def data_file(rows: Rows) -> bytes:
    from pyarrow import csv, table

    columns = {str(index): cells for index, cells in enumerate(np.vstack([rows.x.T, rows.y]))}
    csv.write_csv(table(columns), buffer := io.BytesIO(), csv.WriteOptions(include_header=False))
    return buffer.getvalue()
