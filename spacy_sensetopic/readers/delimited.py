"""CSV and TSV."""

from __future__ import annotations

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .encoding import damage
from .header import SAMPLE_ROWS, GridRow, Header, explain, find_header, is_blank, name_cells
from .names import is_known, key
from .records import InputError, ReadOptions, Row
from .sources import InputFile

_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
# For a table of one column, whose commas are part of the text. It is not a character of any text.
_NO_DELIMITER = "\uffff"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n?')


class _Dialect(NamedTuple):
    delimiter: str
    escape: str | None = None


class DelimitedTable:
    def __init__(self, source: InputFile, options: ReadOptions, usual: str = ",") -> None:
        # The default refuses cells over 128 kB. There is no setting for one reader alone.
        csv.field_size_limit(2**31 - 1)
        self.source = source
        lines = _head(source)
        hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
        self._hinted = hint is not None
        if hint:
            lines[0] = "\n"
        delimiter = options.delimiter or (hint and hint.group(1))
        if delimiter:
            reason = "--delimiter" if options.delimiter else "the file's sep= line"
        else:
            delimiter, reason = _find_delimiter(lines, options, usual, source.name), "detected"
        self.dialect = _find_escape(lines, delimiter)
        self.header = find_header(_sample(lines, self.dialect), options, source.name)
        shown = _DELIMITERS.get(delimiter, repr(delimiter))
        source.notes["delimiter"] = (
            "none (one column)" if delimiter == _NO_DELIMITER else f"{shown} ({reason})"
        )
        explain(self.header, source, options)

    def __iter__(self) -> Iterator[Row]:
        return name_cells(self._grid(), self.header, self.source, ragged=False)

    def _grid(self) -> Iterator[GridRow]:
        with self.source.open_text() as lines:
            for row in _parse(lines, self.dialect, len(self.header.names)):
                if not (self._hinted and row.line == 1):
                    problem = row.problem or damage("".join(row.cells), self.source)
                    yield GridRow(row.line, row.cells, problem)


def starts_like_table(head: str) -> str | None:
    """ "csv" or "tsv" if the first line is a header with a usual name, as in Excel's .txt files."""
    line, _, rest = head.lstrip().partition("\n")
    if _EXCEL_HINT.fullmatch(line):
        return "csv"
    for delimiter in _DELIMITERS:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        named = all(re.fullmatch(r"([\w.#/()-]+( [\w.#/()-]+){0,2})?", c.strip()) for c in cells)
        known = sum(is_known(cell.strip()) for cell in cells)
        # "Thanks, comments welcome" is a sentence; names are not followed by a space.
        if (
            len(cells) > 1
            and delimiter in rest
            and named
            and known >= (2 if f"{delimiter} " in line else 1)
        ):
            return "tsv" if delimiter == "\t" else "csv"
    return None


def _head(source: InputFile) -> list[str]:
    lines, size = [], 0
    with source.open_text() as stream:
        for line in stream:
            lines.append(line)
            size += len(line)
            if len(lines) >= 5000 or (size > 200_000 and len(lines) >= SAMPLE_ROWS):
                break
    return lines


