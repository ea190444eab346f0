"""Parquet and spaCy's DocBin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .records import InputError, Row
from .sources import InputFile


class ParquetTable:
    def __init__(self, source: InputFile) -> None:
        self.source = source

    def __iter__(self) -> Iterator[Row]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        number = 0
        with self.source.open() as stream:
            try:
                file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
                for batch in file.iter_batches(256, use_threads=False):
                    table = pa.Table.from_batches([batch])
                    while any(pa.types.is_struct(field.type) for field in table.schema):
                        table = table.flatten()
                    columns = [_values(column) for column in table.columns]
                    for cells in zip(*columns, strict=True):
                        number += 1
                        yield Row(number, dict(zip(table.column_names, cells, strict=True)))
            except (pa.ArrowException, OSError) as error:
                raise InputError(
                    f"{self.source.name} is not a readable Parquet file ({error}). Export it again."
                ) from None


def _values(column: Any) -> list[Any]:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        # Python's datetime stops at microseconds.
        column = column.cast(pa.timestamp("us", kind.tz), safe=False)
    elif pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        # Older writers do not mark their strings as text.
        try:
            column = column.cast(pa.large_string())
        except pa.ArrowInvalid:
            return list(column.to_pylist())
    elif pa.types.is_nested(kind) and not pa.types.is_string(getattr(kind, "value_type", kind)):
        # Embeddings are slow to convert, and can play no part.
        return [[]] * len(column)
    return list(column.to_pylist())


class DocBinTable:
    """Each Doc as a row: its text, its top category and the plain fields of its user data."""

    def __init__(self, source: InputFile) -> None:
        self.source = source

    def __iter__(self) -> Iterator[Row]:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

        with self.source.open() as stream:
            data = stream.read()
        try:
            for number, doc in enumerate(DocBin().from_bytes(data).get_docs(Vocab()), 1):
                cells: dict[str, Any] = {"text": doc.text}
                if doc.cats and max(doc.cats.values()) > 0.5:
                    cells["label"] = max(doc.cats, key=doc.cats.__getitem__)
                for name, value in doc.user_data.items():
                    if isinstance(name, tuple) and name[2:] == (None, None):
                        name = name[1]  # a Doc's custom attribute
                    if isinstance(name, str) and isinstance(value, str | int | float):
                        cells.setdefault(name, value)
                yield Row(number, cells, doc=doc)
        except (ValueError, KeyError, TypeError, IndexError) as error:
            raise InputError(
                f"{self.source.name} is not a readable DocBin ({error}). Save it again with "
                "DocBin.to_disk."
            ) from None
