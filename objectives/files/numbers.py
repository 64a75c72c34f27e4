"""Numbers as people write them: `10.0`, `1,5`, `1,234.5`, `$3`, `12%`, or a word for "unknown"."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from objectives.arrays import Array

MISSING = ("", "?", "-", "--", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n")
DECORATION = "[$€£¥%'\u2019 \u00a0\u202f]"
MINUS = "\u2212"
NEGATIVES = (r"^\((.+)\)$", r"^(.+)-$")  # Accountants write (7.1) and 7.1-.


class Parsed(NamedTuple):
    values: Array  # NaN where a cell gives none.
    text: Array  # The rows that hold something else.
    decimal: str | None = None  # The mark that was used, if the numbers were written.
    percent: bool = False


def pattern(mark: str) -> str:
    group = "," if mark == "." else r"\."
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


_PATTERNS = {mark: re.compile(pattern(mark), re.ASCII) for mark in ".,"}


def _marks(cell: str) -> list[str]:
    """The decimal marks with which a cell reads as a number."""
    bare = re.sub(DECORATION, "", cell).replace(MINUS, "-")
    for negative in NEGATIVES:
        bare = re.sub(negative, r"-\1", bare)
    return [mark for mark, written in _PATTERNS.items() if written.match(bare)]


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells use, or None if they do not tell."""
    marked = (cell for cell in cells if "," in cell or "." in cell)
    certain = [marks[0] for marks in map(_marks, marked) if len(marks) == 1]
    return max(".,", key=certain.count) if certain else None
