"""JSON and JSON Lines. Nested fields become columns with dotted names, such as "meta.date"."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from .encoding import damage
from .names import key, rank
from .records import InputError, ReadOptions, Row, shorten
from .sources import InputFile

# Not strict, because a raw tab or line break inside a string has only one meaning.
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_TOO_LARGE = "a number has thousands of digits, or brackets are nested too deep"
_Path = tuple[str, ...]


class JsonLinesTable:
    def __init__(self, source: InputFile) -> None:
        self.source = source

    def __iter__(self) -> Iterator[Row]:
        with self.source.open_text() as lines:
            for number, line in enumerate(lines, 1):
                if not (line := line.strip().lstrip("\ufeff")):
                    continue
                if problem := damage(line, self.source):
                    yield Row(number, {}, problem)
                    continue
                try:
                    yield _row(number, _DECODER.decode(line))
                except json.JSONDecodeError as error:
                    problem = f"not valid JSON ({error.msg.removesuffix(' at')}"
                    yield Row(number, {}, f"{problem} at column {error.colno})")
                except (ValueError, RecursionError):
                    yield Row(number, {}, _TOO_LARGE)


class JsonTable:
    """A list of records, at the top or under a key; a run of objects; or a table by columns."""

    def __init__(self, source: InputFile, options: ReadOptions) -> None:
        self.source = source
        self.path: _Path | None = ()
        with source.open_text() as stream:
            scanner = _Scanner(stream, source)
            if scanner.peek() != "{":
                return
            lists: dict[_Path, Any] = {}
            texts: Counter[_Path] = Counter()
            for path, listed, _, value in scanner.walk(()):
                if listed:
                    lists.setdefault(path, value)
                elif len(path) == 1 and isinstance(value, str):
                    texts[path] += 1
            if scanner.peek():
                return
        self.path = _choose_list(lists, [path[0] for path in texts], options, source)
        if self.path:
            source.notes["list"] = f"{'.'.join(self.path)!r} (--sheet picks another)"

    def __iter__(self) -> Iterator[Row]:
        with self.source.open_text() as stream:
            scanner = _Scanner(stream, self.source)
            if self.path is None:
                yield from _keyed_rows(scanner.value())
            while char := scanner.peek():
                if self.path or char == "[":
                    for path, listed, line, value in scanner.walk(()):
                        if listed and path == self.path:
                            yield _row(line, value)
                else:
                    yield _row(scanner.line, scanner.value())


def is_one_value_a_line(source: InputFile, usual: bool) -> bool:
    """Whether this is JSON Lines, since each is often saved under the other's extension."""
    with source.open_text() as stream:
        # A bounded read: a whole JSON file may be one line.
        lines = [line.strip() for line in stream.read(1 << 20).split("\n") if line.strip()]
    if not lines:
        return usual
    if re.match(r"\[\s*\{|\{$", lines[0]):
        return False
    if not _is_value(lines[0]):
        return usual and not lines[0].startswith("[")
    return len(lines) > 1 or (usual and not lines[0].startswith("["))


def starts_like_json(head: str) -> bool:
    """For a file whose name says nothing. `head` may end in the middle of a line."""
    if not re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^\n]*"\s*[,\]]', head):
        return False
    line, ended, _ = head.strip().partition("\n")
    return not ended or line.rstrip().endswith((",", "{", "[")) or _is_value(line)


