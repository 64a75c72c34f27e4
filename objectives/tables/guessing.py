"""What one column is, and how the training rows say that it should be read."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from objectives.arrays import Array
from objectives.files.dates import Dates, look_like_dates
from objectives.files.numbers import Parsed, is_missing
from objectives.files.sheet import Sheet
from objectives.tables.categories import TRUTH, category_stem
from objectives.tables.encoding import Column, category_places

MAX_CATEGORIES = 100
CONSTANT = "Left out, as constant or empty"
IDS = "Left out, as ids or free text (--use keeps one)"
ORDER = "Left out, as times that only order the rows (--use keeps one)"
FILLED = "Empty cells take the training rows' median"
TELLING = "Being empty tells the class, so empty cells take a value below all others"
RARE = f"Only the {MAX_CATEGORIES} commonest categories are told apart"
_ADVICE = "Correct it, read the column with --category, or leave it out with --ignore."
_TIME_NAME = re.compile(r"(?i)(unix|epoch)?[\W_]?(date|time|date[\W_]?time|time[\W_]?stamp|ts)")
_MEASURE_NAME = re.compile(r"(?i).+[\W_](index|idx)")  # As in `air_quality_index`.
_WITH_UNIT = re.compile(r"[-+]?[\d.,]*\d ?([^\d\s.,]{1,6})")
_DAY = 86_400


class Fit(NamedTuple):
    treatment: str = ""  # What the user is told.
    column: Column | None = None  # None if it is left out.
    cells: Array = np.empty(0)  # Every row, ready for `encode`.


class Guesser(NamedTuple):
    sheet: Sheet
    name: str
    training: Array  # The rows that have a say.
    labels: Array  # Their classes, as codes.
    keep: bool  # Whether the user wants the column, whatever it looks like.

    def fit(self) -> Fit:
        sheet, name = self.sheet, self.name
        if sheet.columns[name].kind == "date":
            return self._date(sheet.dates(name))
        parsed = sheet.parse(name)
        if not len(parsed.text):
            return self._number(parsed)
        words, codes = sheet.words(name)
        if look_like_dates(words) and 10 * len((dates := sheet.dates(name)).text) < len(sheet):
            return self._date(dates)
        if _are_faulty_numbers(parsed, codes) and not sheet.is_named_as_id(name):
            return self._number(parsed)
        distinct = np.count_nonzero(np.bincount(codes[self.training]))
        if distinct > max(len(self.training) / 2, 10) and not self.keep:
            self._refuse_units(words, parsed)
            return Fit(IDS)
        return self.category()

    def category(self) -> Fit:
        words, codes = self.sheet.words(self.name)
        counts = Counter[str]()
        for word, count in zip(words, np.bincount(codes[self.training]), strict=False):
            counts[category_stem(word)] += count
        commonest = sorted(+counts, key=lambda key: (-counts[key], key))
        if len(commonest) == 1:
            return Fit(CONSTANT)
        column: Column = {"categories": sorted(commonest[:MAX_CATEGORIES])}
        if len(commonest) == 2:
            other, one = sorted(commonest, key=lambda k: (not is_missing(k), TRUTH.get(k, 0), k))
            fill = one == commonest[0] and not is_missing(other)
            column = {"categories": [one], "other": other, "fill": float(fill)}
        places = category_places(words, column)[0][codes]
        return Fit(RARE if len(commonest) > MAX_CATEGORIES else "", column, places)

    def _refuse_units(self, words: list[str], parsed: Parsed) -> None:
        """`12.5 kg` seldom repeats, but is no id."""
        sample = [word for word in words[:100] if not is_missing(word)]
        units = Counter(match[1] for word in sample if (match := _WITH_UNIT.fullmatch(word)))
        if 2 * max(units.values(), default=0) > len(sample):
            advice = "Move the unit to the column's name, or leave the column out with --ignore."
            raise self.sheet.refuse_cells(self.name, parsed.text, "is not a number", advice)

    def _number(self, parsed: Parsed) -> Fit:
        values = self.sheet.checked(self.name, parsed, _ADVICE)
        if not self.keep and self._is_id(values):
            return Fit(IDS)
        if not self.keep and _TIME_NAME.fullmatch(self.name) and _is_in_order(values):
            return Fit(ORDER)
        return self._scale(values, decimal=parsed.decimal, percent=parsed.percent)

    def _date(self, dates: Dates) -> Fit:
        readings = [dates, self.sheet.dates(self.name, True)] if dates.unclear else [dates]
        if not self.keep and any(_only_order(reading.values) for reading in readings):
            return Fit(ORDER)
        values = self.sheet.checked_dates(self.name, dates, _ADVICE)
        return self._scale(values, date=True, day_first=dates.day_first)

    def _scale(self, values: Array, **style: object) -> Fit:
        known = values[self.training]
        empty = np.isnan(known)
        known = known[~empty]
        if not len(known) or (known.min() == known.max() and not empty.any()):
            return Fit(CONSTANT)
        low, high = float(known.min()), float(known.max())
        sample = known[:: 1 + len(known) // 100_000]
        fill = median = float(np.quantile(sample, 0.5, method="lower"))  # A value that it holds.
        treatment = FILLED if np.isnan(values).any() else ""
        whole = bool((known == np.floor(known)).all())
        if low == high or _tells_class(empty, self.labels):
            fill, treatment = _value_below(low, high), TELLING
        is_small = whole and max(-low, high) < 1 << 15  # A device takes these as they are.
        column = {
            "fill": float(np.floor(fill)) if whole else fill,
            "offset": median if not is_small and _is_lost_in_float32(sample) else 0.0,
            "range": [low, high],
            "whole": whole,
        }
        return Fit(treatment, column | style, values)

    def _is_id(self, values: Array) -> bool:
        """Whole numbers that count the rows or, under a name such as `id`, seldom repeat."""
        counts_rows = len(values) >= 20 and np.ptp(values) == len(values) - 1
        named = self.sheet.is_named_as_id(self.name)
        if named and _MEASURE_NAME.fullmatch(self.name):
            named = _is_in_order(values)
        if not (named or counts_rows) or (values > np.floor(values)).any():
            return False
        distinct = len(np.unique(values))
        return 2 * distinct > len(values) if named else distinct == len(values)


def _are_faulty_numbers(parsed: Parsed, codes: Array) -> bool:
    """Numbers with a few words among them: not `2, 4, more`, and not `62747, PC 1739, A/5 21`."""
    numbers, words = parsed.values[~np.isnan(parsed.values)], codes[parsed.text]
    if len(numbers) >= 9 * len(words):
        return True
    if (numbers > np.floor(numbers)).any():
        return len(np.unique(numbers)) > 10
    are_ids = 2 * len(np.unique(words)) > len(words) > 5
    return len(np.unique(numbers)) > 20 and not are_ids


def _only_order(dates: Array) -> bool:
    """Dates in the rows' order, or moments that seldom repeat: later rows will share none."""
    are_moments = np.nanmax(np.abs(dates), initial=0) > _DAY and (dates % _DAY > 0).mean() > 0.5
    return _is_in_order(dates) or (are_moments and 2 * len(np.unique(dates)) > len(dates))


