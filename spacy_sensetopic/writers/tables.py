"""Result rows as JSON Lines, CSV or Parquet, one batch in memory at a time."""

import bz2
import csv
import gzip
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .atomic import atomic_file

OUTPUT_FORMATS = ("jsonl", "csv", "parquet", "docbin")
Batches = Iterable[list[dict[str, Any]]]

_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".parquet": "parquet",
    ".spacy": "docbin",
}
_COMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
# Spreadsheets skip leading spaces, and East Asian ones take the full-width signs too.
_FORMULA = re.compile(r"[\s\ufeff]*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")
_COLUMN_STEMS = {"topics": "topic"}
_ROW_GROUP_BYTES = 32 << 20


def output_format(path: Path, given: str | None = None) -> str:
    """The format that `given` names, or else that of the extension."""
    compressed = path.suffix.lower() in _COMPRESSORS
    suffix = (path.with_suffix("") if compressed else path).suffix.lower()
    kind = given or ("jsonl" if str(path) == "-" else _BY_SUFFIX.get(suffix))
    if kind not in OUTPUT_FORMATS:
        found = f"--output-format is {given!r}" if given else f"The output is named {path.name!r}"
        raise ValueError(
            f"{found}; expected a name ending in .jsonl, .csv, .parquet or .spacy, or "
            f"--output-format with one of {', '.join(OUTPUT_FORMATS)}."
        )
    if compressed and kind in ("parquet", "docbin"):
        raise ValueError(f"{kind} is compressed already. Drop {path.suffix} from {path.name}.")
    return kind


def write_rows(batches: Batches, path: Path, kind: str) -> None:
    """Write rows that all have the same fields. `path` changes only if every batch arrives."""
    with atomic_file(path) as file, _compressed(file, path) as stream:
        if kind == "jsonl":
            _write_jsonl(batches, stream)
        elif kind == "csv":
            _write_csv(batches, stream, mark=str(path) != "-")
        elif kind == "parquet":
            _write_parquet(batches, stream)
        else:
            raise ValueError(f"kind is {kind!r}; expected jsonl, csv or parquet.")


def as_text_cell(value: str) -> str:
    """`value`, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


@contextmanager
def _compressed(file: IO[bytes], path: Path) -> Iterator[IO[bytes]]:
    if opener := _COMPRESSORS.get(path.suffix.lower()):
        with opener(file, "wb") as stream:
            yield stream
    else:
        yield file


def _write_jsonl(batches: Batches, stream: IO[bytes]) -> None:
    # Some readers, such as str.splitlines, end a line at these too.
    breaks = re.compile("[\x85\u2028\u2029]")
    for rows in batches:
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        stream.write(breaks.sub(lambda match: f"\\u{ord(match.group()):04x}", text).encode())


def _write_csv(batches: Batches, stream: IO[bytes], mark: bool) -> None:
    started = False
    for rows in batches:
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        for cells in map(_flat, rows):
            if not started:
                # Without the byte-order mark, Excel reads UTF-8 as the local code page.
                text.write("\ufeff" * mark + ",".join(cells) + "\r\n")
                started = True
            writer.writerow(cells.values())
        stream.write(text.getvalue().encode())


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in row.items():
        if name == "senses":
            value = " ".join(item["sense"] for item in value)
        if isinstance(value, list):
            stem = _COLUMN_STEMS.get(name, name)
            cells.update((f"{stem}_{i}", number) for i, number in enumerate(value))
        else:
            cells[name] = as_text_cell(value) if isinstance(value, str) else value
    return cells


def _write_parquet(batches: Batches, stream: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # Stated, because a first batch with no label or no sense would give the wrong type.
    numbers = pa.list_(pa.float32())
    sense = pa.struct([("sense", pa.string()), ("start", pa.int64()), ("end", pa.int64())])
    types = {"line": pa.int64(), "topic": pa.int32(), "topic_share": pa.float32()}
    types |= {"topics": numbers, "sense_vector": numbers, "context_vector": numbers}
    types |= {"senses": pa.list_(sense)}
    writer = None
    group: list[Any] = []
    try:
        for rows in filter(None, batches):
            schema = pa.schema([(name, types.get(name, pa.string())) for name in rows[0]])
            writer = writer or pq.ParquetWriter(stream, schema)
            group.append(pa.Table.from_pylist(rows, schema))
            if sum(table.nbytes for table in group) >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group.clear()
        if writer is not None and group:
            writer.write_table(pa.concat_tables(group))
    finally:
        if writer is not None:
            writer.close()