def _parse(lines: Iterable[str], dialect: _Dialect, width: int = 0) -> Iterator[GridRow]:
    """Rows with their first line. After a broken row, reading goes on at its second line."""
    stream = iter(lines)
    again: deque[str] = deque()
    used: list[str] = []

    def feed() -> Iterator[str]:
        while (text := again.popleft() if again else next(stream, None)) is not None:
            used.append(text)
            yield text

    def start() -> Iterator[list[str]]:
        return csv.reader(
            feed(),
            delimiter=dialect.delimiter,
            escapechar=dialect.escape,
            skipinitialspace=dialect.delimiter != " ",
            strict=True,
        )

    # Most programs write TSV without quoting, so a quotation mark there may just be text.
    bare = dialect.delimiter == "\t" and width > 1
    reader, line = start(), 1
    while True:
        used.clear()
        try:
            cells = next(reader, None)
            if cells is None:
                return
            swallowed = bare and len(used) > 1 and _are_rows(used, width)
        except csv.Error:
            cells, swallowed = [], True
        if not swallowed:
            yield GridRow(line, cells)
            line += len(used)
            continue
        first = used[0].rstrip("\n")
        if bare and first.count("\t") == width - 1:
            yield GridRow(line, first.split("\t"))
        elif len(used) == 1 and (padded := _padded(first, dialect.delimiter)):
            yield GridRow(line, padded)
        else:
            problem = 'a quotation mark is not closed, or stands undoubled in a "quoted" cell'
            yield GridRow(line, [], problem)
        again.extendleft(reversed(used[1:]))
        reader, line = start(), line + 1


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether the lines of what parsed as one quoted TSV row are each a row, like the first."""
    shapes = [[cell.strip().isdigit() for cell in line.split("\t")] for line in lines]
    alike = shapes[1:].count(shapes[0])
    return all(len(shape) == width for shape in shapes) and 2 * alike >= len(lines) - 1


def _padded(line: str, delimiter: str) -> list[str] | None:
    """The cells of a line whose only fault is spaces after closing quotation marks."""
    tight = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line)
    try:
        return next(csv.reader([tight], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _sample(lines: list[str], dialect: _Dialect) -> list[GridRow]:
    tabs = Counter(line.count("\t") for line in lines if line.strip())
    width = max(tabs, key=lambda number: (tabs[number], number), default=0) + 1
    rows = (row for row in _parse(lines, dialect, width) if row.problem or not is_blank(row.cells))
    return list(islice(rows, SAMPLE_ROWS))


def _find_escape(lines: list[str], delimiter: str) -> _Dialect:
    """Database exports write \\" where the standard doubles the mark."""
    plain, escaped = _Dialect(delimiter), _Dialect(delimiter, "\\")
    if not any('\\"' in line for line in lines):
        return plain
    return min(plain, escaped, key=lambda d: sum(bool(r.problem) for r in _parse(lines, d)))


def _find_delimiter(lines: list[str], options: ReadOptions, usual: str, where: str) -> str:
    """Usual column names decide; failing those, the rows' regularity does."""
    wanted = key(options.text_column or "")
    scores: dict[str, tuple[int, bool]] = {}
    for delimiter in (*_DELIMITERS, _NO_DELIMITER):
        if delimiter != _NO_DELIMITER and not any(delimiter in line for line in lines):
            continue
        sample = _sample(lines, _find_escape(lines, delimiter))
        try:
            header = find_header(sample, options, where)
        except InputError:
            continue
        if len(header.names) < 2 and delimiter != _NO_DELIMITER:
            continue
        known = header.known + (bool(wanted) and wanted in map(key, header.cells))
        if delimiter == _NO_DELIMITER and any(d in "".join(header.cells) for d in _DELIMITERS):
            known = 0
        regular = _is_regular(sample, header) and delimiter != _NO_DELIMITER
        if known or regular:
            scores[delimiter] = (known, regular)
    best = [delimiter for delimiter in scores if scores[delimiter] == max(scores.values())]
    if len(best) > 1:
        from clevercsv import Detector

        dialect = Detector().detect("".join(lines)[:20_000], delimiters=best)
        if dialect is not None and dialect.delimiter in best:
            return str(dialect.delimiter)
    if best:
        return usual if usual in best else best[0]
    # Irregular rows under a first line like "a,b,c" are a broken table, not a column of texts.
    first = next((line for line in lines if line.strip()), "")
    tight = {d: len(re.findall(rf"{re.escape(d)}[^\s\d]", first)) for d in (usual, *_DELIMITERS)}
    return max(tight, key=tight.__getitem__) if any(tight.values()) else _NO_DELIMITER


def _is_regular(sample: list[GridRow], header: Header) -> bool:
    rows = [row for row in sample if row.line >= header.start]
    return sum(len(row.cells) == len(header.names) for row in rows) >= 0.8 * len(rows) > 0
