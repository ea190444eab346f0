"""Codebooks and coded rows, as people keep them in spreadsheets."""

import json
import logging
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..readers import InputError, Reader, ReadOptions, Record, cell_value, read_rows
from ..readers.cells import as_string, shorten
from ..readers.names import key, rank
from ..writers import write_table
from .book import Codebook

logger = logging.getLogger(__name__)

_COLUMN_PREFIX = "code:"  # Of the column that `annotate` gives each code.
_SEPARATORS = ",;|\n，；、"
_CODES_COLUMN = re.compile(r"(code|label|tag|theme|categor(y|ie))(s|names)?\d*")
_TICKED = {"1", "x", "y", "yes", "true", "✓", "✔"}
_UNTICKED = {"0", "-", "n", "no", "false", "none"}


def split_list(cell: str, whole: Collection[str] = ()) -> list[str]:
    """The items of a cell. Those in `whole` may have a comma of their own."""
    known = "".join(f"{re.escape(name)}|" for name in sorted(whole, key=len, reverse=True))
    items = re.findall(rf"(?i)\s*({known}[^{_SEPARATORS}]+?)\s*(?:[{_SEPARATORS}]|$)", cell)
    return [i for item in items if (i := item if item in whole else item.strip(" []\"'“”"))]


def read_codebook(path: Path) -> dict[str, list[str]]:
    """Each code's keywords, from a table with those two columns or from a JSON object."""
    if path.suffix.lower() == ".json" and path.read_bytes().lstrip()[:1] != b"[":
        try:
            pairs = json.loads(path.read_bytes(), object_pairs_hook=list)
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON ({error}). Correct the file.") from None
        rows = [(line, [name, words]) for line, (name, words) in enumerate(pairs, 1)]
    else:
        rows = _codebook_rows(path)
    book: dict[str, list[str]] = {}
    for line, cells in rows:
        name, *keywords = map(as_string, cells)
        if name.casefold() in ("", *map(str.casefold, book)):
            problem = f"{name!r} is there twice" if name else "the code's name is empty"
            raise InputError(f"{path}, row {line}: {problem}. Give each code one row and a name.")
        book[name] = split_list("\n".join(keywords))
    if not book:
        raise InputError(f"{path} has no codes. Give each a row, with its name and its keywords.")
    return book


def _codebook_rows(path: Path) -> list[tuple[int, list[Any]]]:
    rows = read_rows(path, ReadOptions(text_column="keywords"))
    columns = list(rows[0].cells) if rows else []
    names = [column for column in columns if rank(column, "code") is not None]
    names = sorted(names, key=lambda column: rank(column, "code") or 0) or columns[:1]
    # A column of numbers beside one of names only counts the codes.
    names.sort(key=lambda column: all(as_string(r.cells.get(column)).isdigit() for r in rows))
    listed = [column for column in columns if rank(column, "keywords") is not None]
    if rows and not listed and rank(names[0], "code") is None:
        raise InputError(
            f"{path} has the columns {shorten(', '.join(columns))}. Head the codes' names with "
            "'code', and their keywords with 'keywords'."
        )
    found = []
    for line, cells, problem, _ in rows:
        if problem and not any(cells.values()):
            raise InputError(f"{path}, row {line}: {problem}.")
        # Keywords may run on under no heading, one to a cell.
        more = [c for c in cells if c.isdigit() and listed and c not in names]
        if any(values := [cells.get(column) for column in (names[0], *listed, *more)]):
            found.append((line, values))
    return found


