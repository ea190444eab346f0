"""CSV and TSV. CleverCSV finds the dialect, and Python's csv module reads it strictly."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from operator import eq

from .files import InputFile
from .header import SAMPLE_ROWS, TITLE_ROWS, Header, find_header, is_blank
from .limits import MAX_ROW_CHARACTERS
from .names import is_known, key
from .records import InputError, ReadOptions, Row, Table

_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_NONE = "\uffff"  # The delimiter of a table with one column: no text has it.
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n?')
_NAME = re.compile(r"([\w.#/()-]+( [\w.#/()-]+){0,2})?|.*\?")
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
    escapes: bool = False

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
    from clevercsv import Detector

    # The default refuses cells over 128 kB. There is no setting for one reader alone.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    head = source.head()
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    given = options.delimiter or (hint and hint[1])
    choices = [given] if given else named_delimiters(head[:TITLE_ROWS], options)
    tabbed = all("\t" in line for line in head[:3])  # Prose has commas, but hardly tabs.
    choices = choices or (["\t"] if tabbed else [*_DELIMITERS])
    text = "".join(line[:2000].rstrip("\n") + "\n" for line in head[bool(hint) :]).replace("\0", "")
    found = Detector().detect(text[: text.rfind("\n", 0, _SNIFFED_CHARACTERS)], delimiters=choices)
    usual = "\t" if source.kind == "tsv" and "\t" in choices else choices[0]
    delimiter = given or (found and found.delimiter) or usual
    dialect = _Dialect(
        delimiter.replace("none", _NONE), options.quote or '"', options.escape == "backslash"
    )

    def grid(lines: Iterable[str], dialect: _Dialect, width: int = 0) -> Iterator[Row]:
        rows = islice(_parse(lines, dialect, width, source), bool(hint), None)
        return (row for row in rows if row.problem or not is_blank(row.cells))

    # Databases write \" where the standard has "", perhaps first far down the file.
    late = (line for line in source.lines() if f"\\{dialect.quote}" in line)
    if not options.escape and (tried := head if "\\" in text else list(islice(late, SAMPLE_ROWS))):
        rows = {d: list(grid(tried, d)) for d in (dialect, replace(dialect, escapes=True))}
        broken = {d: sum(bool(row.problem) for row in rows[d]) for d in rows}
        likely = bool(found and found.escapechar == "\\" and delimiter != "\t")
        dialect = min(rows, key=lambda d: (broken[d], d.escapes != likely))
        if eq(*broken.values()) and not eq(*rows.values()):
            role, other = ("escapes", "none") if dialect.escapes else ("text", "backslash")
            source.warn("escape", f"backslashes are read as {role}; --escape {other} changes that.")
    sample = list(islice(grid(head, dialect), SAMPLE_ROWS))
    header = find_header(sample, source, options)
    if sample and not given and _is_prose(head, sample, header, dialect.delimiter, source):
        dialect = replace(dialect, delimiter=_NONE)
        header = find_header(list(islice(grid(head, dialect), SAMPLE_ROWS)), source, options)
    if not options.quote and _has_single_quotes(text, dialect.delimiter, len(sample)):
        raise InputError(
            f"{source.name} has cells between apostrophes. If those are quotation marks, pass "
            "--quote \"'\"; if they are text, pass --quote '\"'."
        )
    shown = {**_DELIMITERS, _NONE: "none"}.get(dialect.delimiter, repr(dialect.delimiter))
    source.note("delimiter", shown, "--delimiter", options.delimiter)
    header.explain(source, options)
    return lambda: header.rows(grid(source.lines(), dialect, len(header.names)), source)


def named_delimiters(lines: list[str], options: ReadOptions) -> list[str]:
    """Those that cut one of `lines`, the first that any does, into usual column names."""

    def gives_names(line: str, delimiter: str) -> bool:
        cells = [cell.strip(" \"'\n") for cell in line[:10_000].split(delimiter)]
        known = sum(is_known(c) or key(c) == key(options.text_column or "") != "" for c in cells)
        # "Thanks, comments welcome" is a sentence; names are not followed by a space.
        doubts = (f"{delimiter} " in line) + (not all(map(_NAME.fullmatch, cells)))
        return len(cells) > 1 and known > doubts

    found = ([d for d in _DELIMITERS if gives_names(line, d)] for line in lines)
    return next(filter(None, found), [])


def _is_prose(
    head: list[str], sample: list[Row], header: Header, delimiter: str, source: InputFile
) -> bool:
    """Whether this is one column of texts, whose commas CleverCSV has taken for delimiters."""
    if header.evidence and header.cells[1:]:
        return False
    if len(sample[0].cells) == 1 and is_known(sample[0].cells[0].strip()):
        return True
    # In prose a space follows, except in a number such as 1,200.
    line, edge = head[(header.line or sample[0].line) - 1], re.escape(delimiter)
    prose = not re.search(rf'^\d+{edge}|{edge}(?! [^"]|(?<=\d,)\d{{3}}\b)', line)
    even = len(sample) > 1 and all(len(row.cells) == len(sample[0].cells) > 1 for row in sample)
    # One cell just above a doubtful header may be a title, or the name of the only column.
    titled = len(sample[0].cells) == 1 and header.line == sample[0].line + 1
    if even if prose else titled:
        raise InputError(
            f"If {delimiter!r} parts the columns of {source.name}, pass --delimiter {delimiter!r}; "
            "if each line is one text, pass --delimiter none."
        )
    return prose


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
    delimiter, quote = dialect.delimiter, re.escape(dialect.quote)
    padding = re.compile(rf"(?<={quote}) +(?={re.escape(delimiter)}|$)")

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
            if len(used) > 1 and width > 1 and _are_rows(used, delimiter, width):
                if delimiter == "\t":
                    raise csv.Error
                source.warn("quote", f"quotation marks join lines from {line} on. {_QUOTE_HINT}.")
            yield Row(line, cells)
            line += len(used)
        except csv.Error:
            try:  # Spaces after a closing quotation mark are no fault.
                row = Row(line, next(dialect.reader([padding.sub("", used[0])])))
            except csv.Error:
                too_long = f"the row passes the limit of {MAX_ROW_CHARACTERS:,} characters, or "
                row = Row(
                    line, [], too_long * (sum(map(len, used)) > MAX_ROW_CHARACTERS) + _UNCLOSED
                )
            # Most programs write TSV without quoting, so a quotation mark there may just be text.
            bare = delimiter == "\t" and used[0].count("\t") + 1 == (width or 2 * ("\t" in used[0]))
            yield Row(line, used[0].rstrip("\n").split("\t")) if bare and row.problem else row
            again.extendleft(reversed(used[1:]))
            reader, line = dialect.reader(feed()), line + 1


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether two stray quotation marks have joined rows: each line has a row's shape."""
    shapes = [[cell.strip().isdigit() for cell in line.split(delimiter)] for line in lines]
    alike = (delimiter == "\t" or any(shapes[0])) and 2 * shapes.count(shapes[0]) > len(lines)
    return alike and all(len(shape) == width for shape in shapes)
