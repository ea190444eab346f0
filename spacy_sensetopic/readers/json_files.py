"""JSON and JSON Lines. Nested fields become columns with dotted names, such as "meta.date"."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .cells import shorten
from .files import InputFile
from .limits import MAX_NESTING
from .names import has_text
from .records import InputError, ReadOptions, Row

# Not strict, because a raw tab or line break inside a string has only one meaning.
_DECODER = json.JSONDecoder(strict=False)
_VALUE_START = re.compile(r"[^\s\ufeff]")
_NEXT_BRACKET = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^][{}"]++)*+([][{}]?)', re.DOTALL)


def json_kind(head: str, named: str | None) -> str | None:
    """ "json", "jsonl" or None by a file's start, since each is saved under the other's name."""
    line, ended, rest = head.rstrip().partition("\n")
    try:
        whole = len(list(_values(line))) == 1
    except ValueError:
        whole = False
    if not named:
        starts = re.match(r'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*"\s*[,\]]', head)
        if not starts or (ended and not whole and line.rstrip()[-1] not in ",{["):
            return None
    if re.match(r"\[\s*(\{|$)|\{\s*$", line) or (line.startswith("[") and not (whole and rest)):
        return "json"
    return "jsonl" if whole and rest else named or "json"


def json_lines_rows(source: InputFile, options: ReadOptions) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        try:
            yield from [_row(number, value) for value in _values(line)]
        except ValueError as error:
            yield Row(number, {}, _problem(error))


def json_rows(source: InputFile, options: ReadOptions) -> Iterator[Row]:
    try:
        values = list(_values(source.read()))
    except ValueError as error:
        raise InputError(
            f"{source.name}, line {getattr(error, 'lineno', 1)}: {_problem(error)}. Correct the "
            "file; if it holds one record a line, --format jsonl can go past broken ones."
        ) from None
    if len(values) == 1 and isinstance(values[0], dict):
        values = [_records(values[0], source, options)]
    records = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return (_row(number, record) for number, record in enumerate(records, 1))


def _values(text: str) -> Iterator[Any]:
    """Mostly one; tools such as jq write several in a row."""
    depth = end = 0
    for found in _NEXT_BRACKET.finditer(text) if sum(map(text.count, "[{")) > MAX_NESTING else ():
        depth += 1 if found[1] in ("[", "{") else -1
        if depth > MAX_NESTING:
            problem = f"brackets are nested deeper than the limit of {MAX_NESTING}"
            raise json.JSONDecodeError(problem, text, found.start(1))
    while start := _VALUE_START.search(text, end):
        value, end = _DECODER.raw_decode(text, start.start())
        yield value


def _problem(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "a number has thousands of digits"


def _records(top: dict[str, Any], source: InputFile, options: ReadOptions) -> list[Any]:
    """The records of a file that is one object: a list under a key, pandas' layouts, or itself."""
    asked = options.text_column
    lists = {name: v for name, v in _flatten(top).items() if isinstance(v, list) and v}
    strings = {name: value for name, value in top.items() if isinstance(value, str)}
    tables = [name for name in lists if isinstance(lists[name][0], dict)]
    chosen = [name for name in tables if has_text(_flatten(lists[name][0]), asked)]
    if options.sheet:
        chosen = [options.sheet]
    elif not chosen and has_text(strings, asked):
        return [top]
    elif {"columns", "data"} <= lists.keys() and not tables:
        names = list(map(str, top["columns"]))
        fits = [isinstance(row, list) and len(row) == len(names) for row in top["data"]]
        rows = zip(top["data"], fits, strict=True)
        return [dict(zip(names, row, strict=True)) if fit else [row] for row, fit in rows]
    elif not tables and lists == top and len(set(map(len, lists.values()))) == 1 < len(top):
        return [dict(zip(top, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    elif not chosen:  # Strings that are shorter than a sentence beside them are a record's tags.
        longest = max((len(text) for text in strings.values() if " " in text), default=0)
        chosen = tables or [n for n in lists if max(len(str(item)) for item in lists[n]) > longest]
    if len(chosen) > 1 or not lists.keys() >= set(chosen):
        raise InputError(
            f"The lists in {source.name} are {', '.join(map(repr, list(lists)[:20])) or 'none'}. "
            "Choose one with --sheet NAME."
        )
    if chosen:
        source.note("list", repr(chosen[0]), "--sheet", options.sheet)
        if not options.sheet and (len(tables) > 1 or has_text(strings, asked)):
            source.warn("sheet", f"only the list {chosen[0]!r} is read; --sheet picks another.")
        return lists[chosen[0]]
    values = list(top.values())
    if not any(values):
        return []
    if all(isinstance(value, dict) for value in values):
        if not has_text(top, asked) and not all(map(str.isdigit, values[0])):
            return [{"id": name, **record} for name, record in top.items()]
        index = dict.fromkeys(row for column in values for row in column)
        return [{name: top[name].get(row) for name in top} for row in index]
    if strings != top:
        return [top]
    if options.id_column != "id" and len(top) < 30 and not all(re.search(r"[\d.]", n) for n in top):
        raise InputError(
            f"{source.name} is one object with the fields {', '.join(map(repr, top))}. If it is "
            "one document, pass --text-column NAME; if each field is one, pass --id-column id."
        )
    return [{"id": name, "text": text} for name, text in top.items()]


def _row(line: int, value: Any) -> Row:
    if isinstance(value, dict | str):
        return Row(line, _flatten(value) if isinstance(value, dict) else {"text": value})
    return Row(line, {}, f"found {shorten(json.dumps(value))}, expected an object or a string")


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    cells = {}
    for name, value in record.items():
        nested = isinstance(value, dict)
        cells.update(_flatten(value, f"{prefix}{name}.") if nested else {prefix + name: value})
    return cells