def read_coded(
    path: Path, known: Sequence[str], options: ReadOptions, column: str | None = None
) -> tuple[list[str], list[list[str]]]:
    """Texts and their codes, from `column` or else from whichever columns hold codes.

    Rows after the last one that has any mark are not coded yet, and are left out.
    """
    records = list(
        Reader(path, replace(options, label_column="none", date_column="none"), keep=True)
    )
    if not any(record.text for record in records):
        raise InputError(f"{path} has no texts. `sensetopic inspect` shows which column is read.")
    names = dict.fromkeys(name for record in records for name in record.columns)
    table = {name: [cell_value(r.columns.get(name)) or "" for r in records] for name in names}
    ticked, listed = _code_columns(table, known, column)
    if not ticked and not listed:
        raise InputError(
            f"{path} names no known column of codes; besides the text it has "
            f"{', '.join(map(repr, table)) or 'none'}. List each row's codes under 'codes', name "
            "that column with --codes-column, or head a column with each code's name."
        )
    codes: list[list[str]] = [[] for _ in records]
    for name in listed:
        for own, cell in zip(codes, table[name], strict=True):
            own += [] if cell.lower() in _UNTICKED else split_list(cell, known)
    for name, code in ticked.items():
        for own, record, cell in zip(codes, records, table[name], strict=True):
            if cell and cell.lower() not in _TICKED | _UNTICKED:
                raise InputError(
                    f"{path}, row {record.line}: {name!r} holds {shorten(cell)}; expected 1 or x "
                    "where the code applies, and 0 or nothing where it does not."
                )
            own += [code] * (cell.lower() in _TICKED)
    marked = [row for row in range(len(records)) if any(table[n][row] for n in (*ticked, *listed))]
    if not marked:
        raise InputError(f"No row of {path} is coded. Where no code applies, write 'none'.")
    if left := len(records) - (end := marked[-1] + 1):
        logger.warning(
            f"{path}: the last {left:,} rows are blank, so they are taken as not coded yet. Where "
            "no code applies, write 'none'."
        )
    # Our own CSV files put an apostrophe before a text that looks like a formula.
    return [re.sub(r"^'(?=[=+\-@])", "", r.text) for r in records[:end]], codes[:end]


def result_columns(
    book: Codebook, texts: list[str], found: list[dict[str, float]]
) -> Iterator[dict[str, Any]]:
    """For each text the codes `found`, and for each code 1 or 0 and the clause that earned it."""
    blank: dict[str, Any] = {_COLUMN_PREFIX + name: 0 for name in book.names}
    blank |= {f"clause:{name}": None for name in book.names}
    evidence = book.evidence([t if codes else "" for t, codes in zip(texts, found, strict=True)])
    for codes, clauses in zip(found, evidence, strict=True):
        sure = " ".join(map(str, codes.values()))
        row = {"code_names": "; ".join(codes), "code_confidences": sure, **blank}
        for name in codes:
            row[_COLUMN_PREFIX + name], row[f"clause:{name}"] = 1, clauses[name]
        yield row


def is_filled_in(path: Path) -> bool:
    """Whether a file of doubts has the user's work in it."""
    return path.is_file() and any(row.cells.get("codes") for row in read_rows(path, ReadOptions()))


def write_doubts(records: Sequence[Record], book: Codebook, path: Path) -> None:
    """Rows for `read_coded`, once their empty `codes` are filled in."""
    found = book.confidences([record.text for record in records])
    rows = (
        {"id": one.id, "text": one.text, "codes": None, "suggested_codes": "; ".join(codes)}
        for one, codes in zip(records, found, strict=True)
    )
    write_table(rows, path, ["id", "text", "codes", "suggested_codes"])


def _code_columns(
    table: dict[str, list[str]], known: Sequence[str], asked: str | None
) -> tuple[dict[str, str], list[str]]:
    """Either the columns that are ticked, with the code of each, or those that list codes."""
    if asked:
        return {}, [name for name in table if key(name) == key(asked)]
    if ours := [name for name in table if name.startswith(_COLUMN_PREFIX)]:
        return {name: name.removeprefix(_COLUMN_PREFIX).strip() for name in ours}, []
    values = {name: set(map(str.lower, filter(None, cells))) for name, cells in table.items()}
    ticks = [name for name, seen in values.items() if seen and seen <= _TICKED | _UNTICKED]
    codes = {key(code) or code: code for code in known}
    named = {name: codes[own] for name in table if (own := key(name) or name) in codes}
    listed = [name for name in table if _CODES_COLUMN.fullmatch(key(name))]
    usual = [name for name in listed if key(name).startswith("code")]
    if usual and not named.keys() & ticks:
        return {}, usual
    if named and (others := [name for name in ticks if name not in named]):
        logger.warning(
            f"Left out {', '.join(map(repr, others))}, which the codebook does not have."
        )
    if named or (not known and len(ticks) > bool(listed)):
        return named or {name: name for name in ticks}, []
    return {}, listed[:1]
