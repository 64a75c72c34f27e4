"""Putting an export in a folder without harming anything else there."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from objectives.errors import FewestError
from objectives.files.source import File

MANIFEST = "export.sha256"  # In the form that `sha256sum --check` reads.
_STAGING = ".fewest-export-"


def listed(manifest: File) -> dict[str, str]:
    """Each file's checksum, by its name."""
    lines = (
        manifest.read_bytes().decode(errors="replace").splitlines() if manifest.is_file() else []
    )
    return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def manifest_of(checksums: Mapping[str, str]) -> bytes:
    return "".join(f"{checksum}  {name}\n" for name, checksum in checksums.items()).encode()


def unchanged(folder: Path) -> dict[str, str]:
    """The checksums of the files that are still as an export wrote them.

    An export that was killed while moving its files in has left its manifest where it staged them.
    """
    return {
        name: checksum
        for place in (folder, *_staged(folder))
        for name, checksum in listed(place / MANIFEST).items()
        if _is_own_file(folder, name) and digest((folder / name).read_bytes()) == checksum
    }


def fill(folder: Path, makers: Mapping[str, Callable[[], bytes | None]]) -> list[Path]:
    """Write each file, replacing only an earlier export's. A maker's None means no such file."""
    if folder.exists() and not folder.is_dir():
        raise FewestError(f"{folder} is a file. Give --out a folder.")
    _replaceable(folder, makers)  # Refuse before the slow work, and again after it.
    contents = {name: make() for name, make in makers.items()}
    files = {name: data for name, data in contents.items() if data is not None}
    kept = {k: v for k, v in _replaceable(folder, makers).items() if k not in contents}
    files[MANIFEST] = manifest_of(kept | {name: digest(data) for name, data in files.items()})

    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(dir=folder, prefix=_STAGING))
    try:
        for name, data in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(data)
    except BaseException:
        shutil.rmtree(staging)
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise
    for name in contents.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    for name in files:  # The manifest goes last.
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    for leftover in _staged(folder):
        shutil.rmtree(leftover)
    return [folder / name for name in files]


def _staged(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{_STAGING}*") if path.is_dir() and not path.is_symlink()]


def _replaceable(folder: Path, names: Collection[str]) -> dict[str, str]:
    ours = unchanged(folder)
    taken = [
        name
        for name in [*names, *([] if ours else [MANIFEST])]
        if name not in ours and ((folder / name).exists() or (folder / name).is_symlink())
    ]
    if taken:
        raise FewestError(
            f"{folder} already has {', '.join(taken)}, which Fewest did not write or which changed "
            "since. Nothing was written: choose another folder, or move those away."
        )
    return ours


def _is_own_file(folder: Path, name: str) -> bool:
    """Whether it is a file inside the folder, reached through no link."""
    return (folder / name).is_file() and (folder / name).resolve() == folder.resolve() / name