def _is_value(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _choose_list(
    lists: dict[_Path, Any], fields: list[str], options: ReadOptions, source: InputFile
) -> _Path | None:
    """The list of records: () if the object is one record, None if its keys are the table."""

    def is_text(name: str) -> bool:
        if options.text_column:
            return key(name) == key(options.text_column)
        return rank(name, "text") is not None

    names = ", ".join(repr(".".join(path)) for path in list(lists)[:20]) or "none"
    if options.sheet is not None:
        for path in lists:
            if ".".join(path) == options.sheet:
                return path
        raise InputError(
            f"--sheet is {options.sheet!r}, but the lists in {source.name} are {names}."
        )
    records = [path for path, first in lists.items() if isinstance(first, dict)]
    with_text = [path for path in records if any(map(is_text, _flatten(lists[path])))]
    if not with_text and any(map(is_text, fields)):
        return ()
    chosen = with_text or records or (list(lists) if len(lists) == 1 else [])
    if len(chosen) > 1:
        raise InputError(
            f"{source.name} holds several lists of records: {names}. Choose one with --sheet NAME."
        )
    return chosen[0] if chosen else None


def _keyed_rows(table: dict[str, Any]) -> Iterator[Row]:
    """The layouts that cannot stream: pandas' "columns", "index" and "split", and {id: text}."""
    values = list(table.values())
    records: list[Any]
    if isinstance(table.get("columns"), list) and isinstance(table.get("data"), list):
        records = [dict(zip(table["columns"], row, strict=False)) for row in table["data"]]
    elif values and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        records = [dict(zip(table, row, strict=True)) for row in zip(*values, strict=True)]
    elif values and all(isinstance(value, dict) for value in values):
        if any(rank(name, "text") is not None for name in table) or all(
            index.isdigit() for index in values[0]
        ):
            records = [{name: table[name].get(index) for name in table} for index in values[0]]
        else:
            records = [{"id": name, **record} for name, record in table.items()]
    elif all(isinstance(value, str) for value in values):
        records = [{"id": name, "text": text} for name, text in table.items()]
    else:
        records = [table]
    return (_row(number, record) for number, record in enumerate(records, 1))


def _row(line: int, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(line, _flatten(value))
    if isinstance(value, str):
        return Row(line, {"text": value})
    return Row(line, {}, f"found {shorten(json.dumps(value))}, expected an object or a string")


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    cells = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells.update(_flatten(value, f"{prefix}{name}."))
        else:
            cells[f"{prefix}{name}"] = value
    return cells


class _Scanner:
    """Steps through brackets, and leaves each value to the json module.

    Streaming parsers give no line numbers, and refuse the NaN that Python writes for a gap.
    """

    def __init__(self, stream: IO[str], source: InputFile) -> None:
        self.stream, self.source = stream, source
        self.buffer, self.at, self.line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            match = _SPACE.match(self.buffer, self.at)
            self._advance(match.end() if match else self.at)
            if self.at < len(self.buffer) or not self._fill():
                return self.buffer[self.at : self.at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 16
                if cut and self._fill():
                    continue
                self._advance(error.pos)
                raise self._error(error.msg.removesuffix(" at")) from None
            except (ValueError, RecursionError):
                raise self._error(_TOO_LARGE) from None
            # A number may go on in the next block.
            if end < len(self.buffer) - 16 or not self._fill():
                if problem := damage(self.buffer[self.at : end], self.source):
                    raise InputError(f"{self.source.name}, line {self.line}: {problem}.")
                self._advance(end)
                return value

    def walk(self, path: _Path) -> Iterator[tuple[_Path, bool, int, Any]]:
        """(path, is in a list, line, value) for each list item and each plain field."""
        if self.peek() == "[":
            for _ in self._members("]"):
                yield path, True, self.line, self.value()
        elif self.peek() == "{":
            for _ in self._members("}"):
                name = self.value()
                self._expect(":")
                yield from self.walk((*path, str(name)))
        else:
            yield path, False, self.line, self.value()

    def _members(self, closer: str) -> Iterator[None]:
        self.at += 1
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self._expect(",")
        self.at += 1

    def _expect(self, char: str) -> None:
        if (found := self.peek()) != char:
            raise self._error(f"expected {char!r}, found {repr(found) if found else 'the end'}")
        self.at += 1

    def _advance(self, to: int) -> None:
        self.line += self.buffer.count("\n", self.at, to)
        self.at = to

    def _fill(self) -> bool:
        more = self.stream.read(max(1 << 16, len(self.buffer) - self.at))
        if more:
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        return bool(more)

    def _error(self, reason: str) -> InputError:
        return InputError(
            f"{self.source.name}, line {self.line}: not valid JSON ({reason}). Correct the file; "
            "if it holds one record a line, --format jsonl can go past broken ones."
        )
