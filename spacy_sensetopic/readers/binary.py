"""Excel workbooks, Parquet and spaCy's DocBin."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .files import InputFile
from .header import find_header, is_blank
from .names import has_text, key
from .records import InputError, ReadOptions, Row, Table

_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")


@contextmanager
def _readable(source: InputFile, what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries let through whatever their parsers raise.
        raise InputError(f"{source.name} is not a readable {what} ({error}). {remedy}") from None


def open_workbook(source: InputFile, options: ReadOptions) -> Table:
    with _workbook(source) as book:
        titles = [sheet.title for sheet in book.worksheets]
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if asked := options.sheet:
            sheets = [
                sheet for sheet in book.worksheets if sheet.title.casefold() == asked.casefold()
            ]
            sheets = sheets or [s for i, s in enumerate(book.worksheets, 1) if str(i) == asked]
        found = {s.title: find_header(_grid(s, source), source, options) for s in sheets}
    headers = {title: header for title, header in found.items() if header.names}
    asked_text = options.text_column
    chosen = [t for t in headers if len(headers) == 1 or _is_table(headers[t].cells, asked_text)]
    if len(chosen) != 1:
        raise InputError(
            f"Cannot tell which sheet of {source.name} holds the text; it has "
            f"{', '.join(map(repr, titles))}. Choose one that is not empty with --sheet NAME."
        )
    source.note("sheet", repr(chosen[0]), "--sheet", asked)
    if len(headers) > 1:
        source.warn("sheet", f"only the sheet {chosen[0]!r} is read; --sheet picks another.")
    headers[chosen[0]].explain(source, options)

    def rows() -> Iterator[Row]:
        with _workbook(source) as book:
            yield from headers[chosen[0]].rows(_grid(book[chosen[0]], source), source)

    return rows


@contextmanager
def _workbook(source: InputFile, values: bool = True) -> Iterator[Any]:
    import openpyxl

    remedy = "Save it again as xlsx or CSV; if it is a zip archive, unpack it and pass the folder."
    with source.open() as stream, _readable(source, "xlsx workbook", remedy):
        source.check_unpacked(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
        with warnings.catch_warnings(action="ignore"):  # They concern styles and drawings.
            book = openpyxl.load_workbook(stream, read_only=True, data_only=values)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs record a wrong size, and rows would be lost.
        yield book


def _grid(sheet: Any, source: InputFile) -> Iterator[Row]:
    from openpyxl.cell.read_only import EMPTY_CELL
    from openpyxl.utils.escape import unescape

    def as_typed() -> Iterator[tuple[int, Any]]:
        with _workbook(source, values=False) as book:
            yield from enumerate(book[sheet.title].values, 1)

    typed, merged, above = as_typed(), _merged_cells(sheet), dict[int, tuple[int, Any]]()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [None if cell.data_type == "e" else cell.value for cell in cells]  # e is #N/A
        # Scripts save a text such as "=) great" as a formula, and no value with it.
        gaps = [i for i, c in enumerate(cells) if c.value is None and c.data_type == "n"]
        if gaps := [i for i in gaps if cells[i] is not EMPTY_CELL]:
            formulas = next(row for other, row in typed if other == number)
            for i in filter(formulas.__getitem__, gaps):
                values[i] = formulas[i]
                source.warn("formulas", f"row {number}: a formula has no saved value, so is text.")
        # Excel stores a carriage return as _x000D_, and a merged cell's value in its first row.
        row = {i: unescape(v) if isinstance(v, str) else v for i, v in enumerate(values)}
        above |= {column: (last, row.get(column)) for column, last in merged.get(number, ())}
        row |= {column: value for column, (last, value) in above.items() if number <= last}
        yield Row(number, [] if is_blank(values) else [row.get(i) for i in range(max(row) + 1)])


def _merged_cells(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By their first row, the column from 0 and the last row. A streamed sheet does not tell."""
    from openpyxl.utils import column_index_from_string

    merged: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as xml:
        tail = b""
        while block := xml.read(1 << 20):
            tags, _, tail = (tail + block).rpartition(b"<")
            for letters, first, last in _MERGED.findall(tags):
                column = column_index_from_string(letters.decode()) - 1
                merged.setdefault(int(first), []).append((column, int(last)))
    return merged


def _is_table(names: list[str], asked: str | None) -> bool:
    """A cover sheet headed "Notes" or "Description" is not the table."""
    several = sum(map(bool, names)) > 1
    return has_text(names, asked) and bool(asked or several or "text" in map(key, names))


def parquet_rows(source: InputFile, options: ReadOptions) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def cells() -> Iterator[dict[str, Any]]:
        for batch in file.iter_batches(64, use_threads=False):
            table = pa.Table.from_batches([batch])
            while any(map(pa.types.is_struct, table.schema.types)):
                table = table.flatten()
            # As text, since Python's dates stop at microseconds and at the year 9999.
            columns = [c.cast(pa.string()) if pa.types.is_temporal(c.type) else c for c in table]
            yield from pa.table(columns, table.column_names).to_pylist()

    with source.open() as stream, _readable(source, "Parquet file", "Export it again."):
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        source.check_unpacked(sum(group.total_byte_size for group in groups))
        yield from (Row(number, row) for number, row in enumerate(cells(), 1))


def docbin_rows(source: InputFile, options: ReadOptions) -> Iterator[Row]:
    """Each Doc as a row: its text, its top category and the plain fields of its user data."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    data = b"".join(source.blocks())
    with _readable(source, "DocBin", "Save it again with DocBin.to_disk."):
        unpacker, size = zlib.decompressobj(), 0
        for start in range(0, len(data), 1 << 14):
            size += len(unpacker.decompress(data[start : start + (1 << 14)]))
            source.check_unpacked(size)
        for number, doc in enumerate(DocBin().from_bytes(data).get_docs(Vocab()), 1):
            cells: dict[str, Any] = {"text": doc.text}
            if doc.cats and max(doc.cats.values()) > 0.5:
                cells["label"] = max(doc.cats, key=doc.cats.__getitem__)
            for name, value in doc.user_data.items():
                if isinstance(name, tuple) and name[2:] == (None, None):
                    name = name[1]  # a Doc's custom attribute
                if isinstance(name, str) and isinstance(value, str | int | float):
                    cells.setdefault(name, value)
                elif source.within and "sense_topics:" in str(name):
                    cells[str(name)] = None  # By this, our own results are known.
            yield Row(number, cells, doc=doc)
