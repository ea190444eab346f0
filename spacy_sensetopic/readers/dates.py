"""Dates as people write them, to ISO 8601. The order of day and month is never guessed."""

from __future__ import annotations

import datetime as dt
import re
import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from .records import as_string, shorten

_MISSING = {"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "nat", "none", "null", "unknown", "\\n"}
_TIME = r"(?:(?:[,\s]+|T)(.+))?"
_NUMERIC = re.compile(rf"(\d{{1,2}})([./-]) ?(\d{{1,2}})\2 ?(\d{{4}}|\d{{2}}){_TIME}")
_YEAR_FIRST = re.compile(rf"(\d{{4}})[./年-] ?(\d{{1,2}})[./月-] ?(\d{{1,2}})日?{_TIME}")
_YEAR_MONTH = re.compile(r"(\d{4})[/年-](\d{1,2})月?|(\d{1,2})[./-](\d{4})")
_DEFAULTS = dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 2)


class AmbiguousDate(ValueError):
    """A value such as 01/02/2024, which is one date in Britain and another in America."""


def is_missing(value: Any) -> bool:
    return as_string(value).casefold() in _MISSING


def parse_date(value: Any, order: str | None) -> str | None:
    """`order` is "dmy", "mdy", "ymd", a strptime pattern, or None when it is not known."""
    if isinstance(value, dt.date):
        return _iso(value)
    return _parse(as_string(value), order)


@lru_cache(maxsize=4096)
def _parse(text: str, order: str | None) -> str | None:
    if text.casefold() in _MISSING:
        return None
    try:
        if order and "%" in order:
            return _iso(dt.datetime.strptime(text, order))
        if match := _NUMERIC.fullmatch(text):
            readings = _readings(match, order)
            if len(set(readings.values())) > 1:
                raise AmbiguousDate(
                    f"{shorten(text)} can be {' or '.join(sorted(set(readings.values())))}"
                )
            return readings.popitem()[1]
        return _unambiguous(text)
    except AmbiguousDate:
        raise
    except (ValueError, OverflowError, KeyError, OSError):
        expected = f" in the form {order}" if order else ""
        raise ValueError(f"{shorten(text)} is not a date{expected}") from None


def find_order(values: Iterable[Any]) -> tuple[str, str] | None:
    """The order that a column's dates must have, and the first value that proves it."""
    for value in values:
        if isinstance(value, str) and (match := _NUMERIC.fullmatch(value.strip())):
            readings = _readings(match, None)
            if len(readings) == 1:
                return next(iter(readings)), match.group()
    return None


def needs_order(value: Any) -> bool:
    return isinstance(value, str) and _NUMERIC.fullmatch(value.strip()) is not None


def _readings(match: re.Match[str], order: str | None) -> dict[str, str]:
    first, separator, second, last, time = match.groups()
    if order:
        orders = [order]
    elif separator == ".":
        orders = ["dmy"]  # The countries that write dots all put the day first.
    else:
        orders = ["dmy", "mdy", "ymd"] if separator == "-" and len(last) == 2 else ["dmy", "mdy"]
    readings = {}
    for candidate in orders:
        parts = dict(zip(candidate, map(int, (first, second, last)), strict=True))
        # The rule of strptime's %y.
        year = parts["y"] + (0 if parts["y"] > 99 else 2000 if parts["y"] < 69 else 1900)
        try:
            readings[candidate] = _with_time(dt.date(year, parts["m"], parts["d"]), time)
        except ValueError:
            continue
    return readings


def _unambiguous(text: str) -> str:
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return _from_number(text)
    try:
        return _iso(dt.datetime.fromisoformat(text))
    except ValueError:
        pass
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, match.groups()[:3])
        return _with_time(dt.date(year, month, day), match.group(4))
    if match := _YEAR_MONTH.fullmatch(text):
        year, month = int(match.group(1) or match.group(4)), int(match.group(2) or match.group(3))
        return dt.date(year, month, 1).isoformat()[:7]
    if not re.search(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", text):
        raise ValueError(text)
    # dateutil fills in missing parts from a default: two defaults show which parts are real.
    one = _dateutil(text, _DEFAULTS[0])
    if one.year != _DEFAULTS[0].year and one.day != _DEFAULTS[0].day:
        return _iso(one)
    other = _dateutil(text, _DEFAULTS[1])
    if (one.year, one.month) != (other.year, other.month):
        raise ValueError(text)
    return _iso(one) if one.day == other.day else one.date().isoformat()[:7]


def _from_number(text: str) -> str:
    digits, number = len(text.partition(".")[0]), float(text)
    if digits == 4 and number.is_integer() and 1000 <= number < 2200:
        return text[:4]
    if digits == 5 and 20_000 <= number < 70_000:  # a spreadsheet's count of days, 1954 to 2091
        return _iso(dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(number * 86_400)))
    if len(text) in (8, 14) and digits == len(text):
        return _iso(dt.datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S"))
    if digits in (9, 10, 12, 13):  # Unix time, in seconds or milliseconds
        return _iso(dt.datetime.fromtimestamp(number / (1 if digits <= 10 else 1000), dt.UTC))
    raise ValueError(text)


def _with_time(day: dt.date, time: str | None) -> str:
    if not time:
        return day.isoformat()
    if not re.match(r"\d{1,2}(:\d\d|\s*[aApP])", time):
        raise ValueError(time)
    return _iso(dt.datetime.combine(day, _dateutil(time, _DEFAULTS[0]).timetz()))


def _dateutil(text: str, default: dt.datetime) -> dt.datetime:
    from dateutil import parser

    with warnings.catch_warnings():
        # A zone name such as CST has several meanings; the local time is kept without it.
        warnings.simplefilter("ignore", parser.UnknownTimezoneWarning)
        return parser.parse(text, default=default)


def _iso(value: dt.date) -> str:
    if not isinstance(value, dt.datetime):
        return value.isoformat()
    # Spreadsheets give every plain date the time 00:00.
    if value.tzinfo is None and value.time() == dt.time():
        return value.date().isoformat()
    return value.isoformat(timespec="seconds")
