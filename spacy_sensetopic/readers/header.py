"""Find the header of a grid (CSV, TSV or a worksheet), and name the cells below it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise, zip_longest
from statistics import multimode
from typing import Any

from .cells import as_string, shorten
from .dates import MISSING
from .files import InputFile
from .names import is_known, key
from .records import InputError, ReadOptions, Row

SAMPLE_ROWS = 200
_TITLE_ROWS = 30
_NUMERIC = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+-]*(%|[AP]M)?")
_YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(r"[-–$€£¥%#]*|\([^\d\s()]{1,4}\)|\[[^\d\s\]]{1,4}\]")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|итого|合计|总计):?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """`cells` is empty, and `line` is 0, for a table without a header. Data begins after `end`.

    `evidence` is 2 if usual names or the user show the header, 1 if it is likely, and 0 if not.
    `sample` has the first rows that are not blank. With `gaps`, a blank row is an empty answer.
    """

    names: list[str]
    cells: list[str]
    line: int
    end: int
    titles: list[str]
    evidence: int
    sample: list[Row]
    gaps: bool

    def explain(self, source: InputFile, options: ReadOptions) -> None:
        found = f"row {self.line}" if self.line else "none, so columns are numbered from 1"
        source.note("header", found, "--header-row", options.header_row)
        if self.titles:
            source.notes["title rows"] = "left out: " + ", ".join(map(shorten, self.titles))
        if self.names and options.header_row is None and (self.titles or self.evidence < 2):
            above = ", and the rows above it are left out" * bool(self.titles)
            taken = f"row {self.line} is taken as the header{above}" if self.line else "no header"
            source.warn("header", f"{taken}. If that is wrong, pass --header-row N, or 0 for none.")
        if self.end > self.line > 0 and not options.header_rows:
            source.warn(
                "header rows",
                f"the header is taken to go on to row {self.end}, with units or a survey's "
                "questions. If a document is among those rows, pass --header-rows 1.",
            )

    def rows(self, grid: Iterable[Row], source: InputFile) -> Iterator[Row]:
        """The rows below the header, with named cells."""
        width = len(self.names)
        # A worksheet leaves out empty cells, and a CSV file often does under a nameless column.
        needed = max((i + 1 for i, cell in enumerate(self.cells) if cell), default=width)
        needed *= source.kind != "xlsx"
        grid = _with_gaps(grid, width) if self.gaps else filter(_is_filled, grid)
        for (line, cells, problem, _), after in pairwise(chain(grid, [None])):  # type: ignore[misc]
            if line <= self.end and (not problem or line >= self.line):
                continue
            repeat = width > 1 and self.cells and all(map(_same, self.cells, [*cells, ""]))
            if not problem and (repeat or (after is None and _is_total(cells))):
                what = "repeats the header" if repeat else "holds totals"
                source.warn(what, f"row {line} {what}, and is left out like any other that does.")
                continue
            if not problem and needed and (len(cells) < needed or not is_blank(cells[width:])):
                problem = (
                    f"found {len(cells)} cell{'s' * (len(cells) != 1)}, expected {width}. A cell "
                    'that holds the delimiter or a line break needs "quotes" around it; '
                    "--delimiter and --quote name other marks"
                )
            names = self.names + [str(i + 1) for i in range(width, len(cells)) if problem]
            yield Row(line, dict(zip_longest(names, cells[: len(names)])), problem)


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(map(as_string, cells))


def _is_filled(row: Row) -> bool:
    return bool(row.problem) or not is_blank(row.cells)


def _with_gaps(grid: Iterable[Row], width: int) -> Iterator[Row]:
    """Also the empty lines between rows, which is how Excel saves the empty cells of one column."""
    blank: list[int] = []
    for row in grid:
        if row.cells or row.problem:
            yield from (Row(line, [""] * width) for line in blank)
            yield row
            blank.clear()
        else:
            blank.append(row.line)


def find_header(grid: Iterable[Row], source: InputFile, options: ReadOptions) -> Header:
    sample = list(islice(filter(_is_filled, grid), SAMPLE_ROWS))
    lines = [row.line for row in sample if not row.problem]
    rows = [[as_string(cell)[:1000] for cell in row.cells] for row in sample if not row.problem]
    if options.header_row and options.header_row not in lines:
        raise InputError(f"--header-row is {options.header_row}, but {source.name} has none there.")
    index, evidence = None, 2
    if options.header_row:
        index = lines.index(options.header_row)
    elif options.header_row is None and rows and (options.header_rows or 1) > 1:
        index = 0
    elif options.header_row is None and rows:
        index, evidence = _guess(rows, lines, key(options.text_column or ""))
    widths = list(map(len, rows[index or 0 :])) or [0]
    width = max(widths) if source.kind == "xlsx" else multimode(widths)[0]
    used = {i for row in rows[index or 0 :] for i, cell in enumerate(row) if cell}
    # Doubled line ends put a blank line after every row.
    doubled = len(lines) > 3 and all(b - a == 2 for a, b in pairwise(lines))
    gaps = len(used) == 1 and not doubled
    if index is None:  # Nothing is dropped then: a title is reported as a broken row.
        names = [str(i + 1) for i in range(width)]
        return Header(names, [], 0, min(lines, default=1) - 1, [], evidence, sample, gaps)
    cells = rows[index] + [""] * (width - len(rows[index])) * (source.kind == "xlsx")
    last = min(index + (options.header_rows or _depth(rows[index : index + 10])), len(rows)) - 1
    names = []
    for position, (cell, below) in enumerate(zip_longest(cells, rows[last][: len(cells)]), 1):
        name = cell or below or str(position)
        names.append(f"{name} ({position})" if name in names else name)
    titles = [" ".join(filter(None, row)) for row in rows[:index]]
    return Header(names, cells, lines[index], lines[last], titles, evidence, sample, gaps)


def is_one_column(header: Header, head: list[str], mark: str, source: InputFile) -> bool:
    """Whether a table that `mark` seems to divide is one column of texts, saved without quotes."""
    sample = header.sample
    if not sample or (header.evidence and header.cells[1:]):
        return False
    name = sample[0].cells[0].strip() if len(sample[0].cells) == 1 else ""
    if is_known(name) and (other := re.search(r"[,;|\t]", name)):
        raise InputError(f"If {other[0]!r} parts the columns of {source.name}, pass --delimiter.")
    if is_known(name):
        return True
    # In prose a space follows, except in a number such as 1,200.
    line, edge = head[(header.line or sample[0].line) - 1], re.escape(mark)
    prose = not re.search(rf'^\d+{edge}|{edge}(?! [^"]|(?<=\d,)\d{{3}}\b)', line)
    even = len(sample) > 1 and all(len(row.cells) == len(sample[0].cells) > 1 for row in sample)
    # One cell just above a doubtful header may be a title, or the name of the only column.
    titled = len(sample[0].cells) == 1 and header.line == sample[0].line + 1
    if even if prose else titled:
        raise InputError(
            f"If {mark!r} parts the columns of {source.name}, pass --delimiter {mark!r}; "
            "if each line is one text, pass --delimiter none."
        )
    return prose


def _guess(rows: list[list[str]], lines: list[int], wanted: str) -> tuple[int | None, int]:
    """The header's position, and the evidence for it."""
    filled = [sum(map(bool, row)) for row in rows]
    # A title fills a cell or two; a header has a name over nearly every column that holds data.
    usual = max(multimode(filled[len(rows) // 3 :]))
    wide = [
        i for i, n in enumerate(filled[:_TITLE_ROWS]) if n >= max(min(2, usual), usual * 2 // 3)
    ]
    scores = {}
    for order, i in enumerate(wide):
        cells, keys = set(rows[i]), set(map(key, rows[i]))
        numbers = sum(bool(_NUMERIC.fullmatch(c)) and not _YEAR.fullmatch(c) for c in cells)
        known = sum(map(is_known, cells)) + 2 * (wanted in keys and not (wanted or "0").isdigit())
        # Under the first titles comes an empty row, or the plain name "text".
        gap = lines[i] - lines[0] > i and lines[i - 1] - lines[0] == i - 1
        apart = gap or (0 < order < 4 and "text" in keys and rows[i] != rows[0])
        columns = [(cell, values) for cell, values in _columns(rows[i:]) if cell]
        over_numbers = [cell for cell, values in columns if _are_numbers(values)]
        contrast = bool(over_numbers) and not any(map(_NUMERIC.fullmatch, over_numbers))
        # A label comes again in its column, and a name does not.
        recurs = any(not is_known(c) and v.count(c) >= max(1, len(v) // 20) for c, v in columns)
        named = known > numbers - (i == 0) and known > recurs
        if (named and known > 1) or ((order == 0 or apart) and (named or contrast)):
            scores[i] = (known * named, contrast > named, apart, -i)
        elif order == 0 and not recurs and all(map(_is_name, cells)):
            scores[i] = (0, False, False, -i)
    if not scores:
        return None, 0
    best = max(scores, key=scores.__getitem__)
    known, contrast = scores[best][:2]
    return best, 2 if known + all(map(_is_name, rows[best])) > 1 else int(known or contrast)


def _depth(rows: list[list[str]]) -> int:
    """How many of `rows`, from the first, belong to the header."""
    for depth, row in enumerate(rows[:3], 1):
        if any(cell.startswith('{"ImportId"') for cell in row):  # Qualtrics
            return depth
    if rows[1:] and "Open-Ended Response" in rows[1]:  # SurveyMonkey
        return 2
    if len(rows) < 2 or len(rows[0]) < 2:
        return 1
    # Questions or options have no numbers where the answers do. SurveyMonkey leaves those empty.
    above = [cell for cell, values in _columns(rows[1:]) if _are_numbers(values)]
    words = sum(cell.casefold() not in MISSING for cell in above)
    pairs = list(zip(rows[0], rows[1], strict=False))
    options = any(below and not name for name, below in pairs)
    monkey = not rows[1][0] and (options or "Response" in rows[1])
    # An older Qualtrics export spells some names a second time, and has questions under Q1 or V1.
    echoes = sum(key(name) == key(below) != "" for name, below in pairs)
    asked = [below.endswith("?") for name, below in pairs if re.match(r"[QV]\d", name)]
    signs = words + sum(asked) + (len(asked) > 1 and rows[0][0] == "V1")
    survey = (signs > 1 or monkey) and not any(map(_NUMERIC.fullmatch, above))
    return 2 if survey or echoes > 1 or all(map(_UNIT.fullmatch, rows[1])) else 1


def _columns(rows: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Each cell of the first row with the values below it, apart from repeats of that row."""
    below = zip_longest(*(row for row in rows if row != rows[0]))
    return [(cell, list(filter(None, rest))) for cell, rest in zip(rows[0], below, strict=False)]


def _are_numbers(values: list[str]) -> bool:
    return bool(values) and all(map(_NUMERIC.fullmatch, values))


def _is_name(cell: str) -> bool:
    short = len(cell) <= 40 and len(cell.split()) <= 4 and not cell.endswith(("!", "。"))
    # A survey's export has its questions for names.
    return cell.endswith(("?", ":", "？")) or (short and not _NUMERIC.fullmatch(cell))


def _same(name: str, cell: Any) -> bool:
    return name == as_string(cell)


def _is_total(cells: Sequence[Any]) -> bool:
    first, *rest = list(filter(None, map(as_string, cells))) or [""]
    return bool(_TOTAL.fullmatch(first)) and _are_numbers(rest)
