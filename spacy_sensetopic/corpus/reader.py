"""Turns one batch of strings or Docs into a `Piece`, as the user's pipeline would tokenise it."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import spacy
from spacy.attrs import ORTH, SPACY
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from .chunks import ChunkTokenizer
from .keys import key_of, read_table
from .shard import Piece


def needed_components(nlp: Language, names: Sequence[str], attr: str) -> list[str]:
    """Those of the components `names` that must run for the tokens and their keys to be right."""
    last = -1
    for index, name in enumerate(names):
        meta = nlp.get_pipe_meta(name)
        # A component that declares nothing, such as attribute_ruler, may set lemmas.
        may_lemmatize = "token.lemma" in meta.assigns or not meta.assigns
        if meta.retokenizes or (attr == "LEMMA" and may_lemmatize):
            last = index
    return [name for name in names[: last + 1] if nlp.get_pipe_meta(name).factory != "sense_topics"]


def run_components(nlp: Language, names: Sequence[str], docs: Iterable[Doc]) -> Iterable[Doc]:
    """Unlike `nlp.pipe`, this runs disabled components too."""
    for name in names:
        component = nlp.get_pipe(name)
        docs = component.pipe(docs) if hasattr(component, "pipe") else map(component, docs)
    return docs


class BatchReader:
    def __init__(self, nlp: Language, attr: str, components: Sequence[str]) -> None:
        self.nlp = nlp
        self.attr = attr
        self.components = list(components)
        self._chunks: ChunkTokenizer | None = None

    @property
    def fingerprint(self) -> str:
        """Changes whenever the same text might give other tokens or keys."""
        tokenizer: Any = self.nlp.tokenizer
        described = (spacy.__version__, self.nlp.lang, self.attr, type(tokenizer).__qualname__)
        digest = hashlib.sha256(repr((described, self.components)).encode())
        for part in (tokenizer, *map(self.nlp.get_pipe, self.components)):
            if hasattr(part, "to_bytes"):
                digest.update(part.to_bytes(exclude=["vocab"]))
        return digest.hexdigest()

    def __call__(self, batch: Sequence[str | Doc], digest: str) -> Piece:
        tokenizer, texts = self.nlp.tokenizer, [item for item in batch if isinstance(item, str)]
        rules_suffice = self.attr == "LOWER" and not self.components and len(texts) == len(batch)
        if rules_suffice and type(tokenizer) is Tokenizer:
            self._chunks = self._chunks or ChunkTokenizer(tokenizer)
            return self._chunks(texts, digest)
        # Even an empty Doc is slow to make, and some tables are nearly all empty cells.
        filled = [index for index, item in enumerate(batch) if len(item)]
        lengths = np.zeros(len(batch), np.int64)
        if not filled:
            return Piece(np.zeros(0, np.uint32), lengths, [], digest)
        docs = self._docs([batch[index] for index in filled])
        table, offsets = read_table(docs, [ORTH, SPACY], self.attr)
        # Both columns are 64-bit hashes already, so an odd multiple mixes them into one.
        _, first, forms = np.unique(
            table[:, 0] + table[:, 2] * np.uint64(0x9E3779B97F4A7C15),
            return_index=True,
            return_inverse=True,
        )
        owners = np.searchsorted(offsets[1:], first, side="right").tolist()
        spellings = []
        for owner, (orth, key) in zip(owners, table[first, ::2].tolist(), strict=True):
            strings = docs[owner].vocab.strings
            spellings.append((strings[orth], key_of(strings[key], self.attr)))
        tokens = 2 * forms.astype(np.uint32) + table[:, 1].astype(np.uint32)
        lengths[filled] = np.diff(offsets)
        return Piece(tokens, lengths, spellings, digest)

    def _docs(self, batch: Sequence[str | Doc]) -> list[Doc]:
        if self.components:
            raw = [index for index, item in enumerate(batch) if not self._is_ready(item)]
            processed = dict(zip(raw, self._process(batch[index] for index in raw), strict=True))
            docs: list[Any] = [processed.get(index, item) for index, item in enumerate(batch)]
        else:
            docs = [item if isinstance(item, Doc) else self.nlp.tokenizer(item) for item in batch]
        return docs

    def _is_ready(self, item: str | Doc) -> bool:
        return isinstance(item, Doc) and (self.attr != "LEMMA" or item.has_annotation("LEMMA"))

    def _process(self, items: Iterable[str | Doc]) -> Iterable[Doc]:
        # Components write on a Doc, so the user's own are copied first.
        vocab = self.nlp.vocab
        docs = (
            Doc(vocab).from_bytes(item.to_bytes(exclude=["user_data"]))
            if isinstance(item, Doc)
            else self.nlp.make_doc(item)
            for item in items
        )
        return run_components(self.nlp, self.components, docs)
