"""Tell a file's format, and open it as a table of rows."""

import re
from functools import partial
from itertools import islice

from .binary import docbin_rows, open_workbook, parquet_rows
from .cells import UNREADABLE
from .delimited import DELIMITERS, open_delimited
from .files import InputFile
from .json_files import json_kind, json_lines_rows, json_rows
from .names import is_known, key
from .records import InputError, ReadOptions, Table
from .text import open_text

_BY_SUFFIX = {name: name for name in ("csv", "tsv", "xlsx", "json", "jsonl", "parquet")}
_BY_SUFFIX |= {"tab": "tsv", "xlsm": "xlsx", "ndjson": "jsonl", "pq": "parquet", "spacy": "docbin"}
_BY_CONTENT = {b"PK\x03\x04": "xlsx", b"PAR1\x15": "parquet", b"x\x9c": "docbin"}
_REMEDIES = {
    "xls xlsb ods numbers": "Save it as xlsx or CSV.",
    "pdf doc docx odt rtf pptx epub": "Save or export it as plain text.",
    "html htm xml": "Pass --format text --split file to read its text.",
    "zip tar tgz 7z rar zst": "Unpack it and pass the folder.",
}
# The columns and first lines of what our own commands write.
_RESULTS = re.compile(
    r"topic_share topic_words|codes suggested_codes|effect .*q_value|sense_topics:|^model edits$"
    r"|^(rename|merge|hide|teach)_(topic|theme|sense)"
)
_NAME = re.compile(r"([\w.#/()-]+( [\w.#/()-]+){0,2})?|.*\?")
_VECTORS = re.compile(r"\d+ \d+\n\S+( -?\d\.\d[\de.-]*){2}")


class UnsupportedFile(InputError):
    """Not a file of documents. In a folder, it is left out with a warning."""


def open_table(source: InputFile, options: ReadOptions) -> Table:
    source.notes["format"] = ""  # It is shown first.
    source.kind, reason = _find_format(source, options)
    source.notes["format"] = f"{source.kind} ({reason})"
    rows = {"json": json_rows, "jsonl": json_lines_rows, "parquet": parquet_rows}
    if source.kind == "text":
        return open_text(source, options)
    read = (rows | {"docbin": docbin_rows}).get(source.kind)
    opener = open_workbook if source.kind == "xlsx" else open_delimited
    table = partial(read, source, options) if read else opener(source, options)
    if source.within and any(_RESULTS.search(" ".join(row.cells)) for row in islice(table(), 1)):
        raise UnsupportedFile("It holds sensetopic's own results. To read it, name it.")
    return table


def _find_format(source: InputFile, options: ReadOptions) -> tuple[str, str]:
    kind, reason = options.format, "--format"
    if not kind:
        suffix = re.sub(
            r"^[^.]*$|.*?\.(\w+)(\.(gz|gzip|bz2|bzip2|xz))?$", r"\1", source.name.lower()
        )
        for suffixes, remedy in _REMEDIES.items():
            if suffix in suffixes.split():
                raise UnsupportedFile(f"{source.name}: .{suffix} files are not read. {remedy}")
        with source.open() as stream:
            start = stream.read(8)
        found = next((k for magic, k in _BY_CONTENT.items() if start.startswith(magic)), None)
        kind = found or _BY_SUFFIX.get(suffix)
        reason = "by its extension" if kind and kind == _BY_SUFFIX.get(suffix) else "by its content"
    if kind in _BY_CONTENT.values():
        return str(kind), reason
    source.find_encoding(options.encoding)
    head = "".join(source.head()).lstrip()
    if source.within and _VECTORS.match(head):
        raise UnsupportedFile("It holds word vectors.")
    if UNREADABLE in head and "\0" in head:
        raise UnsupportedFile(
            f"{source.name} is not text, CSV, TSV, xlsx, JSON, JSON Lines, Parquet or a DocBin. "
            "Convert it to one of those; if it is text, name its encoding with --encoding."
        )
    if options.format or kind in ("csv", "tsv") or (options.split and not kind):
        return kind or "text", reason
    if found := json_kind(head, kind):
        return found, reason if found == kind else "by its content"
    # In a folder, these flags may be meant for other files.
    asked = options.text_column or options.delimiter or options.header_row is not None
    headed = head.startswith("sep=") or any(_is_headed(head, d, options) for d in DELIMITERS)
    return "csv" if headed or (asked and not source.within) else "text", reason


def _is_headed(head: str, mark: str, options: ReadOptions) -> bool:
    """Whether a file that its name does not explain begins with usual column names."""
    line, _, rest = head.partition("\n")
    cells = [cell.strip(" \"'") for cell in line[:10_000].split(mark)]
    known = sum(is_known(c) or key(c) == key(options.text_column or "") != "" for c in cells)
    # "Thanks, comments welcome" is a sentence; names are not followed by a space.
    doubts = (f"{mark} " in line) + (not all(map(_NAME.fullmatch, cells)))
    return len(cells) > 1 and known > doubts and mark in rest
