"""A first pass over the input, so that a broken row is found before any long work."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..readers import InputError, Reader, ReadOptions, Record
from .output import count, note

if TYPE_CHECKING:
    from spacy.tokens import Doc

_SHOWN_PROBLEMS = 10


class Documents:
    """Checked input of a known length. `digest` identifies its texts.

    It iterates as a model takes them: strings, or a DocBin's Docs with their tokens and
    annotations. The first pass calls `each` with every record.
    """

    def __init__(
        self,
        inputs: list[str],
        options: ReadOptions,
        each: Callable[[Record], None] | None = None,
        *,
        keep: Sequence[str] | bool = False,
        leave_out: Path | None = None,
    ) -> None:
        from gensim_ext import progress

        self.reader = reader = Reader(inputs, options, keep=keep, leave_out=leave_out)
        self.total = self.empty = self.characters = 0
        digest = hashlib.sha256()
        with progress(reader, description="Reading", unit="doc") as records:
            for record in records:
                self.total += 1
                self.empty += not record.text
                self.characters += len(record.text)
                digest.update(f"{len(record.text)}:{record.text}".encode())
                if each is not None:
                    each(record)
        self.digest, self.skipped = digest.hexdigest(), reader.skipped
        for problem in reader.problems[:_SHOWN_PROBLEMS]:
            note(f"Skipped {problem}")
        if reader.skipped:
            note(f"Warning: left out {count(reader.skipped, 'broken row')}.")
        self._names = ", ".join("standard input" if name == "-" else name for name in inputs[:3])
        self._names += ", ..." * (len(inputs) > 3)
        if not self.total:
            raise InputError(f"Found no documents in {self._names}.")

    def __len__(self) -> int:
        return self.total

    def __iter__(self) -> Iterator[str | Doc]:
        return (record.text if record.doc is None else record.doc for record in self.records())

    def records(self) -> Iterator[Record]:
        number = 0
        for number, record in enumerate(self.reader, 1):
            if number > self.total:
                break
            yield record
        if number != self.total:
            raise InputError(
                f"The input changed while it was read: it had {count(self.total, 'document')} at "
                "first. Run the command again when nothing is writing to it."
            )

    @contextmanager
    def naming_the_place(self) -> Iterator[None]:
        """Give the file and line to an error that knows a document only by its position."""
        try:
            yield
        except ValueError as error:
            if (position := getattr(error, "document", None)) is None:
                raise
            record = next(islice(self.reader, position, None))
            problem = str(getattr(error, "problem", error)).rstrip(".")
            raise InputError(f"{record.source}, line {record.line}: {problem}.") from error

    def require_text(self) -> None:
        if self.empty == self.total:
            raise InputError(
                f"Every document in {self._names} is empty. `sensetopic inspect` shows which "
                "column is read, and --text-column picks another."
            )


class _Metadata(list[tuple[Any, ...]]):
    column_names: dict[str, str]  # The report calls the labels by the name of their column.


class Corpus(Documents):
    """Documents that have text, with what groups them held in memory.

    `cells` has the values of each column that `keep` names, one for each document.
    """

    def __init__(self, inputs: list[str], options: ReadOptions, keep: Sequence[str] = ()) -> None:
        self.cells: dict[str, list[str | None]] = {name: [] for name in keep}
        self._rows: list[tuple[str | None, ...]] = []
        super().__init__(inputs, options, self._add, keep=keep)
        self.require_text()

    def _add(self, record: Record) -> None:
        self._rows.append((record.id, _shared(record.label), _shared(record.date)))
        for name, values in self.cells.items():
            values.append(_shared(record.columns[name]))

    def metadata(self, unit: str | None = None, kept: Iterable[bool] | None = None) -> Any:
        """The `metadata` of a fit, with the column `unit`, for the documents that are `kept`."""
        rows: Iterable[Any] = self._rows
        if unit:
            rows = ((*row, cell) for row, cell in zip(rows, self.cells[unit], strict=True))
        metadata = _Metadata(rows if kept is None else compress(rows, kept))
        metadata.column_names = self.reader.column_names
        return metadata if any(map(any, metadata)) else None


def _shared(cell: str | None) -> str | None:
    """One string in memory for all the rows that repeat a value."""
    return cell and sys.intern(cell)


def about(record: Record) -> dict[str, Any]:
    """What results say of each document, beside its text."""
    return {name: getattr(record, name) for name in ("id", "label", "date", "source", "line")}
