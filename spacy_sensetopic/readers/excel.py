"""Excel workbooks (xlsx)."""

from __future__ import annotations

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from .header import SAMPLE_ROWS, GridRow, Header, explain, find_header, is_blank, name_cells
from .names import key, rank
from .records import InputError, ReadOptions, Row
from .sources import InputFile

# A formula whose value is an empty string has t="str".
_UNSAVED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


class ExcelTable:
    def __init__(self, source: InputFile, options: ReadOptions) -> None:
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
            with source.open() as stream:
                self._has_unsaved_values = _has_unsaved_values(stream)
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
        explain(self.header, source, options)
        if self._has_unsaved_values:
            source.warn(
                "some formulas have no saved value, so they are read as typed. For their values, "
                "open the workbook in a spreadsheet program and save it."
            )

    def __iter__(self) -> Iterator[Row]:
        with self._workbook() as workbook:
            grid = _grid(workbook[self.sheet])
            if self._has_unsaved_values:
                grid = self._with_formulas(grid)
            yield from name_cells(grid, self.header, self.source, ragged=True)

    def _with_formulas(self, grid: Iterator[GridRow]) -> Iterator[GridRow]:
        """Scripts save a text such as "=) great" as a formula, and no value with it."""
        with self._workbook(values=False) as workbook:
            for row, typed in zip(grid, _grid(workbook[self.sheet]), strict=True):
                pairs = zip(row.cells, typed.cells, strict=True)
                yield GridRow(row.line, [text if cell is None else cell for cell, text in pairs])

    @contextmanager
    def _workbook(self, values: bool = True) -> Iterator[Any]:
        import openpyxl

        with self.source.open() as stream:
            try:
                with warnings.catch_warnings():
                    # They concern styles and drawings, which do not change any value.
                    warnings.filterwarnings("ignore", module="openpyxl")
                    workbook = openpyxl.load_workbook(stream, read_only=True, data_only=values)
                yield workbook
            except InputError:
                raise
            except Exception as error:  # openpyxl lets through whatever zipfile or XML raises.
                raise InputError(
                    f"{self.source.name} is not a readable xlsx workbook ({error}). Save it again "
                    "as xlsx or CSV; if it is a zip archive, unpack it and pass the folder."
                ) from None


def _has_unsaved_values(stream: IO[bytes]) -> bool:
    """openpyxl gives such a formula as an empty cell, so only the XML can tell."""
    with zipfile.ZipFile(stream) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    tail = b""
                    while block := part.read(1 << 20):
                        if _UNSAVED.search(tail + block):
                            return True
                        tail = block[-20_000:]
    return False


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
