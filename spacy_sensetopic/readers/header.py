"""Find the header of a grid (CSV, TSV or a worksheet), and name the cells below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .names import is_known, key
from .records import InputError, ReadOptions, Row, as_string, shorten
from .sources import Source

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30
_UNIT = re.compile(r"[-–$€£¥%#]+|\([^\d\s()]{1,4}\)|\[[^\d\s\]]{1,4}\]")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|итого|合计|总计):?", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+-]*%?")


class GridRow(NamedTuple):
    line: int
    cells: Sequence[Any]
    problem: str | None = None


@dataclass(frozen=True)
class Header:
    """Column names, and the first line of data. `cells` is empty for a table without a header."""

    names: list[str]
    cells: list[str]
    line: int
    start: int
    titles: list[GridRow]

    @property
    def known(self) -> int:
        return sum(map(is_known, self.cells))


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(cell.strip() if isinstance(cell, str) else cell is not None for cell in cells)


def find_header(sample: list[GridRow], options: ReadOptions, where: str) -> Header:
    """Decide from `sample`, a table's first non-blank rows."""
    rows = [GridRow(r.line, [as_string(c) for c in r.cells]) for r in sample if not r.problem]
    if options.header_row:
        for index, row in enumerate(rows):
            if row.line == options.header_row:
                return _header(rows, index)
        raise InputError(f"--header-row is {options.header_row}, but {where} has no cells there.")
    if not rows:
        return Header([], [], 0, 0, [])
    if options.header_row == 0:
        return _headerless(rows, 0)
    filled = [sum(map(bool, row.cells)) for row in rows]
    # A title fills a cell or two; a header has a name over nearly every column that holds data.
    usual = max(Counter(filled[len(rows) // 3 :]).items(), key=lambda item: item[::-1])[0]
    needed = max(min(2, usual), usual * 2 // 3)
    wanted = key(options.text_column or "")
    wide = [i for i in range(min(len(rows), _MAX_TITLE_ROWS)) if filled[i] >= needed]
    if wanted and not wanted.isdigit():
        for index in range(min(len(rows), _MAX_TITLE_ROWS)):
            if wanted in map(key, rows[index].cells) and (index in wide or index == 0):
                return _header(rows, index)
    best, best_known, prose = None, 0, 0
    for index in sorted({0, *wide}):
        cells = [cell for cell in rows[index].cells if cell]
        known = sum(map(is_known, cells))
        numbers = sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells)
        # Further down, one usual word may be data, as in "pos,review".
        sure = known >= 2 or (best is None and prose < 3) or (prose == 0 and len(cells) > 1)
        if known > best_known and numbers < known + (best is None and index == 0) and sure:
            best, best_known = index, known
        elif best is not None or not _is_names(cells):
            prose += 1
    if best is not None and (best in wide or best_known == filled[best]):
        return _header(rows, best)
    first = wide[0] if wide else 0
    # A wide table's "Exported on, 2024-01-31" is followed by a row that fills more cells.
    while first + 1 < len(rows) and filled[first] < usual and not _heads(rows, first):
        if first >= _MAX_TITLE_ROWS or not any(
            _heads(rows, i) and filled[i] >= usual for i in wide if first < i <= first + 5
        ):
            break
        first += 1
    return _header(rows, first) if _heads(rows, first) else _headerless(rows, first)


def name_cells(
    grid: Iterable[GridRow], header: Header, source: Source, *, ragged: bool
) -> Iterator[Row]:
    """The rows below the header. Unless `ragged`, a row of another width is broken."""
    width = len(header.names)
    needed = max((i + 1 for i, cell in enumerate(header.cells) if cell), default=width)
    filled = (r for r in grid if r.line >= header.start and (r.problem or not is_blank(r.cells)))
    for line, cells, problem in _without_margins(filled, source) if width > 1 else filled:
        if not problem and header.cells and _repeats(cells, header.cells):
            source.notes["repeated headers"] = "left out"
            continue
        if not problem and not ragged and (len(cells) < needed or not is_blank(cells[width:])):
            problem = (
                f"found {len(cells)} cell{'s' * (len(cells) != 1)}, expected {width}. A cell that "
                'holds the delimiter or a line break needs "quotes" around it'
            )
        named = dict.fromkeys(header.names)
        named.update(zip(header.names, cells, strict=False))
        yield Row(line, named, problem)


def explain(header: Header, source: Source) -> None:
    if not header.names:
        return
    if not header.cells:
        source.notes["header"] = "none, so columns are numbered from 1 (--header-row changes this)"
    else:
        source.notes["header"] = f"row {header.line} (--header-row changes this)"
    if header.titles:
        titles = [" ".join(filter(None, row.cells)) for row in header.titles]
        source.notes["title rows"] = "left out: " + ", ".join(map(shorten, titles))
    if not header.known and header.cells:
        source.warnings.append(
            f"row {header.line} is taken as the header. If it is data, pass --header-row 0."
        )
    if header.titles and not header.known:
        source.warnings.append(
            f"the rows above row {header.line} are left out as titles. If they are not, pass "
            "--header-row."
        )


def _without_margins(rows: Iterator[GridRow], source: Source) -> Iterator[GridRow]:
    """Without a first row of units and a last row of totals, which are not documents."""

    def leave_out(row: GridRow, what: str) -> None:
        source.notes[f"{what} row"] = f"row {row.line}, left out"
        source.warn(f"row {row.line} holds {what}, not a document, and is left out.")

    def filled(row: GridRow) -> list[str]:
        return [] if row.problem else list(filter(None, map(as_string, row.cells)))

    last = next(rows, None)
    if last and (cells := filled(last)) and all(map(_UNIT.fullmatch, cells)):
        leave_out(last, "units")
        last = next(rows, None)
    if last is None:
        return
    for row in rows:
        yield last
        last = row
    cells = filled(last)
    if cells[1:] and _TOTAL.fullmatch(cells[0]) and all(map(_NUMERIC.fullmatch, cells[1:])):
        leave_out(last, "totals")
    else:
        yield last


def _repeats(cells: Sequence[Any], names: list[str]) -> bool:
    """Files joined end to end repeat their header. In one column, the word may be a document."""
    return (
        len(names) > 1
        and all(as_string(cell) == name for cell, name in zip(cells, names, strict=False))
        and len(cells) == len(names)
    )


def _is_names(cells: Sequence[str]) -> bool:
    # A survey's export has its questions for names.
    return not any(
        _NUMERIC.fullmatch(cell)
        or (not cell.endswith(("?", ":", "？")) and (len(cell) > 40 or len(cell.split()) > 4))
        or cell.endswith(("!", "。"))
        for cell in cells
    )


def _heads(rows: list[GridRow], index: int) -> bool:
    """Whether a row without any usual name is a header, by its contrast with the rows below."""
    cells, below = rows[index].cells, rows[index + 1 :]
    contrast = False
    for column, cell in enumerate(cells):
        values = [row.cells[column] for row in below if row.cells[column:] and row.cells[column]]
        if cell and values and all(_NUMERIC.fullmatch(value) for value in values):
            if _NUMERIC.fullmatch(cell):
                return False
            contrast = True
        elif cell and values.count(cell) >= max(1, len(values) // 20):
            return False
    return contrast or _is_names(cells)


def _header(rows: list[GridRow], index: int) -> Header:
    line, cells, _ = rows[index]
    names: list[str] = []
    for position, cell in enumerate(cells, 1):
        name = cell or str(position)
        names.append(f"{name} ({position})" if name in names else name)
    return Header(names, list(cells), line, line + 1, rows[:index])


def _headerless(rows: list[GridRow], index: int) -> Header:
    width = Counter(len(row.cells) for row in rows[index:]).most_common(1)[0][0]
    # With no header to end the titles, nothing is dropped: a title is reported as a broken row.
    return Header([str(i + 1) for i in range(width)], [], 0, 0, [])
