"""Putting an export in a folder without harming anything else there."""

import hashlib
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from objectives.errors import FewestError

MANIFEST = "export.sha256"  # In the form that `sha256sum --check` reads.


def unchanged(folder: Path, names: Collection[str] = ()) -> dict[str, str]:
    """The checksums of the files, or the named files, that are still as an export wrote them."""
    if not (folder / MANIFEST).is_file():
        return {}
    lines = (folder / MANIFEST).read_text("utf-8", "replace").splitlines()
    listed = {name: digest for digest, _, name in (line.partition("  ") for line in lines)}
    return {
        name: listed[name]
        for name in names or listed
        if name in listed and _is_own_file(folder, name)
        if _digest((folder / name).read_bytes()) == listed[name]
    }


def fill(folder: Path, makers: Mapping[str, Callable[[], bytes | None]]) -> list[Path]:
    """Write each file, replacing only an earlier export's. A maker's None means no such file."""
    if folder.exists() and not folder.is_dir():
        raise FewestError(f"{folder} is a file. Give --out a folder.")
    _replaceable(folder, makers)  # Refuse before the slow work, and again after it.
    contents = {name: make() for name, make in makers.items()}
    files = {name: data for name, data in contents.items() if data is not None}
    kept = {k: v for k, v in _replaceable(folder, makers).items() if k not in contents}
    digests = kept | {name: _digest(data) for name, data in files.items()}
    files[MANIFEST] = "".join(f"{digest}  {name}\n" for name, digest in digests.items()).encode()

    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".export-") as staging:
            for name, data in files.items():
                Path(staging, name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, name).write_bytes(data)
            for name in files:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, name).replace(folder / name)
    except BaseException:
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise
    for name in contents.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    return [folder / name for name in files]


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


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
