"""From a batch of records to its results, on this machine or on a Ray worker."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..readers import InputError, Record
from ..writers.docbin import docbin_fields
from .reading import about

_BATCH_CHARACTERS = 100_000
_BATCH_DOCUMENTS = 256
_MAX_STRINGS = 200_000
# Each group is one annotation, which a Doc has if it has the group's first attribute.
_ANNOTATIONS = [
    ("TAG",),
    ("POS",),
    ("MORPH",),
    ("LEMMA",),
    ("DEP", "HEAD"),
    ("ENT_IOB", "ENT_TYPE", "ENT_KB_ID", "ENT_ID"),
]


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


@dataclass(frozen=True, kw_only=True)
class Task:
    """What to make of each batch: the fields of a DocBin, or else rows."""

    component: str
    docbin: bool = False
    text: bool = True
    vectors: bool = False


class Annotator:
    """Make one for each process, and call it with each batch."""

    def __init__(self, nlp: Language, task: Task) -> None:
        self._nlp, self._task = nlp, task
        self._known_strings = len(nlp.vocab.strings)

    def __call__(self, records: Sequence[Record]) -> Any:
        # spaCy keeps every word that it has seen. Forgetting them also turns off the tokenizer's
        # cache, so that starts only when the frequent words are in it.
        full = len(self._nlp.vocab.strings) - self._known_strings > _MAX_STRINGS
        with self._nlp.memory_zone() if full else nullcontext():
            if self._task.docbin:
                return docbin_fields(annotated(records, self._nlp))
            pipe: Any = self._nlp.get_pipe(self._task.component)
            docs = [_as_doc(record, self._nlp) for record in records]
            return list(map(self._row, records, pipe.results(docs, vectors=self._task.vectors)))

    def _row(self, record: Record, result: dict[str, Any]) -> dict[str, Any]:
        """docs/cli.md lists the fields."""
        row = about(record)
        if self._task.text:
            # Offsets count in a DocBin's own text, whatever its line ends and accents.
            row["text"] = record.text if record.doc is None else record.doc.text
        return row | record.columns | result


def annotated(records: Sequence[Record], nlp: Language) -> list[Doc]:
    """One Doc for each record, with its id, label and date in `user_data`."""
    docs = list(nlp.pipe(_as_doc(record, nlp) for record in records))
    for record, doc in zip(records, docs, strict=True):
        if record.doc is not None:
            _restore(doc, record.doc)
        for name in ("id", "label", "date"):
            if (value := getattr(record, name)) is not None:
                doc.user_data.setdefault(name, value)
        if record.doc is None and record.columns:
            doc.user_data["columns"] = record.columns
    return docs


def _as_doc(record: Record, nlp: Language) -> Doc:
    """The record's tokens, or an error that gives its file and line."""
    place = f"{record.source}, line {record.line}"
    if len(record.text) > nlp.max_length:
        raise InputError(
            f"{place}: the document has {len(record.text):,} characters, and this pipeline takes "
            f"{nlp.max_length:,}. Split it, for example with --split paragraph."
        )
    if record.doc is not None:
        return Doc(nlp.vocab).from_bytes(record.doc.to_bytes())
    try:
        return nlp.make_doc(record.text)
    except MemoryError:
        raise
    except Exception as error:  # Each language's segmenter has errors of its own.
        raise InputError(
            f"{place}: the tokenizer refuses the document ({error}). Split or correct it."
        ) from error


def _restore(doc: Doc, original: Doc) -> None:
    """Undo what a tagger, a parser and the like wrote over the user's own annotations."""
    if len(doc) == len(original):  # Otherwise the pipeline was built to change the tokens.
        kept: list[Any] = [
            n for names in _ANNOTATIONS if original.has_annotation(names[0]) for n in names
        ]
        values: Any = original.to_array(kept) if kept and len(doc) else None
        if values is not None and (values != doc.to_array(kept)).any():
            doc.from_array(kept, values)
        for name, spans in original.spans.items():
            if doc.spans[name].to_bytes() != spans.to_bytes():
                doc.spans[name] = type(spans)(doc).from_bytes(spans.to_bytes())
    doc.cats.update(original.cats)