def _is_in_order(values: Array) -> bool:
    """Rising or falling, but for a few jumps, as where recordings are joined."""
    steps = np.diff(values[~np.isnan(values)])
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return up != down and 10 * min(up, down) <= max(up, down)


def _is_lost_in_float32(values: Array) -> bool:
    """Whether the usual variation spans under a thousand steps of float32, as a timestamp's can."""
    distinct = np.unique(values)
    middle = np.median(distinct)
    spread = np.median(np.abs(distinct - middle))
    return bool(0 < spread < 1000 * np.spacing(np.float32(abs(middle))))


def _tells_class(empty: Array, labels: Array) -> bool:
    """Whether some class's share of the empty rows differs by much, and by more than chance."""
    if not empty.any():
        return False
    everywhere = np.bincount(labels) / len(labels)
    among_empty = np.bincount(labels[empty], minlength=len(everywhere)) / empty.sum()
    gap = np.abs(among_empty - everywhere) / (1 - empty.mean())  # From the share in other rows.
    chance = np.sqrt(everywhere * (1 - everywhere) / (empty.sum() * (1 - empty.mean())))
    return bool(((gap > 0.25) & (gap > 5 * chance)).any())


def _value_below(low: float, high: float) -> float:
    """Zero where that is near, since an empty count or flag usually means none."""
    spread = high - low or abs(low) or 1.0
    return 0.0 if spread / 10 <= low <= spread else low - spread / (2 if high > low else 1)
