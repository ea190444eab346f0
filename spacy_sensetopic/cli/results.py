"""From a batch of records to annotated Docs or result rows. It needs nothing but its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from ..readers import Record
from .docs import annotated, as_doc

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
            docs = [as_doc(record, self._nlp) for record in records]
            results = self._pipe.results(docs, vectors=self._vectors)
            return list(map(self._row, records, results))

    def docs(self, records: Sequence[Record]) -> list[Doc]:
        """One Doc for each record, with its id, label and date in `user_data`."""
        return annotated(records, self._nlp)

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
            # Offsets count in a DocBin's own text, whatever its line ends and accents.
            row["text"] = record.text if record.doc is None else record.doc.text
        return row | record.columns | result
