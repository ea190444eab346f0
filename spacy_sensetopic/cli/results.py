"""From a batch of records to annotated Docs or result rows. It needs nothing but its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from ..readers import Record
from .reading import as_input

if TYPE_CHECKING:
    import numpy as np
    from spacy.language import Language
    from spacy.tokens import Doc

    from ..pipeline.component import SenseTopics

_BATCH_CHARACTERS = 100_000
_BATCH_DOCUMENTS = 256
_MAX_STRINGS = 200_000
_TOPIC_WORDS = 5
_DIGITS = 6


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
        from .topics import describe_topics

        self._nlp, self._prefix = nlp, pipe.settings.prefix
        self._text, self._vectors = text, vectors
        self._names = [", ".join(t["words"]) for t in describe_topics(pipe.hct, _TOPIC_WORDS)]
        inventory = pipe.inventory
        pairs = zip(inventory.words, inventory.num_senses, strict=True)
        self._ambiguous = {word.encode() for word, number in pairs if number > 1}
        self._known_strings = len(nlp.vocab.strings)

    def rows(self, records: Sequence[Record]) -> list[dict[str, Any]]:
        """One row of plain values for each record, in order. docs/cli.md lists the fields."""
        with self.zone():
            return list(map(self._row, records, self.docs(records)))

    def docs(self, records: Sequence[Record]) -> list[Doc]:
        """One Doc for each record, with its id, label and date in `user_data`."""
        for record in records:
            if len(record.text) > self._nlp.max_length:
                raise ValueError(
                    f"{record.source}, line {record.line}: the document has {len(record.text):,} "
                    f"characters, and this pipeline takes {self._nlp.max_length:,}. Split it, for "
                    "example with --split paragraph."
                )
        docs = list(self._nlp.pipe(as_input(record, self._nlp) for record in records))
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

    def _row(self, record: Record, doc: Doc) -> dict[str, Any]:
        from ..pipeline.blocks import find_blocks

        # The block, not each token's attribute, which would cost more than the models do.
        (block,) = find_blocks(doc, self._prefix).values()
        topics = block["document_topics"]
        # With no known word the distribution is just the prior, whose peak is no finding.
        best = int(topics.argmax()) if (block["senses"] >= 0).any() else None
        row = {name: getattr(record, name) for name in ("id", "label", "date", "source", "line")}
        if self._text:
            row["text"] = record.text
        row |= {
            "topic": best,
            "topic_share": None if best is None else round(float(topics[best]), _DIGITS),
            "topic_words": None if best is None else self._names[best],
            "senses": self._senses(block, doc.text),
            "topics": _numbers(topics),
        }
        if self._vectors:
            for name in ("sense_vector", "context_vector"):
                row[name] = _numbers(doc._.get(self._prefix + name))
        return row

    def _senses(self, block: dict[str, Any], text: str) -> list[dict[str, Any]]:
        """Each use of an ambiguous word or phrase, with its character offsets."""
        found: list[dict[str, Any]] = []
        in_phrase = False
        for index, word in enumerate(block["words"].tobytes().split(b"\n")):
            if word not in self._ambiguous:
                continue
            start, length = block["tokens"][index, :2].tolist()
            if in_phrase:
                found[-1]["end"], in_phrase = start + length, False
                continue
            sense = f"{word.decode()}#{block['senses'][index]}"
            found.append({"sense": sense, "start": start, "end": start + length})
            in_phrase = word.count(b"_") > text.count("_", start, start + length)
        return found


def _numbers(array: np.ndarray) -> list[float]:
    return list(array.astype(float).round(_DIGITS + 2).tolist())
