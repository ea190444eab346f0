"""Choose a table's text, id, label and date columns, and turn its rows into records."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from gensim_ext.corpus.markup import strip_html

from .cells import UNREADABLE, as_string, cell_value, shorten
from .dates import MISSING, find_order, parse_date, read_dates
from .files import InputFile
from .header import SAMPLE_ROWS
from .limits import size_problem
from .names import key, rank
from .records import InputError, ReadOptions, Record, Row, Table

_ROLES = ("id", "label", "date")
_NOT_TEXT = (*_ROLES, "codes")
# Scripts without spaces have about one word in two characters.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_]\S*")


class BrokenRow(ValueError):
    """The message says what is wrong, without the place."""


class Columns:
    """`names` holds the column of each role that has one."""

    def __init__(
        self, table: Table, source: InputFile, options: ReadOptions, keep: Sequence[str] | bool
    ) -> None:
        self._source, self._options, self._keep_all = source, options, keep is True
        self._order = options.date_format
        self._given = {role: getattr(options, f"{role}_column") for role in ("text", *_ROLES)}
        roles = [role for role in _ROLES if (self._given[role] or "").casefold() != "none"]
        self.names: dict[str, str] = {}
        values: dict[str, list[str]] = {}
        if source.kind == "text":
            self.names = {role: role for role in ("text", *roles) if role != "date"}
            for role in filter(self._given.get, roles):
                source.warn(role, f"plain text has no columns, so --{role}-column is unused.")
        elif values := _sample(table):
            source.notes["columns"] = ", ".join(values)
            for role in ("text", *roles):
                self._choose(role, values)
            if "date" in self.names and not self._order:
                self._settle_order(table, values[self.names["date"]])
        self._columns = set(values)
        # The fields of a record stand in for columns that the file lacks.
        fields = [name for name in (*_ROLES, "source") if name not in map(key, values)]
        asked = keep if self.names and not isinstance(keep, bool) else ()
        self._kept = {
            name: key(name) if key(name) in fields else self._find(name, values, "The column")
            for name in asked
        }

    def record(self, row: Row) -> Record:
        if row.problem:
            raise BrokenRow(row.problem)
        source, names = self._source, self.names
        if (value := _cell(row, names["text"], ...)) is ...:
            raise BrokenRow(f"no {names['text']!r} field; it has {', '.join(row.cells) or 'none'}")
        if isinstance(value, list) and not all(isinstance(token, str) for token in value):
            raise BrokenRow(f"{names['text']!r} holds {shorten(value)}, expected a string")
        text = self._readable(" ".join(value) if isinstance(value, list) else value, "text")
        doc = row.doc if names["text"] == "text" else None
        if doc is None and not self._options.keep_html and (shown := strip_html(text)) != text:
            source.warn("html", "HTML tags and entities are cleaned; --keep-html leaves them.")
            text = as_string(shown)
        if doc is None and (problem := size_problem(text)):
            raise BrokenRow(problem)
        found = {role: self._value(row, names[role], role) for role in _ROLES if role in names}
        kept = self._other_cells(row) if self._keep_all else {}
        for asked, name in self._kept.items():
            field = "date" if name == names.get("date") else None if name in self._columns else name
            own = {**found, "source": source.name}
            kept[asked] = own.get(field) if field else self._value(row, name, "group")
        return Record(text, source=source.name, line=row.line, doc=doc, columns=kept, **found)

    def _other_cells(self, row: Row) -> dict[str, Any]:
        """Those that the record does not hold under the same name. Doubles have 15 digits."""
        return {
            name: value
            if isinstance(value, int | float) and abs(value) < 1e15
            else self._value(row, name)
            for name, value in row.cells.items()
            if key(name) != key(self.names["text"]) and self.names.get(key(name)) != name
        }

    def _value(self, row: Row, name: str, role: str = "") -> str | None:
        """A bad cell breaks its row only if the user asked for its column."""
        try:
            text = self._readable(_cell(row, name), name)
            if role == "date":
                return parse_date(text, self._order)
            return cell_value(text) if role in ("label", "group") else text or None
        except ValueError as error:
            hint = ". --date-format sets the form of dates" * (role == "date")
            if self._given.get(role):
                raise BrokenRow(f"{error}{hint}") from None
            self._source.warn(
                f"bad {role}",
                f"{self._source.place(row.line)}: {error}{hint}. Such values of {name!r} are left "
                "empty.",
            )
            return None

    def _readable(self, value: Any, name: str) -> str:
        if UNREADABLE in (text := as_string(value)):
            raise BrokenRow(
                f"the {name} has bytes that are not valid {self._source.encoding}. Save the whole "
                "file as UTF-8, or name its encoding with --encoding"
            )
        return text

    def _find(self, given: str, values: dict[str, list[str]], flag: str) -> str:
        found = [name for name in values if name == given]
        found = found or [name for name in values if key(name) == key(given) != ""]
        found = found or [name for i, name in enumerate(values, 1) if str(i) == given]
        if len(found) != 1:
            raise InputError(f"{flag} is {given!r}, but {self._source.name} has:{_listing(values)}")
        return found[0]

    def _choose(self, role: str, values: dict[str, list[str]]) -> None:
        flag = f"--{role}-column"
        if given := self._given[role]:
            found, reason = [self._find(given, values, flag)], flag
        elif role == "text":
            found, reason = _text_columns(values)
            if len(found) != 1:
                raise InputError(
                    f"Cannot tell which column of {self._source.name} holds the text: "
                    + (f"it could be {' or '.join(map(repr, found))}" if found else "none does")
                    + f". Choose one with {flag} NAME. The columns are:{_listing(values)}"
                )
        else:
            named = [
                n for n in values if n not in self.names.values() and rank(n, role) is not None
            ]
            named.sort(key=lambda name: rank(name, role) or 0)
            found = [name for name in named if self._fits(role, name, values[name])]
            reason = "by its name" + (f"; {flag} could pick {found[1]!r}" if found[1:] else "")
            if role == "date" and named and not found and not key(named[0]).endswith("time"):
                self._source.warn(
                    "date",
                    f"the column {named[0]!r} does not hold dates in a known form, and is left "
                    f"out. To use it, pass {flag} and --date-format.",
                )
        if found:
            self.names[role] = found[0]
            self._source.notes[f"{role} column"] = f"{found[0]!r} ({reason})"

    def _fits(self, role: str, name: str, values: list[str]) -> bool:
        if role == "id":  # "product_id" repeats, so it does not name the document.
            return key(name) == "id" or len(set(values)) == len(values) > 0
        if role == "label":
            return True
        dates = [v for v in values if v.casefold() in MISSING or read_dates(v, self._order)]
        if key(name).endswith("time"):  # As in "response_time", whose numbers can look like years.
            dates = [value for value in dates if len(value) > 5]
        return 2 * len(dates) >= len(values)

    def _settle_order(self, table: Table, sample: list[str]) -> None:
        if sample and all(None in read_dates(text, None) for text in sample):
            return
        name = self.names["date"]
        self._order = find_order(as_string(_cell(row, name)) for row in table())
        if self._order:
            self._source.notes["date order"] = f"{self._order} (the dates allow no other)"
        for row in () if self._order else table():
            text = as_string(_cell(row, name))
            if len(readings := sorted(set(read_dates(text, None).values()))) > 1:
                message = (
                    f"at line {row.line}, the date {text!r} can be {' or '.join(readings)}, and no "
                    "other date shows the order. Pass --date-format dmy, mdy or ymd"
                )
                if self._given["date"]:
                    raise InputError(f"{self._source.name}: {message}.")
                self._source.warn("date", f"{message}; without that, dates are left out.")
                self._source.notes["date column"] = f"none: {name!r} needs --date-format"
                del self.names["date"]
                return


def _sample(table: Table) -> dict[str, list[str]]:
    """Each column's first values that are not empty."""
    values: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}  # JSON records may spell one field in several ways.
    for row in islice((row for row in table() if not row.problem), SAMPLE_ROWS):
        for name, value in row.cells.items():
            first = spellings.setdefault(key(name), name)
            column = values.setdefault(name if first in row.cells else first, [])
            if text := as_string(value)[:1000]:
                column.append(f"[{text}]" if isinstance(value, list) else text)
    return values


