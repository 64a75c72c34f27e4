"""Dates and times as seconds since 1970 began. Those with no time zone are taken as UTC."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from objectives.arrays import Array
from objectives.files.numbers import is_missing

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"\d\d?(st|nd|rd|th|\.)?", r"(\d{4}|\d\d)"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?\s?([ap]m)?\s?(z|utc|gmt|[-+]\d\d(:?\d\d)?)?"
_DAYS = (
    r"\d{4}([-/.]\d\d?){2}|\d{4}-\d\d",
    rf"\d\d?[-/]\d\d?[-/]{_YEAR}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d",  # 1.2.10 is a version.
    rf"([a-z]+,? )?({_DAY}[- /]{_MONTH}|{_MONTH} {_DAY}),?[- /]{_YEAR}",
)
_DATE = re.compile(rf"({'|'.join(_DAYS)})((t|,? +){_TIME})?|{_TIME}", re.IGNORECASE | re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b(.*)")
_SAMPLE = 100


class Dates(NamedTuple):
    values: Array  # NaN where a cell gives none.
    text: Array  # The rows that hold something else.
    day_first: bool | None = None  # How 01/02/2024 was read, if any is written so.
    unclear: bool = False  # Nothing told whether the day or the month comes first.


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell.strip()))


def look_like_dates(words: Sequence[str]) -> bool:
    sample = [word for word in words[:_SAMPLE] if not is_missing(word)]
    return 2 * sum(map(is_date, sample)) > len(sample)


def parse_dates(words: Sequence[str], codes: Array, day_first: bool | None) -> Dates:
    """`day_first` is followed where the dates themselves do not tell."""
    import pandas as pd

    words = [word.strip() for word in words]
    year_last = [match for word in words if (match := _YEAR_LAST.fullmatch(word))]
    day_first = _day_comes_first(year_last, day_first) if year_last else None
    unclear = day_first is None and any(int(match[1]) != int(match[3]) for match in year_last)
    written = pd.Index([_year_first(w, bool(day_first)) if is_date(w) else "" for w in words])
    seconds = np.full(len(words), np.nan)
    for style in ("ISO8601", "mixed"):  # The first is fast, and the second reads the rest.
        left = np.isnan(seconds)
        with warnings.catch_warnings(action="ignore"):
            moments = pd.to_datetime(written[left], format=style, utc=True, errors="coerce")
        since_1970 = moments.tz_localize(None).to_numpy() - np.datetime64(0, "s")
        seconds[left] = since_1970 / np.timedelta64(1, "s")
    faulty = [place for place in np.flatnonzero(np.isnan(seconds)) if not is_missing(words[place])]
    return Dates(seconds[codes], np.flatnonzero(np.isin(codes, faulty)), day_first, unclear)


def _day_comes_first(dates: list[re.Match[str]], known: bool | None) -> bool | None:
    first, second = (sum(int(date[part]) > 12 for date in dates) for part in (1, 3))
    if first or second:
        return first > second
    return True if dates[0][2] == "." else known  # Nobody puts the month first with points.


def _year_first(date: str, day_first: bool) -> str:
    if ":" in date[:3]:
        return f"1970-01-01 {date}"
    if not (match := _YEAR_LAST.fullmatch(date)):
        return date
    first, _, second, year, time = match.groups()
    day, month = (first, second) if day_first else (second, first)
    century = "" if len(year) == 4 else "19" if year >= "69" else "20"  # As POSIX has it.
    return f"{century}{year}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else ""
