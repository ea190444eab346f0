"""The documents' ids, labels and dates, and the groups that those put them in."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date as Day
from datetime import timedelta
from statistics import median
from typing import Any

import numpy as np

UNITS = ("day", "week", "month", "quarter", "year", "decade")
MAX_PERIODS = 100  # More points than this are hard to tell apart in a chart.
_TYPICAL_DOCUMENTS = 20  # With fewer in the median period, a time series shows mostly noise.
_FEWEST_PERIODS = 3  # Two points show no trend, so sparse periods are better than that.
_PLACED_SHARE = 0.9  # A unit is too fine if more dates than the rest are too vague for it.
_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
_DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])([T ].*)?)?)?", re.ASCII)
_LONG_PERIOD = re.compile(r"\d{4}-Q[1-4]|\d{3}0s", re.ASCII)


@dataclass(frozen=True, eq=False)
class Column:
    """Document d has the value `names[codes[d]]`, or none if its code is -1."""

    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, values: Sequence[str | None]) -> "Column":
        names = sorted({value for value in values if value is not None})
        numbers = {name: number for number, name in enumerate(names)} | {None: -1}
        return cls(names, np.fromiter(map(numbers.__getitem__, values), np.int32, len(values)))

    def renamed(self, names: Sequence[str | None]) -> "Column":
        """The column with a new name, or none, for each of the old."""
        merged = Column.of(names)
        return Column(merged.names, np.append(merged.codes, np.int32(-1))[self.codes])

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    @property
    def values(self) -> list[str | None]:
        names = [*self.names, None]
        return [names[code] for code in self.codes.tolist()]

    def take(self, documents: np.ndarray) -> "Column":
        return Column(self.names, self.codes[documents])

    def tally(self) -> Counter[str]:
        return Counter(dict(zip(self.names, self.counts.tolist(), strict=True)))


@dataclass(frozen=True, eq=False)
class DocumentMetadata:
    """Checked rows, from `read_metadata`. Dates are "2019", "2019-03" or "2019-03-07".

    `label_name` is what the user calls the label column, or empty. `kept` is each document's row,
    if some rows were left out of the fit.
    """

    rows: Sequence[Any]
    labels: Column
    dates: Column
    label_name: str = ""
    kept: np.ndarray | None = None

    def position(self, document: int) -> int:
        """A document's place in the input."""
        return document if self.kept is None else int(self.kept[document])

    def describe(self, document: int) -> list[str | None]:
        """A document's id, label and date."""
        name, label, date = map(_cell, self.rows[self.position(document)])
        return [name, label, date and date[:10]]


def read_metadata(
    rows: Sequence[Any] | None, kept: np.ndarray | None = None
) -> DocumentMetadata | None:
    """Check one (id, label, date) row for each document. Any cell may be None or NaN.

    The rows may be a data frame or named tuples, whose second column's name is kept for the label.
    `kept`, one bool a row, marks the documents that are fitted on, if not all.
    """
    if rows is None:
        if kept is None:
            return None
        rows = [(None, None, None)] * len(kept)
    if hasattr(rows, "itertuples"):
        names, rows = list(rows), list(rows.itertuples(index=False, name=None))
    else:
        names = list(getattr(next(iter(rows), None), "_fields", ()))
    labels, dates = [], []
    days: dict[str, str] = {}
    for number, row in enumerate(rows):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) != 3:
            raise ValueError(
                f"metadata[{number}] is {row!r:.80}; expected (id, label, date). Put None where a "
                "document lacks one."
            )
        date = _cell(row[2])
        if date is not None and not _DATE.fullmatch(date):
            raise ValueError(
                f"The date of metadata[{number}] is {date!r:.80}; expected a datetime.date, None "
                "or ISO 8601 text, such as '2019', '2019-03' or '2019-03-07'."
            )
        if kept is None or kept[number]:
            labels.append(_cell(row[1]))
            dates.append(date and days.setdefault(date[:10], date[:10]))
    name = getattr(rows, "column_names", {}).get("label") or (names[1] if names[1:] else "")
    name = name if isinstance(name, str) else ""
    positions = None if kept is None else np.flatnonzero(kept)
    return DocumentMetadata(rows, Column.of(labels), Column.of(dates), name, positions)


