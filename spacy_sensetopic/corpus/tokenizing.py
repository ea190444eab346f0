"""Reads a stream of texts once and leaves it in a `TokenStore`."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from pathlib import Path

from spacy.attrs import LEMMA, ORTH, SPACY
from spacy.language import Language
from spacy.tokens import Doc

from gensim_ext import check_choice, progress, resolve_workers
from gensim_ext.corpus.words import WordRules

from .keys import ATTRS
from .reader import BatchReader, TextBatch, check_length, needed_components
from .store import StoreWriter, TokenStore
from .workers import read_batches

# Characters a batch: well under a second of work, for the tokenizer and for a tagger.
BATCH_SIZE = 500_000
COMPONENT_BATCH_SIZE = 20_000
_DOCUMENT_OVERHEAD = 20


def tokenize(
    texts: Iterable[str | Doc],
    nlp: Language,
    *,
    attr: str = "LOWER",
    components: Sequence[str] | None = None,
    folder: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    rules: WordRules | None = None,
) -> TokenStore:
    """Tokenise `texts` in parallel, reading them once and never holding them all.

    attr: what a token is counted as, "LOWER" or "LEMMA".
    components: the components of `nlp` that may run, by default all. They do run only as far
        as the last one that gives lemmas, when those are wanted, or that merges or splits tokens.
    folder: keeps the shards. Texts that it already holds from the same tokenizer are not
        tokenised again, and `TokenStore.open` reads it with no texts at all.
    rules: what counts as a word; by default the rules for the language of `nlp`.
    """
    check_choice("attr", attr, ATTRS)
    check_texts(texts)
    names = needed_components(nlp, nlp.pipe_names if components is None else components, attr)
    rules = rules or WordRules(nlp.lang or "xx")
    reader = BatchReader(nlp, attr, names, rules)
    if folder is None:
        writer = StoreWriter(attr, rules)
    else:
        Path(folder).mkdir(0o700, parents=True, exist_ok=True)  # It holds the whole text.
        writer = StoreWriter(attr, rules, Path(folder), reader.fingerprint)
    total = len(texts) if isinstance(texts, Sized) else None
    with progress(texts, total=total, description="Tokenising", unit="doc") as stream:
        batches = _batches(stream, COMPONENT_BATCH_SIZE if names else BATCH_SIZE)
        new = (batch for batch in batches if not writer.reuse(batch.digest))
        for piece in read_batches(reader, new, resolve_workers(workers)):
            writer.add(piece)
    return writer.finish()


def check_texts(texts: object) -> None:
    """Refuse one text, or a table, where many texts are expected."""
    if isinstance(texts, str | bytes | Doc | os.PathLike):
        remedy = "Put one document in a list, or pass the lines of a file."
    elif isinstance(texts, Mapping) or hasattr(texts, "columns"):
        remedy = 'Pass its text column or its values, such as table["text"].'
    elif not isinstance(texts, Iterable):
        remedy = "Pass a list or a generator."
    else:
        return
    raise TypeError(
        f"texts is a single {type(texts).__name__}, but must be an iterable of strings or Docs. "
        + remedy
    )


def _batches(texts: Iterable[str | Doc], size: int) -> Iterator[TextBatch]:
    """Batches of about `size` characters, each with a digest of its content."""
    batch: list[str | Doc] = []
    digest, filled, number = hashlib.sha256(), 0, -1
    for number, item in enumerate(texts):
        content = _content(item, number)
        digest.update(len(content).to_bytes(8, "little") + content)
        batch.append(item if isinstance(item, Doc) else str(item))  # spaCy refuses numpy.str_.
        filled += len(content) + _DOCUMENT_OVERHEAD
        if filled >= size:
            yield TextBatch(batch, digest.hexdigest()[:24], number + 1 - len(batch))
            batch, digest, filled = [], hashlib.sha256(), 0
    if number < 0:
        raise ValueError(
            "The corpus is empty: found 0 documents. Pass strings or Docs; if it is a generator, "
            "check that nothing has read it already."
        )
    if batch:
        yield TextBatch(batch, digest.hexdigest()[:24], number + 1 - len(batch))


def _content(item: object, number: int) -> bytes:
    """The bytes that identify a document, or an error that says why it is none."""
    if isinstance(item, Doc):
        return item.to_array([ORTH, LEMMA, SPACY]).tobytes()
    if not isinstance(item, str):
        remedy = (
            "For text that is already split, pass Doc(nlp.vocab, words=tokens)."
            if isinstance(item, list | tuple)
            else 'Convert it to a string, and replace missing values with "".'
        )
        raise TypeError(
            f"Document {number} is a {type(item).__name__} ({item!r:.60}), but must be a string "
            f"or a Doc. {remedy}"
        )
    check_length(item, number)
    try:
        return item.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"Document {number} has the lone surrogate {item[error.start]!r} at character "
            f"{error.start}, which is not text. Decode its source with the right encoding."
        ) from error
