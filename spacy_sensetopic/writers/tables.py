"""Rows as JSON Lines, CSV, xlsx or Parquet, one batch in memory at a time."""

import bz2
import csv
import gzip
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from .atomic import atomic_file

_FORMATS = ("jsonl", "csv", "xlsx", "parquet", "docbin")
Batches = Iterable[list[dict[str, Any]]]

_BY_SUFFIX = {f".{kind}": kind for kind in _FORMATS[:4]}
_BY_SUFFIX |= {".ndjson": "jsonl", ".spacy": "docbin"}
_COMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
# Spreadsheets skip leading spaces, and East Asian ones take the full-width signs too.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)([\s\ufeff]*[=+\-@＝＋－＠]|[\t\r])")
# Some readers end a line at these, and a terminal obeys the controls among them.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
_ROW_GROUP_BYTES = 32 << 20


def output_format(path: Path, given: str | None = None) -> str:
    """The format that `given` names, or else that of the extension."""
    compressed = path.suffix.lower() in _COMPRESSORS
    suffix = (path.with_suffix("") if compressed else path).suffix.lower()
    kind = given or ("jsonl" if str(path) == "-" else _BY_SUFFIX.get(suffix))
    if kind not in _FORMATS:
        found = f"--output-format is {given!r}" if given else f"The output is named {path.name!r}"
        raise ValueError(
            f"{found}; expected a name ending in .jsonl, .csv, .xlsx, .parquet or .spacy, or "
            f"--output-format with one of {', '.join(_FORMATS)}."
        )
    if compressed and kind in ("xlsx", "parquet", "docbin"):
        raise ValueError(f"{kind} is compressed already. Drop {path.suffix} from {path.name}.")
    return kind


def write_table(
    rows: Iterable[Mapping[str, Any]], path: str | Path, columns: Sequence[str] = ()
) -> None:
    """Write rows of the same fields, in the extension's format. `columns` heads an empty table."""
    plain = ({name: _plain(value) for name, value in row.items()} for row in rows)
    batches = iter(lambda: list(islice(plain, 256)), [])
    write_rows(batches, Path(path), output_format(Path(path)), columns)


def write_rows(batches: Batches, path: Path, kind: str, columns: Sequence[str] = ()) -> None:
    """The same for batches of plain values. `path` changes only if every batch arrives."""
    pack = _COMPRESSORS.get(path.suffix.lower())
    rows = chain.from_iterable(batches)
    with atomic_file(path) as file, pack(file, "wb") if pack else nullcontext(file) as stream:
        if kind == "jsonl":
            for line in (json.dumps(row, ensure_ascii=False) + "\n" for row in rows):
                stream.write(_UNSAFE_IN_JSON.sub(lambda s: f"\\u{ord(s[0]):04x}", line).encode())
        elif kind == "csv":
            # Without the byte-order mark, Excel reads UTF-8 as the local code page.
            stream.write("\ufeff".encode() * (str(path) != "-"))
            for number, cells in enumerate(_grid(rows, columns)):
                text = io.StringIO()
                writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC if number else 0)
                writer.writerow(map(_no_formula, cells))
                stream.write(text.getvalue().encode())
        elif kind == "xlsx":
            from .xlsx import write_xlsx

            write_xlsx(_grid(map(_lists_last, rows), columns), stream)
        elif kind == "parquet":
            _write_parquet(batches, stream)
        else:
            raise ValueError(f"{path.name} cannot hold a table. Write .csv, .xlsx or .jsonl.")


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or isinstance(value, str | int | float | list | dict):
        return value if value == value else None
    return str(value)


def _no_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _grid(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    """The header, and then each row's cells, with a column for each number of a list."""
    flat = map(_flat, rows)
    first = next(flat, None)
    yield list(first or columns)
    for row in chain([first], flat) if first else ():
        yield list(row.values())


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in row.items():
        if name == "senses" and isinstance(value, list):
            cells[name] = " ".join(item["sense"] for item in value)
        elif isinstance(value, list):
            stem = "topic" if name == "topics" else name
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
