"""From a batch of records to annotated Docs or result rows. It needs nothing but its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from ..readers import Record
from .reading import as_input

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

    from ..pipeline.component import SenseTopics

_BATCH_CHARACTERS = 100_000
_BATCH_DOCUMENTS = 256
_MAX_STRINGS = 200_000


def batched(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Annotator:
    """Make one for each process, and call `rows` or `docs` with each batch."""

    def __init__(
        self, nlp: Language, pipe: SenseTopics, *, text: bool = True, vectors: bool = False
    ) -> None:
        self._nlp, self._pipe = nlp, pipe
        self._text, self._vectors = text, vectors
        self._known_strings = len(nlp.vocab.strings)

    def rows(self, records: Sequence[Record]) -> list[dict[str, Any]]:
        """One row of plain values for each record, in order. docs/cli.md lists the fields."""
        with self.zone():
            results = self._pipe.results(self._inputs(records), vectors=self._vectors)
            return list(map(self._row, records, results))

    def docs(self, records: Sequence[Record]) -> list[Doc]:
        """One Doc for each record, with its id, label and date in `user_data`."""
        docs = list(self._nlp.pipe(self._inputs(records)))
        for record, doc in zip(records, docs, strict=True):
            for name in ("id", "label", "date"):
                if (value := getattr(record, name)) is not None:
                    doc.user_data[name] = value
        return docs

    def zone(self) -> AbstractContextManager[Any]:
        """A block whose Docs must not outlive it.

        spaCy keeps every word that it has seen. Forgetting them also turns off the tokenizer's
        cache, so that starts only when the frequent words are in it.
        """
        full = len(self._nlp.vocab.strings) - self._known_strings > _MAX_STRINGS
        return self._nlp.memory_zone() if full else nullcontext()

    def _row(self, record: Record, result: dict[str, Any]) -> dict[str, Any]:
        row = {name: getattr(record, name) for name in ("id", "label", "date", "source", "line")}
        if self._text:
            row["text"] = record.text
        return row | result

    def _inputs(self, records: Sequence[Record]) -> list[str | Doc]:
        for record in records:
            if len(record.text) > self._nlp.max_length:
                raise ValueError(
                    f"{record.source}, line {record.line}: the document has {len(record.text):,} "
                    f"characters, and this pipeline takes {self._nlp.max_length:,}. Split it, for "
                    "example with --split paragraph."
                )
        return [as_input(record, self._nlp) for record in records]
