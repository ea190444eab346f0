"""CSV and TSV. CleverCSV finds the delimiter, and Python's csv module reads it strictly."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from operator import eq

from .files import InputFile
from .header import SAMPLE_ROWS, find_header, is_one_column
from .limits import MAX_ROW_CHARACTERS
from .records import InputError, ReadOptions, Row, Table

# Of marks that fit a short table equally well, the first is taken: it is the rarer in prose.
DELIMITERS = {"\t": "tab", "|": "bar", ";": "semicolon", ",": "comma"}
_NONE = "\uffff"  # The delimiter of a table with one column: no text has it.
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n?')
_QUOTE_HINT = "If such marks are just text in this file, pass --quote none"
_UNCLOSED = (
    f'a quotation mark is not closed, or stands undoubled in a "quoted" cell. {_QUOTE_HINT}; if '
    "a backslash stands before them, pass --escape backslash"
)
_SNIFFED_CHARACTERS = 30_000  # CleverCSV takes a tenth of a second for these.


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quote: str
    escapes: bool

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(
            map(self._keep_paths, lines) if self.escapes else lines,
            delimiter=self.delimiter,
            quotechar=None if self.quote == "none" else self.quote,
            escapechar="\\" if self.escapes else None,
            skipinitialspace=self.delimiter != " ",
            strict=True,
        )

    def _keep_paths(self, line: str) -> str:
        """A backslash before a plain sign shows that this writer escapes only quotation marks."""
        if re.search(rf"\\[^\n{re.escape(self.quote + self.delimiter)}]", line.replace("\\\\", "")):
            return re.sub(rf"\\(?!{re.escape(self.quote)})", r"\\\\", line)
        return line


def open_delimited(source: InputFile, options: ReadOptions) -> Table:
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    # The default refuses cells over 128 kB. There is no setting for one reader alone.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    head = source.head()
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    given = options.delimiter or (hint and hint[1])
    text = "".join(head[bool(hint) :])[:_SNIFFED_CHARACTERS].replace("\0", "")
    # CleverCSV's whole detector also scores the cells' types, and so prefers prose cut at commas.
    escape = "\\" * (options.escape == "backslash")
    dialects = [SimpleDialect(mark, quote, escape) for quote in "\"'" for mark in DELIMITERS]
    delimiter = str(given or max(dialects, key=partial(pattern_score, text)).delimiter)
    dialect = _Dialect(delimiter.replace("none", _NONE), options.quote or '"', bool(escape))

    def grid(lines: Iterable[str], dialect: _Dialect, width: int = 0) -> Iterator[Row]:
        return islice(_parse(lines, dialect, width, source), bool(hint), None)

    # Databases write \" where the standard has "", perhaps first far down the file.
    late = (line for line in source.lines() if f"\\{dialect.quote}" in line)
    if not options.escape and (tried := head if "\\" in text else list(islice(late, SAMPLE_ROWS))):
        rows = {d: list(grid(tried, d)) for d in (dialect, replace(dialect, escapes=True))}
        faults = {
            d: (sum(bool(r.problem) for r in rows[d]), len({len(r.cells) for r in rows[d]}))
            for d in rows
        }
        dialect = min(rows, key=faults.__getitem__)
        if eq(*faults.values()) and not eq(*rows.values()):
            source.warn("escape", "backslashes are read as text; --escape backslash changes that.")
    header = find_header(grid(head, dialect), source, options)
    if not given and is_one_column(header, head, delimiter, source):
        dialect = replace(dialect, delimiter=_NONE)
        header = find_header(grid(head, dialect), source, options)
    if not options.quote and _has_single_quotes(text, dialect.delimiter, len(header.sample)):
        raise InputError(
            f"{source.name} has cells between apostrophes. If those are quotation marks, pass "
            "--quote \"'\"; if they are text, pass --quote '\"'."
        )
    shown = {**DELIMITERS, _NONE: "none"}.get(dialect.delimiter, repr(dialect.delimiter))
    source.note("delimiter", shown, "--delimiter", options.delimiter)
    header.explain(source, options)
    return lambda: header.rows(grid(source.lines(), dialect, len(header.names)), source)


def _has_single_quotes(text: str, delimiter: str, rows: int) -> bool:
    """Whether apostrophes enclose a cell in each row, or a cell that would need quotation marks."""
    edge = re.escape(delimiter)
    quoted = rf"""(?m)(?:^|{edge}) ?(?:"(?:[^"]|"")*+"|'((?:[^']|'')++)'(?=$|{edge}))"""
    cells = list(filter(None, re.findall(quoted, text)))
    marks = "[,;|\t]" if delimiter == _NONE else edge
    return len(cells) >= max(1, rows - 1) or bool(re.search(f"{marks}|\n|''", " ".join(cells)))


def _parse(lines: Iterable[str], dialect: _Dialect, width: int, source: InputFile) -> Iterator[Row]:
    """Rows with their first line. After a broken row, reading goes on at its second line."""
    stream, again, used = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while (text := again.popleft() if again else next(stream, None)) is not None:
            used.append(text)
            yield text

    reader, line = dialect.reader(feed()), 1
    while True:
        used.clear()
        try:
            if (cells := next(reader, None)) is None:
                return
            if len(used) > 1 and width > 1 and _are_rows(used, dialect.delimiter, width):
                if dialect.delimiter == "\t":
                    raise csv.Error
                source.warn("quote", f"quotation marks join lines from {line} on. {_QUOTE_HINT}.")
            yield Row(line, cells if used[0].strip() else [])
            line += len(used)
        except csv.Error:
            cells = _mended(used[0], dialect, width)
            too_long = f"the row passes the limit of {MAX_ROW_CHARACTERS:,} characters, or "
            problem = too_long * (sum(map(len, used)) > MAX_ROW_CHARACTERS) + _UNCLOSED
            yield Row(line, cells) if cells else Row(line, [], problem)
            again.extendleft(reversed(used[1:]))
            reader, line = dialect.reader(feed()), line + 1


def _mended(line: str, dialect: _Dialect, width: int) -> list[str] | None:
    """The cells of a line that breaks the standard in a way that has one meaning."""
    padding = rf"(?<={re.escape(dialect.quote)}) +(?={re.escape(dialect.delimiter)}|$)"
    try:
        return next(dialect.reader([re.sub(padding, "", line)]))
    except csv.Error:  # Most programs write TSV without quoting, so the marks may just be text.
        bare = line.rstrip("\n").split("\t")
        return bare if dialect.delimiter == "\t" and len(bare) == (width or 2) else None


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether two stray quotation marks have joined rows: each line has a row's shape."""
    shapes = [[cell.strip().isdigit() for cell in line.split(delimiter)] for line in lines]
    alike = (delimiter == "\t" or any(shapes[0])) and 2 * shapes.count(shapes[0]) > len(lines)
    return alike and all(len(shape) == width for shape in shapes)
