"""What a path given to `verify` or `predict` holds: an export, its zip, or a bare Keras model."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from objectives.errors import FewestError
from objectives.files.source import File
from studies.export.folder import MANIFEST, digest, listed
from studies.export.submission import KERAS, WEIGHTS, Submission

_ADVICE = "Give an export's folder, its zip, or a .keras file."
_LARGEST = 1 << 30


@dataclass(frozen=True)
class Target:
    model: File  # It may be absent from an export.
    submission: Submission | None  # The export that the model belongs to,
    as_exported: bool  # and whether it is still the model that this export wrote.


def find(path: Path | str) -> Target:
    if not (path := Path(path)).exists():
        raise FewestError(f"{path} does not exist. {_ADVICE}")
    if path.is_dir():
        return _in_folder(path)
    if path.suffix.lower() == ".zip":
        return _in_folder(_unzipped(path))
    intact = _is_intact(path.parent)
    if path.suffix == ".npz":
        return Target(path.with_name(KERAS), Submission.load(path), intact and path.name == WEIGHTS)
    return _in_folder(path.parent) if intact and path.name == KERAS else Target(path, None, False)


def load(path: Path | str) -> Submission:
    if (submission := find(path).submission) is None:
        raise FewestError(f"{path} is not from `fewest export`: it has no {WEIGHTS}.")
    return submission


def _in_folder(folder: File) -> Target:
    model, weights = folder / KERAS, folder / WEIGHTS
    if not (model.exists() or weights.exists()):
        raise FewestError(f"{folder} holds no {KERAS}. {_ADVICE}")
    return Target(model, Submission.load(weights) if weights.exists() else None, _is_intact(folder))


def _is_intact(folder: File) -> bool:
    checksums = listed(folder / MANIFEST)
    return all(
        name in checksums
        and (folder / name).is_file()
        and digest((folder / name).read_bytes()) == checksums[name]
        for name in (KERAS, WEIGHTS)
    )


def _unzipped(path: Path) -> zipfile.Path:
    """The folder in a zip that holds the model, with its few files read into memory."""
    copy = zipfile.ZipFile(io.BytesIO(), "w")
    try:
        with zipfile.ZipFile(path) as archive:
            members = {PurePosixPath(each.filename): each for each in archive.infolist()}
            places = [name.parent for name in members if name.name in (KERAS, WEIGHTS)]
            folder = min(places, key=lambda place: len(place.parts), default=PurePosixPath())
            for name in (KERAS, WEIGHTS, MANIFEST):
                if member := members.get(folder / name):
                    if member.file_size > _LARGEST:
                        raise FewestError(f"{path}: its {name} is past the limit of 1 GB.")
                    copy.writestr(name, archive.read(member))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise FewestError(f"{path} is damaged, or is not a zip file.") from error
    copy.filename = str(path)  # For messages.
    return zipfile.Path(copy)
