"""Choose a table's text, id, label and date columns, and turn its rows into records."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from . import dates
from .header import SAMPLE_ROWS
from .names import key, rank
from .records import InputError, ReadOptions, Record, Row, as_string, shorten
from .sources import InputFile

# Scripts without spaces have about one word in two characters.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]*[^\W\d_]\S*")


class BrokenRow(ValueError):
    """The message says what is wrong, without the place."""


class Columns:
    def __init__(self, table: Iterable[Row], source: InputFile, options: ReadOptions) -> None:
        self.source, self.options = source, options
        self.values: dict[str, list[Any]] = {}
        spellings: dict[str, str] = {}
        for row in islice((row for row in table if not row.problem), SAMPLE_ROWS):
            for name, value in row.cells.items():
                # JSON records may spell one field in several ways.
                first = spellings.setdefault(key(name), name)
                column = self.values.setdefault(name if first in row.cells else first, [])
                if as_string(value):
                    column.append(value)
        self.text = self.id = self.label = self.date = None
        self.order = options.date_format
        if not self.values:
            return
        source.notes["columns"] = ", ".join(self.values)
        self.text = self._given("text", options.text_column) or self._find_text()
        self.id = self._choose("id", options.id_column)
        self.label = self._choose("label", options.label_column)
        self.date = self._choose("date", options.date_column)
        if self.date is not None and self.order is None:
            self._settle_order(table, self.date)
        self.values = {}

    def record(self, row: Row) -> Record:
        if row.problem:
            raise BrokenRow(row.problem)
        text = _cell(row, self.text, required=True)
        if isinstance(text, list | bytes):
            raise BrokenRow(f"{self.text!r} holds {shorten(text)}, expected a string")
        try:
            date = dates.parse_date(_cell(row, self.date), self.order)
        except ValueError as error:
            raise BrokenRow(
                f"in the column {self.date!r}, {error}. --date-format sets the form, and "
                "--date-column none ignores dates"
            ) from None
        return Record(
            as_string(text),
            as_string(_cell(row, self.id)) or None,
            as_string(_cell(row, self.label)) or None,
            date,
            self.source.name,
            row.line,
            row.doc,
        )

    def _given(self, role: str, given: str | None) -> str | None:
        if given is None:
            return None
        names = list(self.values)
        found = [name for name in names if name == given]
        found = found or [name for name in names if key(name) and key(name) == key(given)]
        found = found or [name for i, name in enumerate(names, 1) if str(i) == given]
        if len(found) != 1:
            raise InputError(
                f"--{role}-column is {given!r}, but the columns of {self.source.name} are:"
                f"{self._listing()}"
            )
        self.source.notes[f"{role} column"] = f"{found[0]!r} (--{role}-column)"
        return found[0]

    def _find_text(self) -> str:
        words = {name: _mean_words(values) for name, values in self.values.items()}
        # A second column headed "text" is called "text (2)".
        exact = [name for name in words if key(re.sub(r" \(\d+\)$", "", name)) == "text"]
        named = [name for name in words if rank(name, "text") is not None and words[name] > 0]
        unclaimed = [
            name
            for name in words
            if all(rank(name, role) is None for role in ("id", "label", "date"))
        ]
        prose = [name for name in unclaimed if words[name] >= 3]
        if exact:
            found, reason = exact, "by its name"
        elif named:
            # A name can mislead: a short "notes" beside a long "story".
            longest = max(words[name] for name in named)
            rivals = [name for name in prose if name not in named and words[name] > 2 * longest]
            found = [name for name in named if words[name] >= min(2, longest)] + rivals
            reason = "by its name"
        elif prose:
            found, reason = prose, "the only column of sentences"
        else:
            # A column whose few values repeat holds categories.
            found = [n for n in unclaimed if words[n] > 0 and not _repeats(self.values[n])]
            reason = "the only column of words"
        if len(found) != 1:
            what = f"it could be {' or '.join(map(repr, found))}" if found else "none holds text"
            raise InputError(
                f"Cannot tell which column of {self.source.name} holds the text: {what}. Choose "
                f"one with --text-column NAME. The columns are:{self._listing()}"
            )
        self.source.notes["text column"] = f"{found[0]!r} ({reason})"
        return found[0]

    def _choose(self, role: str, given: str | None) -> str | None:
        if given is not None and given.casefold() == "none":
            return None
        if given is not None:
            return self._given(role, given)
        taken = (self.text, self.id, self.label)
        names = [name for name in self.values if name not in taken and rank(name, role) is not None]
        names.sort(key=lambda name: rank(name, role) or 0)
        fitting = [name for name in names if self._fits(role, name)]
        if not fitting:
            if role == "date" and names and not key(names[0]).endswith("time"):
                self.source.warnings.append(
                    f"the column {names[0]!r} does not hold dates in a known form, and is left "
                    "out. To use it, pass --date-column and --date-format."
                )
            return None
        others = f"; --{role}-column could pick {fitting[1]!r}" if fitting[1:] else ""
        self.source.notes[f"{role} column"] = f"{fitting[0]!r} (by its name{others})"
        return fitting[0]

    def _fits(self, role: str, name: str) -> bool:
        values = self.values[name]
        if role == "id":
            # "product_id" repeats, so it does not name the document.
            return key(name) == "id" or len(set(map(as_string, values))) == len(values) > 0
        if role == "date" and key(name).endswith("time"):
            # As in "response_time", whose numbers can look like years.
            return all(len(as_string(v)) > 5 and _is_date(v, self.order) for v in values)
        if role == "date":
            return 2 * sum(_is_date(value, self.order) for value in values) >= len(values)
        return True

    def _settle_order(self, table: Iterable[Row], name: str) -> None:
        if self.values[name] and not any(map(dates.needs_order, self.values[name])):
            return
        if found := dates.find_order(row.cells.get(name) for row in table):
            self.order = found[0]
            self.source.notes["date order"] = f"{found[0]} (shown by {found[1]!r})"
            return
        for row in table:
            try:
                dates.parse_date(row.cells.get(name), None)
            except dates.AmbiguousDate as error:
                message = (
                    f"at line {row.line}, the date {error}, and no other date shows the order. "
                    "Pass --date-format dmy or --date-format mdy"
                )
                if self.options.date_column:
                    raise InputError(f"{self.source.name}: {message}.") from None
                self.source.warnings.append(f"{message}; without that, dates are left out.")
                self.source.notes["date column"] = f"none: {name!r} needs --date-format"
                self.date = None
                return
            except ValueError:
                continue  # reported with its row, when the table is read

    def _listing(self) -> str:
        return "".join(
            f"\n  {position}. {name}"
            + (f", such as {shorten(as_string(values[0]))}" if values else ", empty")
            for position, (name, values) in enumerate(self.values.items(), 1)
        )


def _cell(row: Row, name: str | None, required: bool = False) -> Any:
    if name is None or name in row.cells:
        return None if name is None else row.cells[name]
    for other, value in row.cells.items():
        if key(other) == key(name):
            return value
    if required:
        raise BrokenRow(f"no {name!r} field; it has {', '.join(map(repr, row.cells)) or 'none'}")
    return None


def _repeats(values: list[Any]) -> bool:
    return len(set(map(as_string, values))) < 0.7 * len(values)


def _mean_words(values: list[Any]) -> float:
    texts = [value for value in values if isinstance(value, str) and not dates.is_missing(value)]
    if not texts or all(_is_date(text, None) for text in texts[:5]):
        return 0.0
    return sum(len(_WORD.findall(text[:1000])) for text in texts) / len(texts)


def _is_date(value: Any, order: str | None) -> bool:
    if isinstance(value, str) and len(value) > 50:
        return False
    try:
        dates.parse_date(value, order)
    except ValueError as error:
        return isinstance(error, dates.AmbiguousDate)
    return True
