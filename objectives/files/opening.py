"""From a plain, gzipped, zipped or Excel file to the bytes of delimited UTF-8 text."""

import csv
import gzip
import io
import zipfile
import zlib
from pathlib import Path
from typing import IO

from objectives.errors import FewestError
from objectives.files import limits

File = Path | zipfile.Path


def open_text(path: File) -> tuple[bytes, list[str]]:
    """The file's text, and notes on anything in the file that is not in that text."""
    name, notes = path.name, list[str]()
    try:
        if isinstance(path, Path):
            limits.check(name, path.stat().st_size, limits.BYTES, "bytes")
        with path.open("rb") as file:
            data = _read(file, name)
    except OSError as error:
        raise FewestError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _read(gzip.open(io.BytesIO(data)), name)  # noqa: SIM115
        while data.startswith(b"PK\x03\x04"):
            data = _unzip(data, name, notes)
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise FewestError(f"Cannot unpack {name}: {error}.") from None
    limits.check(name, data.count(b"\n"), limits.LINES, "lines")
    try:
        data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FewestError(
            f"{name}, line {line}: this is not UTF-8 text. Save the file as CSV UTF-8 or as .xlsx."
        ) from None
    return data, notes


def _read(file: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    data = file.read(limits.BYTES + 1)
    limits.check(name, len(data), limits.BYTES, "bytes")
    return data


def _unzip(data: bytes, name: str, notes: list[str]) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check(name, sum(item.file_size for item in archive.infolist()), limits.BYTES, "bytes")
    if "xl/workbook.xml" in archive.namelist():
        return _largest_sheet(data, name, notes)
    members = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not Path(member).name.startswith(".")  # macOS adds these.
    ]
    if len(members) != 1 or members[0].lower().endswith(".zip"):
        held = ", ".join(map(repr, members[:5])) or "no file"
        raise FewestError(f"{name} holds {held}. Unpack it and pass the one table that you mean.")
    return archive.read(members[0])


def _largest_sheet(data: bytes, name: str, notes: list[str]) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = (book.get_sheet_by_name(s, load_merged_cells=False) for s in book.sheet_names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise FewestError(f"Cannot open the workbook {name}: {error}.") from None
    if len(book.sheet_names) > 1:
        notes.append(f"{name} has several sheets; only the largest, {sheet.name!r}, was read.")
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(
        [repr(cell).removesuffix(".0") if isinstance(cell, float) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    )
    return text.getvalue().encode()
