"""Numbers as people write them: `10.0`, `1,5`, `1,234.5`, `$3`, `12%`, or a word for "unknown"."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from objectives.arrays import Array

MISSING = ("", "?", "-", "--", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
_DECORATION = "[$€£¥%'\u2019 \u00a0\u202f]"
_MINUS = "\u2212"


def _pattern(mark: str) -> str:
    group = "," if mark == "." else r"\."
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


_PATTERNS = {mark: re.compile(_pattern(mark), re.ASCII) for mark in ".,"}


def _marks(cell: str) -> list[str]:
    """The decimal marks with which a cell reads as a number."""
    bare = re.sub(_DECORATION, "", cell).replace(_MINUS, "-")
    return [mark for mark, pattern in _PATTERNS.items() if pattern.match(bare)]


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that these cells use, or None if they do not tell."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    certain = [marks[0] for marks in map(_marks, marked) if len(marks) == 1]
    if certain:
        return max(".,", key=certain.count)
    if separator == ";" and any("," in cell and is_number(cell) for cell in marked):
        return ","
    return None


def parse(cells: pa.ChunkedArray, mark: str | None) -> tuple[Array, Array]:
    """Each cell's value, NaN if it has none, and the rows whose text is not a number."""
    with suppress(pa.ArrowInvalid):
        return _parse_plain(cells, mark), np.empty(0, int)
    coded = cells.combine_chunks().dictionary_encode()
    words, codes = coded.dictionary, coded.indices.to_numpy()
    missing = _to_numpy(pc.is_in(pc.utf8_lower(words), pa.array(MISSING)))
    by_mark = {each: _parse_decorated(words, each) for each in ".,"}
    unread = {each: int((np.isnan(values) & ~missing).sum()) for each, values in by_mark.items()}
    values = by_mark[min(by_mark, key=lambda each: (unread[each], each != (mark or ".")))]
    if mark is None and not any(unread.values()):
        values = np.where(by_mark["."] == by_mark[","], values, np.nan)  # 1,234 could be either.
    return values[codes], np.flatnonzero((np.isnan(values) & ~missing)[codes])


def _parse_plain(cells: pa.ChunkedArray, mark: str | None) -> Array:
    """The fast way, which raises ArrowInvalid at anything unusual."""
    if mark == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    if pc.min(pc.binary_length(cells)).as_py() == 0:
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    cells[:64].cast(pa.float64())  # Failing on a whole column of text is slow.
    return _to_numpy(cells.cast(pa.float64()))


def _parse_decorated(words: pa.Array, mark: str) -> Array:
    bare = pc.replace_substring(pc.replace_substring_regex(words, _DECORATION, ""), _MINUS, "-")
    bare = pc.if_else(pc.match_substring_regex(bare, _pattern(mark)), bare, None)
    bare = pc.replace_substring(bare, "," if mark == "." else ".", "")
    values = _to_numpy(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
    return np.where(_to_numpy(pc.ends_with(words, "%")), values / 100, values)


def _to_numpy(values: pa.Array | pa.ChunkedArray) -> Array:
    return np.asarray(values.to_numpy(zero_copy_only=False))
