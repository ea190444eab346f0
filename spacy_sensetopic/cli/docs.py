"""From records to Docs, so that a DocBin loses nothing and a refused text is named."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..readers import InputError, Record

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# Each group is one annotation, which a Doc has if it has the group's first attribute.
_ANNOTATIONS = [
    ("TAG",),
    ("POS",),
    ("MORPH",),
    ("LEMMA",),
    ("DEP", "HEAD"),
    ("ENT_IOB", "ENT_TYPE", "ENT_KB_ID", "ENT_ID"),
]


def annotated(records: Sequence[Record], nlp: Language) -> list[Doc]:
    """One Doc for each record, with its id, label and date in `user_data`."""
    docs = list(nlp.pipe(as_doc(record, nlp) for record in records))
    for record, doc in zip(records, docs, strict=True):
        if record.doc is not None:
            _restore(doc, record.doc)
        for name in ("id", "label", "date"):
            if (value := getattr(record, name)) is not None:
                doc.user_data.setdefault(name, value)
        if record.doc is None and record.columns:
            doc.user_data["columns"] = record.columns
    return docs


def as_doc(record: Record, nlp: Language) -> Doc:
    """The record's tokens, or an error that gives its file and line."""
    place = f"{record.source}, line {record.line}"
    if len(record.text) > nlp.max_length:
        raise InputError(
            f"{place}: the document has {len(record.text):,} characters, and this pipeline takes "
            f"{nlp.max_length:,}. Split it, for example with --split paragraph."
        )
    from spacy.tokens import Doc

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
