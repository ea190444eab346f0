"""Excel workbooks (xlsx)."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from .header import SAMPLE_ROWS, GridRow, Header, explain, find_header, is_blank, name_cells
from .names import key, rank
from .records import InputError, ReadOptions, Row
from .sources import Source


class ExcelTable:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source = source
        with self._workbook() as workbook:
            sheets = workbook.worksheets
            titles = ", ".join(repr(sheet.title) for sheet in sheets)
            if options.sheet is not None:
                named = [s for s in sheets if s.title.casefold() == options.sheet.casefold()]
                sheets = named or [s for i, s in enumerate(sheets, 1) if str(i) == options.sheet]
                if not sheets:
                    raise InputError(
                        f"--sheet is {options.sheet!r}, but {source.name} has only {titles}."
                    )
            else:
                sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
            samples = {sheet.title: _sample(sheet) for sheet in sheets}
            several = len(workbook.worksheets) > 1
        headers = {
            title: find_header(sample, options, f"{source.name}, sheet {title!r},")
            for title, sample in samples.items()
            if sample
        }
        if not headers:
            raise InputError(f"{source.name} has no cells to read; its sheets are {titles}.")
        chosen = list(headers)
        if len(chosen) > 1:
            chosen = [title for title in chosen if _has_text(headers[title], options)]
        if len(chosen) != 1:
            raise InputError(
                f"{source.name} has several sheets that could hold the text: "
                f"{', '.join(map(repr, chosen or headers))}. Choose one with --sheet NAME."
            )
        self.sheet = chosen[0]
        self.header = headers[self.sheet]
        reason = "--sheet" if options.sheet else "the only one with text"
        source.notes["sheet"] = f"{self.sheet!r} ({reason})" if several else repr(self.sheet)
        if len(headers) > 1:
            source.warnings.append(f"only the sheet {self.sheet!r} is read; --sheet picks another.")
        explain(self.header, source)

    def __iter__(self) -> Iterator[Row]:
        with self._workbook() as workbook:
            grid = _grid(workbook[self.sheet])
            yield from name_cells(grid, self.header, self.source, ragged=True)

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        import openpyxl

        with self.source.open() as stream:
            try:
                with warnings.catch_warnings():
                    # They concern styles and drawings, which do not change any value.
                    warnings.filterwarnings("ignore", module="openpyxl")
                    workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                yield workbook
            except InputError:
                raise
            except Exception as error:  # openpyxl lets through whatever zipfile or XML raises.
                raise InputError(
                    f"{self.source.name} is not a readable xlsx workbook ({error}). Save it again "
                    "as xlsx or CSV; if it is a zip archive, unpack it and pass the folder."
                ) from None


def _grid(sheet: Any) -> Iterator[GridRow]:
    from openpyxl.utils.escape import unescape

    def value(cell: Any) -> Any:
        if cell.data_type == "e":  # such as #N/A
            return None
        # Excel stores a carriage return as _x000D_.
        return unescape(cell.value) if isinstance(cell.value, str) else cell.value

    # Some programs record a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield GridRow(number, [value(cell) for cell in cells])


def _sample(sheet: Any) -> list[GridRow]:
    rows = list(islice((row for row in _grid(sheet) if not is_blank(row.cells)), SAMPLE_ROWS))
    width = max((len(row.cells) for row in rows), default=0)
    return [GridRow(line, [*cells, *[None] * (width - len(cells))]) for line, cells, _ in rows]


def _has_text(header: Header, options: ReadOptions) -> bool:
    if options.text_column:
        return key(options.text_column) in map(key, header.names)
    named = [cell for cell in header.cells if cell]
    # A cover sheet headed "Notes" or "Description" is not the table.
    return any(
        rank(name, "text") is not None and (len(named) > 1 or key(name) == "text") for name in named
    )
