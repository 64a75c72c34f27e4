"""From a file of any kind that is read to delimited UTF-8 text, or to a frame if it has types."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO, TYPE_CHECKING

import charset_normalizer

from objectives.errors import FewestError
from objectives.files import limits
from objectives.files.source import File

if TYPE_CHECKING:
    import pandas as pd

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Excel's "CSV UTF-8", "Unicode Text" and "CSV".
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_NOT_READ = {  # Text that could pass for a delimited table.
    "ARFF": rb"(?i)(\s*%.*\n)*\s*@relation\s",
    "LIBSVM": rb"(#.*\n)*[-+.,\d]+( +(qid|\d+):[-+.\deE]+)+ *(#.*)?\r?(\n|$)",
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:',
}


def open_table(path: File) -> tuple["bytes | pd.DataFrame", list[str]]:
    """The file's table, and notes on anything in the file that is not in it."""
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
    if data.startswith(b"PAR1\x15"):
        return _parquet(data, name), notes
    if data.startswith(_OLD_WORKBOOK):
        data = _largest_sheet(data, name, notes)
    limits.check(name, data.count(b"\n"), limits.LINES, "lines")
    return _as_utf8(data, name), notes


def _read(file: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    """In pieces, since one read would first ask for as much memory as the limit allows."""
    data = io.BytesIO()
    while data.write(file.read(1 << 24)):
        limits.check(name, data.tell(), limits.BYTES, "bytes")
    return data.getvalue()


def _as_utf8(data: bytes, name: str) -> bytes:
    # The first that fits. The library's own choice is made for prose, and fails on numbers.
    fitting = charset_normalizer.from_bytes(data, threshold=100, cp_isolation=_ENCODINGS)
    text = str(min(fitting, key=lambda fit: _ENCODINGS.index(fit.encoding), default="\0")).encode()
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise FewestError(f"{name}, line {line}: this is not text. Save it as CSV UTF-8 or .xlsx.")
    for kind, start in _NOT_READ.items():
        if re.match(start, text[: 1 << 20]):
            raise FewestError(f"{name} is in the {kind} format. Save it as CSV or Parquet.")
    return text


def _unzip(data: bytes, name: str, notes: list[str]) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check(name, sum(item.file_size for item in archive.infolist()), limits.BYTES, "bytes")
    if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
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


def _parquet(data: bytes, name: str) -> "pd.DataFrame":
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        cells = file.metadata.num_rows * file.metadata.num_columns
        limits.check(name, cells, limits.VALUES, "values (rows times columns)")
        frame: pd.DataFrame = file.read(use_threads=False).to_pandas(use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise FewestError(f"Cannot read the Parquet file {name}: {error}") from None
    return frame.reset_index(allow_duplicates=True) if all(frame.index.names) else frame


def _largest_sheet(data: bytes, name: str, notes: list[str]) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

    def written(cell: object) -> object:
        if isinstance(cell, CellError):
            return cell.value
        return repr(cell).removesuffix(".0") if isinstance(cell, float) else cell

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        titles = visible or book.sheet_names
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise FewestError(f"Cannot open the workbook {name}: {error}.") from None
    if len(book.sheet_names) > 1:
        notes.append(f"{name}: only its largest visible sheet, {sheet.name!r}, was read.")
    rows, text = sheet.to_python(skip_empty_area=False, preserve_errors=True), io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(written, row) for row in rows)
    return text.getvalue().encode()
