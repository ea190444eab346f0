"""Find the header of a grid (CSV, TSV or a worksheet), and name the cells below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .names import is_known, key
from .records import InputError, ReadOptions, Row, as_string, shorten
from .sources import InputFile

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30
_UNIT = re.compile(r"[-–$€£¥%#]+|\([^\d\s()]{1,4}\)|\[[^\d\s\]]{1,4}\]")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|итого|合计|总计):?", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")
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
    # Old DOS programs end a file with Ctrl-Z.
    return all(c is None or (isinstance(c, str) and c.strip() in ("", "\x1a")) for c in cells)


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
    found = _by_usual_names(rows, wide)
    if found is None:
        found = _by_contrast(rows, wide)
    return _headerless(rows, wide[0] if wide else 0) if found is None else _header(rows, found)


def _by_usual_names(rows: list[GridRow], wide: list[int]) -> int | None:
    """The row with the most usual column names, among those that come before the data."""
    best, most, prose = None, 0, 0
    for index in wide:
        cells = [cell for cell in rows[index].cells if cell]
        known = sum(map(is_known, cells))
        numbers = sum(bool(_NUMERIC.fullmatch(c)) and not _YEAR.fullmatch(c) for c in cells)
        if known == 1:  # One usual word may be a title or a document, as in "pos,review".
            plausible = (prose < 3 if best is None else prose == 0) and not _recurs(rows, index)
            # Under a title such as "Reviews" comes an empty row, or the plain name "text".
            better = best is None or (
                most == 1
                and (rows[index].line > rows[index - 1].line + 1 or "text" in map(key, cells))
            )
        else:
            plausible, better = True, known > most
        if known and numbers < known + (index == 0) and plausible and better:
            best, most = index, known
        elif best is not None or not _is_names(cells):
            prose += 1
    return best


def _by_contrast(rows: list[GridRow], wide: list[int]) -> int | None:
    """With no usual name: words above a column of numbers, or else a first row of short phrases."""
    for index in wide[:5]:
        cells = rows[index].cells
        over_numbers = [
            cell
            for column, cell in enumerate(cells)
            if cell
            and (values := _below(rows, index, column))
            and all(map(_NUMERIC.fullmatch, values))
        ]
        if over_numbers and not any(map(_NUMERIC.fullmatch, over_numbers)):
            return index if index == wide[0] or _is_names(cells) else None
        if any(len(cell.split()) > 4 for cell in cells) and all(cells):
            break
    if wide and _is_names(rows[wide[0]].cells) and not _recurs(rows, wide[0]):
        return wide[0]
    return None


def _below(rows: list[GridRow], index: int, column: int) -> list[str]:
    """A column's values under a row, apart from repeats of that row."""
    others = (row.cells for row in rows[index + 1 :] if row.cells != rows[index].cells)
    return [cells[column] for cells in others if column < len(cells) and cells[column]]


def _recurs(rows: list[GridRow], index: int) -> bool:
    """Whether a cell comes again in its column, as a label does and a name does not."""
    for column, cell in enumerate(rows[index].cells):
        values = _below(rows, index, column)
        if not is_known(cell) and values.count(cell) >= max(1, len(values) // 20):
            return True
    return False


def name_cells(
    grid: Iterable[GridRow], header: Header, source: InputFile, *, ragged: bool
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


def explain(header: Header, source: InputFile, options: ReadOptions) -> None:
    if not header.names:
        return
    found = f"row {header.line}" if header.cells else "none, so columns are numbered from 1"
    given = options.header_row is not None
    source.notes["header"] = f"{found} (--header-row{'' if given else ' changes this'})"
    if header.titles:
        titles = [" ".join(filter(None, row.cells)) for row in header.titles]
        source.notes["title rows"] = "left out: " + ", ".join(map(shorten, titles))
    if (
        given
        or header.known
        or key(options.text_column or "?") in map(key, filter(None, header.cells))
    ):
        return
    if header.cells:
        source.warn(
            f"row {header.line} is taken as the header{', under titles' * bool(header.titles)}. If "
            "that is wrong, pass --header-row N, or --header-row 0 for none."
        )
    else:
        source.warn("found no header, so every row is data. If there is one, pass --header-row N.")


def _without_margins(rows: Iterator[GridRow], source: InputFile) -> Iterator[GridRow]:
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
