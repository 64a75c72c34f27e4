"""A column of a file's text, held and turned into numbers by Arrow."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from objectives.arrays import Array
from objectives.files.numbers import DECORATION, MINUS, MISSING, NEGATIVES, Parsed, pattern


@dataclass(frozen=True, eq=False)
class Text:
    cells: pa.ChunkedArray
    kind: str = ""
    type: str | None = None

    @classmethod
    def of(cls, words: list[str]) -> "Text":
        return cls(pc.utf8_trim_whitespace(pa.chunked_array([words], pa.string())))

    def __len__(self) -> int:
        return len(self.cells)

    def cell(self, row: int) -> str:
        return str(self.cells[row].as_py())

    def words(self) -> tuple[list[str], Array]:
        coded = self.cells.combine_chunks().dictionary_encode()
        return coded.dictionary.to_pylist(), coded.indices.to_numpy()

    def parse(self, mark: str | None) -> Parsed:
        with suppress(pa.ArrowInvalid):
            return Parsed(_parse_plain(self.cells, mark), np.empty(0, int), mark or ".")
        coded = self.cells.combine_chunks().dictionary_encode()
        words, codes = coded.dictionary, coded.indices.to_numpy()
        filled = ~_to_numpy(pc.is_in(pc.utf8_lower(words), pa.array(MISSING)))
        by_mark = {each: _parse_decorated(words, each) for each in ".,"}
        unread = {each: int((np.isnan(values) & filled).sum()) for each, values in by_mark.items()}
        best = min(by_mark, key=lambda each: (unread[each], each != (mark or ".")))
        values = by_mark[best]
        if mark is None and not any(unread.values()):
            values = np.where(by_mark["."] == by_mark[","], values, np.nan)  # 1,234 is either.
        percent = _to_numpy(pc.match_substring(words, "%"))
        values = np.where(percent, values / 100, values)
        text = np.flatnonzero((np.isnan(values) & filled)[codes])
        return Parsed(values[codes], text, best, bool(percent.any()))


def _parse_plain(cells: pa.ChunkedArray, mark: str | None) -> Array:
    """The fast way, which raises ArrowInvalid at anything unusual."""
    if mark == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    if pc.min(pc.binary_length(cells)).as_py() == 0:
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    cells[:64].cast(pa.float64())  # Failing on a whole column of text is slow.
    return _to_numpy(cells.cast(pa.float64()))


def _parse_decorated(words: pa.Array, mark: str) -> Array:
    bare = pc.replace_substring(pc.replace_substring_regex(words, DECORATION, ""), MINUS, "-")
    for negative in NEGATIVES:
        bare = pc.replace_substring_regex(bare, negative, r"-\1")
    bare = pc.if_else(pc.match_substring_regex(bare, pattern(mark)), bare, None)
    bare = pc.replace_substring(bare, "," if mark == "." else ".", "")
    return _to_numpy(pc.replace_substring(bare, ",", ".").cast(pa.float64()))


def _to_numpy(values: pa.Array | pa.ChunkedArray) -> Array:
    return np.asarray(values.to_numpy(zero_copy_only=False))
