"""Dates as people write them, to ISO 8601. The order of day, month and year is never guessed."""

import datetime as dt
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from dateutil import parser

from .cells import shorten

MISSING = {"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "nat", "none", "null", "unknown", "\\n"}
_NUMERIC = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)((?:[,\s]+|T).+)?")
# Forms that show their order: any other, dateutil would read with the month first.
_ORDERED = re.compile(
    r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|^\d{14}$|^\d\d?[./-]\d{4}$"
    r"|^\d{4}[./年-] ?(0?[1-9]|1[0-2])([./月-]|(?<!\.\d)(?<!\.\d\d)$)"
)
# dateutil fills in what a text lacks from a default, so two defaults show which parts are real.
_DEFAULTS = dt.datetime(1004, 1, 1), dt.datetime(1008, 3, 2)
_NEXT_YEAR = dt.date.today().year % 100 + 1


class _Centuries(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Of two digits: dateutil's own rule would put "70" in the future."""
        return year if year > 99 else year + (2000 if year < _NEXT_YEAR + 10 else 1900)


_CENTURIES = _Centuries()


@lru_cache(maxsize=4096)
def parse_date(text: str, order: str | None = None) -> str | None:
    """`order` is "dmy", "mdy", "ymd", a strptime pattern, or None when it is not known."""
    if text.casefold() in MISSING:
        return None
    readings = set(read_dates(text, order).values())
    if len(readings) > 1:
        raise ValueError(f"{shorten(text)} can be {' or '.join(sorted(readings))}")
    if not readings:
        raise ValueError(f"{shorten(text)} is not a date{f' in the form {order}' if order else ''}")
    return readings.pop()


def find_order(texts: Iterable[str]) -> str | None:
    """The one order of day, month and year that a column's dates allow, if there is one."""
    possible = {"dmy", "mdy", "ymd"}
    for text in filter(_NUMERIC.fullmatch, texts):
        possible = possible & read_dates(text, None).keys() or possible
        if len(possible) == 1:
            return possible.pop()
    return None


def read_dates(text: str, order: str | None) -> dict[str | None, str]:
    """What `text` can mean, by the order in which it is read."""
    spellings = {order: text}
    if (match := _NUMERIC.fullmatch(text)) and "%" not in (order or ""):
        first, separator, second, last, time = match.groups("")
        # No country that writes dots puts the month first, and no text is from the future.
        orders = ["dmy"] + ["mdy"] * (separator != ".")
        orders += ["ymd"] * (len(first) == len(last) == 2 and not _NEXT_YEAR < int(first) < 32)
        spellings = {}
        for candidate in [order] if order else orders:
            y, m, d = (int((first, second, last)[candidate.index(part)]) for part in "ymd")
            if m <= 12:
                spellings[candidate] = f"{_CENTURIES.convertyear(y)}-{m:02}-{d:02}{time}"
    readings = {}
    for reading, spelling in spellings.items():
        with suppress(ValueError, OverflowError, OSError):
            readings[reading] = _parse(spelling, order)
    return readings


def _parse(text: str, order: str | None) -> str:
    if order and "%" in order:
        with suppress(ValueError):  # A worksheet's own dates are ISO already.
            return _iso(dt.datetime.strptime(text, order))
        return _iso(dt.datetime.fromisoformat(text))
    if re.fullmatch(r"(1\d|2[01])\d\d(\.0)?", text):
        return text[:4]
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):  # a spreadsheet's count of days, 1954 to 2091
        return _iso(dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(float(text) * 86_400)))
    if epoch := re.fullmatch(r"(\d{9,10})(\d{3})?(\.\d+)?", text):  # in seconds or milliseconds
        seconds = float(text) / (1000 if epoch[2] else 1)
        return _iso(dt.datetime.fromtimestamp(seconds, dt.UTC))
    with suppress(ValueError):  # the usual form, a hundred times faster
        return _iso(dt.datetime.fromisoformat(text))
    if len(text) > 50 or not _ORDERED.search(text):
        raise ValueError(text)
    # A zone name such as CST has several meanings; the local time is kept without it.
    with warnings.catch_warnings(action="ignore"):
        text = re.sub("[年月]", "-", text).replace("日", " ").rstrip("-")
        text = re.sub("(GMT|UTC)(?=[+-])", "", text)  # dateutil would reverse the sign.
        one, other = (parser.parse(text, _CENTURIES, default=default) for default in _DEFAULTS)
    if (one.year, one.month) != (other.year, other.month):
        raise ValueError(text)
    return _iso(one) if one.day == other.day else one.isoformat()[:7]


def _iso(value: dt.datetime) -> str:
    # Spreadsheets give every plain date the time 00:00.
    return value.isoformat(timespec="seconds").removesuffix("T00:00:00")