def _text_columns(values: dict[str, list[str]]) -> tuple[list[str], str]:
    """The columns that could hold the text, and why."""
    # A second column headed "text" is called "text (2)".
    if exact := [name for name in values if key(re.sub(r" \(\d+\)$", "", name)) == "text"]:
        return exact, "by its name"
    words = {name: _mean_words(column) for name, column in values.items()}
    free = [n for n in values if words[n] and all(rank(n, role) is None for role in _NOT_TEXT)]
    prose = [name for name in free if words[name] >= 3]
    # A list holds tokens if it is clearly longer than the sentences beside it, and otherwise tags.
    plain = [n for n in prose if not all(v[0] + v[-1] == "[]" for v in values[n])]
    prose = [n for n in prose if n in plain or all(words[n] > 1.25 * words[p] for p in plain)]
    if named := [name for name in values if words[name] and rank(name, "text") is not None]:
        # A name can mislead: a short "notes" beside a long "story".
        longest = max(words[name] for name in named)
        rivals = [name for name in prose if name not in named and words[name] > 2 * longest]
        return [name for name in named if words[name] >= min(2, longest)] + rivals, "by its name"
    # A column whose few values repeat holds categories.
    varied = [name for name in free if len(set(values[name])) >= 0.7 * len(values[name])]
    return prose or varied, f"the only column of {'sentences' if prose else 'words'}"


def _mean_words(values: list[str]) -> float:
    texts = [text for text in values if text.casefold() not in MISSING]
    if all(read_dates(text, None) for text in texts[:5]):
        return 0.0
    return sum(len(_WORD.findall(text)) for text in texts) / len(texts)


def _cell(row: Row, name: str, default: Any = None) -> Any:
    if name in row.cells:
        return row.cells[name]
    return next((value for other, value in row.cells.items() if key(other) == key(name)), default)


def _listing(values: dict[str, list[str]]) -> str:
    examples = (
        f"such as {shorten(column[0])}" if column else "empty" for column in values.values()
    )
    rows = enumerate(zip(values, examples, strict=True), 1)
    return "".join(f"\n  {i}. {name}, {example}" for i, (name, example) in rows) or " no columns."
