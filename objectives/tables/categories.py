"""When two spellings are the same category or class."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from objectives.arrays import Array
from objectives.files.numbers import is_missing

_TRUE, _FALSE = ("1", "true", "t", "yes", "y", "on"), ("0", "false", "f", "no", "n", "off")
TRUTH = dict.fromkeys(_TRUE, 1) | dict.fromkeys(_FALSE, 0)


def category_key(cell: str) -> str:
    """Letter case, outer spaces and the `.0` of a whole number make no difference."""
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def category_stem(cell: str) -> str:
    """What training takes for one category: a full stop at its end makes no difference either."""
    return re.sub(r"(?<=[^\W\d])\.$", "", category_key(cell))


def are_truths(words: Sequence[str]) -> bool:
    """Whether these say only yes or no, where they say anything."""
    return all(is_missing(word) or category_key(word) in TRUTH for word in words)


def places_among(words: Sequence[str], known: Sequence[str]) -> Array:
    """Each word's place among the known ones, or -1. The closest spelling wins."""
    truths = are_truths(known)

    def spellings(word: str) -> list[tuple[str, str]]:
        key = category_key(word)
        return [("exact", word), ("key", key), ("meaning", _meaning(key, truths))]

    places: dict[tuple[str, str], int] = {}
    for place, word in enumerate(known):
        for spelling in spellings(word):
            is_shared = spelling in places and spelling != ("meaning", "")
            places[spelling] = -1 if is_shared else place
    found = (next((places[s] for s in spellings(word) if s in places), -1) for word in words)
    return np.fromiter(found, np.int16, len(words))


def _meaning(key: str, truths: bool) -> str:
    """What stays when another program writes the value: `?` or empty, `True` or 1, `007` or 7."""
    if is_missing(key):
        return ""
    key = " ".join(key.removesuffix(".").split()) or key
    if truths and key in TRUTH:
        return str(TRUTH[key])
    if re.fullmatch(r"-?[0-9]{1,15}([.,][0-9]*)?", key):
        return f"{float(key.replace(',', '.')):.15g}"
    return key
