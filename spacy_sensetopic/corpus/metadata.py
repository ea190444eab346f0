"""The documents' ids, labels, dates and units, and the groups that those put them in."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date as Day
from datetime import timedelta
from statistics import median
from typing import Annotated, Any

import numpy as np

from gensim_ext.storage.records import Array, Length, Record

from ..readers import cell_value

UNITS = ("day", "week", "month", "quarter", "year", "decade")
OTHER = ""  # No label is empty, so this can name the pool of the rarer ones.
MAX_LABELS = 200
MAX_PERIODS = 100  # More points than this are hard to tell apart in a chart.
_TYPICAL_DOCUMENTS = 20  # With fewer in the median period, a time series shows mostly noise.
_FEWEST_PERIODS = 3  # Two points show no trend, so sparse periods are better than that.
_PLACED_SHARE = 0.9  # A unit is too fine if more dates than the rest are too vague for it.
_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
_DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])([T ].*)?)?)?", re.ASCII)
_LONG_PERIOD = re.compile(r"\d{4}-(Q[1-4]|W\d\d)|\d{3}0s", re.ASCII)


@dataclass(frozen=True, eq=False)
class Groups(Record):
    """Document d is in the group `names[codes[d]]`, or in none if its code is -1.

    `ordered` says whether the order of the names means something, as that of ratings does.
    """

    names: Annotated[list[Any], Length("G")]
    codes: Annotated[np.ndarray, Array(np.int32, "N", low=-1, below="G")]
    ordered: bool = False

    @classmethod
    def of(cls, values: Sequence[Any], order: Iterable[Any] | None = None) -> "Groups":
        """None is no group. The names go in the given order, or else 10 follows 9."""
        present = set(values) - {None}
        names = sorted(present, key=_order) if order is None else [v for v in order if v in present]
        numbers = {name: number for number, name in enumerate(names)} | {None: -1}
        codes = np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))
        scale = all(as_number(one) is not None or is_period(str(one)) for one in names)
        return cls(names, codes, scale or order is not None)

    @property
    def values(self) -> list[Any]:
        names = [*self.names, None]
        return [names[code] for code in self.codes.tolist()]

    def tally(self, weights: np.ndarray | None = None) -> dict[Any, int]:
        sizes = np.bincount(self.codes + 1, weights, len(self.names) + 1)[1:]
        return dict(zip(self.names, sizes.round().astype(int).tolist(), strict=True))

    def take(self, documents: np.ndarray) -> "Groups":
        """Those documents, without the groups that are then empty."""
        present, codes = np.unique(np.append(self.codes[documents], -1), return_inverse=True)
        return Groups([self.names[code] for code in present[1:]], codes[:-1] - 1, self.ordered)

    def only(self, kept: np.ndarray) -> "Groups":
        """The same documents, of which only those marked True stay in a group."""
        return replace(self, codes=np.where(kept, self.codes, -1)).take(np.arange(len(kept)))

    def renamed(self, rename: Callable[[Any], Any]) -> "Groups":
        """Pool the groups that get the same new name, and drop those that get None."""
        merged = Groups.of(list(map(rename, self.names)))
        return replace(merged, codes=np.append(merged.codes, -1)[self.codes])

    def by_period(self, unit: str = "auto", weights: np.ndarray | None = None) -> "Groups":
        unit = choose_unit(self.tally(weights)) if unit == "auto" else unit
        return self.renamed(lambda date: period(date, unit))

    def commonest(self, weights: np.ndarray | None = None) -> "Groups":
        """The MAX_LABELS largest groups, and the rest as OTHER."""
        sizes = self.tally(weights)
        kept = set(sorted(filter(None, sizes), key=lambda name: -sizes[name])[:MAX_LABELS])
        return self.renamed(lambda name: name if name in kept else OTHER)


@dataclass(frozen=True, eq=False)
class DocumentMetadata:
    """Checked rows, from `read_metadata`. Dates are "2019", "2019-03" or "2019-03-07".

    `label_name` is what the user calls the label column, or empty. `kept` is each document's row,
    if some rows were left out of the fit.
    """

    rows: Sequence[Any]
    labels: Groups
    dates: Groups
    units: Groups
    label_name: str = ""
    kept: np.ndarray | None = None

    def position(self, document: int) -> int:
        """A document's place in the input."""
        return document if self.kept is None else int(self.kept[document])

    def describe(self, document: int) -> list[str | None]:
        """A document's id, label and date."""
        name, label, date = map(cell_value, self.rows[self.position(document)][:3])
        return [name, label, date and date[:10]]


def read_metadata(
    rows: Sequence[Any] | None, kept: np.ndarray | None = None
) -> DocumentMetadata | None:
    """Check an (id, label, date) or (id, label, date, unit) row for each document.

    Any cell may be None or NaN. The rows may be a data frame or named tuples, whose second column's
    name is kept for the label. `kept`, one bool a row, marks the documents that count, if not all.
    """
    if rows is None:
        if kept is None:
            return None
        rows = [(None, None, None)] * len(kept)
    if hasattr(rows, "itertuples"):
        names, rows = list(rows), list(rows.itertuples(index=False, name=None))
    else:
        names = list(getattr(next(iter(rows), None), "_fields", ()))
    columns: tuple[list[str | None], ...] = [], [], []
    for number, row in enumerate(rows):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) not in (3, 4):
            raise ValueError(
                f"metadata[{number}] is {row!r:.80}; expected (id, label, date) or (id, label, "
                "date, unit). Put None where a document lacks one."
            )
        label, date, unit = (one if one is None else cell_value(one) for one in [*row, None][1:4])
        if date is not None and not _DATE.fullmatch(date):
            raise ValueError(
                f"The date of metadata[{number}] is {date!r:.80}; expected a datetime.date, None "
                "or ISO 8601 text, such as '2019', '2019-03' or '2019-03-07'."
            )
        if kept is None or kept[number]:
            for column, value in zip(columns, (label, date and date[:10], unit), strict=True):
                column.append(value and sys.intern(value))
    name = getattr(rows, "column_names", {}).get("label") or (names[1] if names[1:] else "")
    labels, dates, units = map(Groups.of, columns)
    positions = None if kept is None else np.flatnonzero(kept)
    name = name if isinstance(name, str) else ""
    return DocumentMetadata(rows, labels, dates, units, name, positions)


def as_number(value: Any) -> Any:
    """A finite float, or None."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if np.isfinite(number) else None


def _order(name: Any) -> tuple[bool, float, str, str]:
    """Numbers by size, also where a file has made them text; then words and periods."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name).casefold())
    number = as_number(name)
    return name == OTHER, np.inf if number is None else number, padded, str(name)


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
