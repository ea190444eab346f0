"""The documents' ids, labels and dates, and the groups that those put them in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

UNITS = ("day", "month", "quarter", "year", "decade")
MAX_PERIODS = 100
_PERIOD_DOCUMENTS = 10  # With fewer on average, a time series shows mostly noise.
_DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])([T ].*)?)?)?", re.ASCII)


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


@dataclass(frozen=True, eq=False)
class DocumentMetadata:
    """Checked rows, from `read_metadata`. Dates are "2019", "2019-03" or "2019-03-07"."""

    rows: Sequence[Any]
    labels: Column
    dates: Column

    def describe(self, document: int) -> list[str | None]:
        """A document's id, label and date."""
        name, label, date = map(_cell, self.rows[document])
        return [name, label, date and date[:10]]


def read_metadata(rows: Sequence[Any] | None) -> DocumentMetadata | None:
    """Check one (id, label, date) row for each document. Any cell may be None or NaN."""
    if rows is None:
        return None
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
        labels.append(_cell(row[1]))
        dates.append(date and days.setdefault(date[:10], date[:10]))
    return DocumentMetadata(rows, Column.of(labels), Column.of(dates))


def _cell(value: Any) -> str | None:
    if value is None:
        return None
    text = str(value)
    missing = not isinstance(value, str) and text in ("nan", "NaT", "<NA>")
    return None if missing else text.strip() or None


def period(date: str, unit: str) -> str | None:
    """The period that holds a date or a shorter period; None if the date is too vague to tell."""
    if unit == "decade":
        return date[:3] + "0s"
    if unit == "year":
        return date[:4]
    if len(date) < (10 if unit == "day" else 7):
        return None
    if unit == "quarter" and date[5] != "Q":
        return f"{date[:4]}-Q{(int(date[5:7]) + 2) // 3}"
    return date if unit == "day" else date[:7]


def choose_unit(dates: Counter[str], finest: str) -> str:
    """The shortest unit that places nearly all the dates, in periods that are few and full."""
    total, chosen, chosen_size = dates.total(), None, 0
    for unit in UNITS[UNITS.index(finest) :]:
        periods = [period(date, unit) for date in dates]
        placed = sum(count for name, count in zip(periods, dates.values(), strict=True) if name)
        size = len(set(periods) - {None})
        if placed < 0.9 * total or size > MAX_PERIODS:
            continue
        # A longer unit may lose nothing, as when every date is the first of a month.
        sparse = total < _PERIOD_DOCUMENTS * chosen_size
        if chosen and size != chosen_size and not (sparse and size >= 3):
            break
        if chosen and size < 2:
            break
        chosen, chosen_size = unit, size
    return chosen or UNITS[-1]


Metadata = DocumentMetadata  # The name in format 1's pickles.