def _cell(value: Any) -> str | None:
    if value is None:
        return None
    text = str(value)
    missing = not isinstance(value, str) and text in ("nan", "NaT", "<NA>")
    return None if missing else text.strip() or None


def period(date: str, unit: str) -> str | None:
    """The period that holds a date or a shorter period; None if the date is too vague to tell.

    Periods sort in order of time: "2018-07-31", "2018-W31" (ISO 8601), "2018-07", "2018-Q3",
    "2018" or "2010s".
    """
    given = unit_of(date)
    if given == unit:
        return date
    if UNITS.index(given) > UNITS.index(unit) or given == "week":
        return None
    if unit == "week":
        year, week, _ = first_day(date).isocalendar()
        return f"{year:04}-W{week:02}"
    if unit == "quarter":
        return f"{date[:4]}-Q{(int(date[5:7]) + 2) // 3}"
    return {"month": date[:7], "year": date[:4], "decade": date[:3] + "0s"}[unit]


def is_period(name: str) -> bool:
    return bool(_DATE.fullmatch(name) or _LONG_PERIOD.fullmatch(name))


def unit_of(name: str) -> str:
    """The length of the period that `name` stands for."""
    if name[5:6] in ("W", "Q"):
        return "week" if name[5] == "W" else "quarter"
    return {4: "year", 5: "decade", 7: "month"}.get(len(name), "day")


def first_day(name: str) -> Day:
    """The day on which a period starts. A day past its month's end runs into the next month."""
    year, unit = max(int(name[:4]), 1), unit_of(name)
    if unit == "week":
        return Day.fromisocalendar(year, int(name[6:]), 1)
    month = int(name[6]) * 3 - 2 if unit == "quarter" else int(name[5:7] or 1)
    return Day(year, month, 1) + timedelta(int(name[8:] or 1) - 1)


def period_number(name: str) -> int:
    """Consecutive periods have consecutive numbers, so a jump is a gap in the data."""
    start, unit = first_day(name), unit_of(name)
    if unit in _MONTHS:
        return (12 * start.year + start.month - 1) // _MONTHS[unit]
    return start.toordinal() // (7 if unit == "week" else 1)


def usable_units(dates: Mapping[str, int], limit: int = MAX_PERIODS) -> dict[str, Counter[str]]:
    """Each period's documents, for the units that place nearly all dates in `limit` periods.

    Of units that group the dates alike, as when each is the first of a month, the longest stays;
    but a single period keeps its shortest name.
    """
    found: dict[str, Counter[str]] = {}
    for unit in UNITS:
        periods: Counter[str] = Counter()
        for date, count in dates.items():
            if name := period(date, unit):
                periods[name] += count
        if periods.total() < _PLACED_SHARE * sum(dates.values()) or len(periods) > limit:
            continue
        if found and len(periods) < 2:
            continue
        found = {key: other for key, other in found.items() if len(other) != len(periods)}
        found[unit] = periods
    return found


def choose_unit(dates: Mapping[str, int]) -> str:
    """The shortest unit whose typical period is full; failing that, the fullest with a trend.

    The median counts, since a few busy days would make the mean of many quiet ones look ample.
    """
    units = usable_units(dates)
    enough = [unit for unit, periods in units.items() if len(periods) >= _FEWEST_PERIODS]
    full = [unit for unit in enough if median(units[unit].values()) >= _TYPICAL_DOCUMENTS]
    return (full or enough[::-1] or list(units) or [UNITS[-1]])[0]


Metadata = DocumentMetadata  # The name in format 1's pickles.
