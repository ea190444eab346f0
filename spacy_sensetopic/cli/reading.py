"""A first pass over the input, so that a broken row is found before any long work."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..readers import InputError, Reader, ReadOptions, Record
from .output import count, note

if TYPE_CHECKING:
    from spacy.tokens import Doc

_SHOWN_PROBLEMS = 10


class Documents:
    """Checked input of a known length. `digest` identifies its texts."""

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

    def __iter__(self) -> Iterator[Record]:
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


class MetadataRows(list[tuple[Any, ...]]):
    """Each document's (id, label, date), and its cell of the column `unit` if one is named."""

    def __init__(self, unit: str | None = None) -> None:
        self.column_names: dict[str, str] = {}  # As in `Reader`.
        self._extra = [unit] if unit else []

    @property
    def has_values(self) -> bool:
        return any(map(any, self))

    def add(self, record: Record) -> None:
        shared = record.label, record.date, *map(record.columns.get, self._extra)
        self.append((record.id, *(cell and sys.intern(cell) for cell in shared)))


class Texts:
    """The documents as spaCy takes them: a DocBin's Docs keep their tokens and annotations."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents

    def __len__(self) -> int:
        return len(self._documents)

    def __iter__(self) -> Iterator[str | Doc]:
        return (record.text if record.doc is None else record.doc for record in self._documents)
