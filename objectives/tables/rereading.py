"""Giving a column's cells the meaning that they had in training, however they are written now."""

from collections import defaultdict

import numpy as np

from objectives.arrays import Array
from objectives.files.numbers import Parsed, is_missing, is_number
from objectives.files.sheet import Sheet, listed
from objectives.tables.categories import TRUTH, are_truths, category_key
from objectives.tables.encoding import Column, category_places

EMPTY = "empty cells were filled as in training"
_UNSEEN = "categories not seen in training count as none of the known ones"
_NEITHER = "cells that are neither of training's two values count as the commoner"
_OUTSIDE = "most values are far outside the training rows' range"
_FAR = 10  # Times the width of that range.
_UNIX_SECONDS = (1e8, 1e10)  # 1973 to 2286: neither Excel's day numbers nor 20240131.


class Rereader:
    """Reads one sheet's columns for `encode`, and keeps what the user should be told."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._treated: dict[str, list[str]] = defaultdict(list)

    def notes(self) -> list[str]:
        name = self._sheet.name
        return [f"{name}: {how} in {listed(which)}." for how, which in self._treated.items()]

    def read(self, name: str, column: Column) -> Array:
        if "categories" in column:
            return self._categories(name, column)
        values = self._dates(name, column) if "date" in column else self._numbers(name, column)
        self.review(column, values, bool(np.isnan(values).any()))
        return values

    def review(self, column: Column, values: Array, has_empty: bool) -> None:
        """Another unit, or another column, shows as values that training never came near."""
        if has_empty:
            self._treated[EMPTY].append(column["name"])
        low, high = column.get("range", (0, 0))
        sample = values[:: 1 + len(values) // 1000].astype(float)
        far = np.fmax(sample - high, low - sample) > _FAR * (high - low)
        if high > low and far.mean() > 0.5:
            self._treated[_OUTSIDE].append(column["name"])

    def _categories(self, name: str, column: Column) -> Array:
        words, codes = self._sheet.words(name)
        places, known = category_places(words, column)
        if not known.all():
            self._treated[_NEITHER if "other" in column else _UNSEEN].append(column["name"])
        given = np.array([not is_missing(word) for word in words])
        if given.any() and not known[given].any():
            trained = [*column["categories"], *([column["other"]] if "other" in column else [])]
            are_codes = all(is_number(word) or is_missing(word) for word in words)
            if (are_codes and not any(map(is_number, trained))) or len(trained) == 2 <= given.sum():
                problem = f"is none of training's {listed(trained, 5)}"
                rows, advice = np.flatnonzero(given[codes]), "Write the values as in training."
                raise self._sheet.refuse_cells(name, rows, problem, advice)
        return np.asarray(places[codes])

    def _dates(self, name: str, column: Column) -> Array:
        sheet = self._sheet
        if not len((parsed := sheet.parse(name)).text):
            least, most = _UNIX_SECONDS
            if not ((parsed.values < least) | (parsed.values > most)).any():
                return parsed.values
        return sheet.checked_dates(name, sheet.dates(name, column["day_first"]))

    def _numbers(self, name: str, column: Column) -> Array:
        sheet = self._sheet
        parsed = sheet.parse(name, sheet.decimal or column.get("decimal"))
        if len(parsed.text) and _is_flag(column):
            words, codes = sheet.words(name)
            if are_truths(words):
                return np.array([TRUTH.get(category_key(word), np.nan) for word in words])[codes]
        if parsed.decimal and "range" in column:
            parsed = self._settle_percent(name, column, self._settle_mark(name, column, parsed))
        return sheet.checked(name, parsed)

    def _settle_mark(self, name: str, column: Column, parsed: Parsed) -> Parsed:
        """`180.000` means what it did in training, unless only the other reading fits."""
        if self._sheet.decimal and column["decimal"] in (None, self._sheet.decimal):
            return parsed
        other = self._sheet.parse(name, "," if parsed.decimal == "." else ".")
        differ = (other.values < parsed.values) | (other.values > parsed.values)  # Not at NaN.
        if not len(unclear := np.flatnonzero(differ)):
            return parsed
        best = min(parsed, other, key=lambda p: (len(p.text), _misfits(p.values[unclear], column)))
        if best is other or (best.decimal == "," and not self._sheet.decimal):
            self._note_reading(name, column, unclear[0], best.values)
        return best

    def _settle_percent(self, name: str, column: Column, parsed: Parsed) -> Parsed:
        """Where only one of the files has the % sign, 7 may be 7% or 700%."""
        if parsed.percent == column["percent"]:
            return parsed
        other = np.round(parsed.values * 100, 12) if parsed.percent else parsed.values / 100
        if _misfits(other, column) >= _misfits(parsed.values, column):
            return parsed
        self._note_reading(name, column, int(np.nanargmax(other)), other)
        return parsed._replace(values=other)

    def _note_reading(self, name: str, column: Column, row: int, values: Array) -> None:
        how = f"to match training, {self._sheet.cell(name, row)!r} is read as {values[row]:.12g}"
        self._treated[how].append(column["name"])


def _is_flag(column: Column) -> bool:
    return bool(column.get("whole")) and set(column["range"]) <= {0, 1}


def _misfits(values: Array, column: Column) -> int:
    """How many values are unlike any of the training rows'."""
    low, high = column["range"]
    margin = (high - low) / 2
    outside = (values < low - margin) | (values > high + margin)
    # A reading that is 100 or 1000 times too small lands near zero, which is seldom outside.
    tiny = (np.abs(values) < abs(low) / 10) & (low > 0)
    return int((outside | tiny | (column["whole"] & (values > np.floor(values)))).sum())
