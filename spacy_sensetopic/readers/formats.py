"""Tell a file's format, and open it as a table of rows."""

from __future__ import annotations

from collections.abc import Iterable

from .binary import DocBinTable, ParquetTable
from .delimited import DelimitedTable, starts_like_table
from .encoding import detect_encoding
from .excel import ExcelTable
from .json_files import JsonLinesTable, JsonTable, is_one_value_a_line, starts_like_json
from .records import InputError, ReadOptions, Row
from .sources import InputFile
from .text import TextTable

_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".spacy": "docbin",
}
_REMEDIES = {
    ".xls .xlsb .ods .numbers": "Save it as xlsx or CSV.",
    ".pdf .doc .docx .odt .rtf .pptx .epub": "Save or export it as plain text.",
    ".html .htm .xml": "Extract its text, or pass --format text to read it with its tags.",
    ".zip .tar .tgz .7z .rar .zst": "Unpack it and pass the folder.",
}


class UnsupportedFile(InputError):
    """Not a format that holds documents. In a folder, such a file is left out with a warning."""


def open_table(source: InputFile, options: ReadOptions) -> Iterable[Row]:
    """The rows of `source`, which can be iterated any number of times."""
    kind, reason = _find_format(source, options)
    source.notes = {"format": f"{kind} ({reason})", **source.notes}
    if kind == "text":
        return TextTable(source, options)
    if kind in ("csv", "tsv"):
        return DelimitedTable(source, options, "\t" if kind == "tsv" else ",")
    if kind == "xlsx":
        return ExcelTable(source, options)
    if kind == "json":
        return JsonTable(source, options)
    if kind == "jsonl":
        return JsonLinesTable(source)
    return ParquetTable(source) if kind == "parquet" else DocBinTable(source)


def _find_format(source: InputFile, options: ReadOptions) -> tuple[str, str]:
    kind = options.format or _BY_SUFFIX.get(source.suffix)
    reason = "--format" if options.format else "by its extension"
    if not options.format:
        for suffixes, remedy in _REMEDIES.items():
            if source.suffix in suffixes.split():
                raise UnsupportedFile(
                    f"{source.name}: {source.suffix} files are not read. {remedy}"
                )
        with source.open() as stream:
            head = stream.read(8)
        for magic, found in [
            (b"PK\x03\x04", "xlsx"),
            (b"PAR1\x15", "parquet"),
            (b"x\x9c", "docbin"),
        ]:
            if head.startswith(magic) and kind != found:
                kind, reason = found, "by its content"
    if kind in ("xlsx", "parquet", "docbin"):
        return kind, reason
    source.encoding = detect_encoding(source, options.encoding)
    if source.encoding is None:
        raise UnsupportedFile(
            f"{source.name} is not text, CSV, TSV, xlsx, JSON, JSON Lines, Parquet or a DocBin. "
            "Convert it to one of those; if it is text, name its encoding with --encoding."
        )
    if kind is None:
        kind, reason = _sniff(source, options), "by its content"
    if kind in ("json", "jsonl") and not options.format:
        found = "jsonl" if is_one_value_a_line(source, usual=kind == "jsonl") else "json"
        return found, reason if found == kind else "by its content"
    return kind, reason


def _sniff(source: InputFile, options: ReadOptions) -> str:
    if options.split or (source.within and not options.text_column):
        return "text"
    with source.open_text() as stream:
        head = stream.read(10_000)
    if starts_like_json(head):
        return "json"
    asks_for_table = options.text_column or options.delimiter or options.header_row is not None
    return starts_like_table(head) or ("csv" if asks_for_table and not source.within else "text")
