"""Result rows as JSON Lines, CSV, xlsx or Parquet, one batch in memory at a time."""

import bz2
import csv
import gzip
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from .atomic import atomic_file, scratch_beside

OUTPUT_FORMATS = ("jsonl", "csv", "xlsx", "parquet", "docbin")
Batches = Iterable[list[dict[str, Any]]]

_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".xlsx": "xlsx",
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
            f"{found}; expected a name ending in .jsonl, .csv, .xlsx, .parquet or .spacy, or "
            f"--output-format with one of {', '.join(OUTPUT_FORMATS)}."
        )
    if compressed and kind in ("xlsx", "parquet", "docbin"):
        raise ValueError(f"{kind} is compressed already. Drop {path.suffix} from {path.name}.")
    return kind


def write_rows(batches: Batches, path: Path, kind: str) -> None:
    """Write rows that all have the same fields. `path` changes only if every batch arrives."""
    with atomic_file(path) as file, _compressed(file, path) as stream:
        if kind == "jsonl":
            _write_jsonl(batches, stream)
        elif kind == "csv":
            _write_csv(batches, stream, mark=str(path) != "-")
        elif kind == "xlsx":
            from .xlsx import write_xlsx

            with scratch_beside(path) as scratch:
                write_xlsx(
                    map(_flat, map(_lists_last, chain.from_iterable(batches))), stream, scratch
                )
        elif kind == "parquet":
            _write_parquet(batches, stream)
        else:
            raise ValueError(f"kind is {kind!r}; expected jsonl, csv, xlsx or parquet.")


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
                text.write("\ufeff" * mark)
                csv.writer(text).writerow(map(as_text_cell, cells))
                started = True
            writer.writerow(as_text_cell(v) if isinstance(v, str) else v for v in cells.values())
        stream.write(text.getvalue().encode())


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in row.items():
        if name == "senses" and isinstance(value, list):
            cells[name] = " ".join(item["sense"] for item in value)
        elif isinstance(value, list):
            stem = _COLUMN_STEMS.get(name, name)
            cells.update((f"{stem}_{i}", number) for i, number in enumerate(value))
        else:
            cells[name] = value
    return cells


def _lists_last(row: dict[str, Any]) -> dict[str, Any]:
    """So that hundreds of columns of numbers do not push the names out of view."""
    return dict(sorted(row.items(), key=lambda item: isinstance(item[1], list)))


def _write_parquet(batches: Batches, stream: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # Stated, because first rows with no topic or no sense would give the wrong type.
    numbers, text, whole = pa.list_(pa.float32()), pa.string(), pa.int64()
    sense = pa.struct(
        {"sense": text, "start": whole, "end": whole, "name": text, "confidence": pa.float64()}
    )
    types = {"topic": pa.int32(), "theme": pa.int32(), "topic_share": pa.float32()}
    types |= {"topics": numbers, "sense_vector": numbers, "context_vector": numbers}
    types |= {"senses": pa.list_(sense)}

    def table(rows: list[dict[str, Any]]) -> Any:
        stated = types if "topics" in rows[0] else {}
        return pa.table({n: pa.array([r[n] for r in rows], stated.get(n)) for n in rows[0]})

    def groups() -> Iterator[Any]:
        group: list[Any] = []
        for rows in filter(None, batches):
            group.append(table(rows))
            if sum(part.nbytes for part in group) >= _ROW_GROUP_BYTES:
                yield pa.concat_tables(group, promote_options="permissive")
                group.clear()
        if group:
            yield pa.concat_tables(group, promote_options="permissive")

    rest = groups()
    first = next(rest, pa.table({}))
    # A column that is empty throughout the first row group is taken for text.
    schema = pa.schema(f.with_type(text) if f.type == pa.null() else f for f in first.schema)
    with pq.ParquetWriter(stream, schema) as writer:
        for group in chain([first], rest):
            writer.write_table(group.cast(schema))
