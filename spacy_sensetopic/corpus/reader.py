"""Turns one batch of strings or Docs into a `Piece`, as the user's pipeline would tokenise it."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import spacy
from spacy.attrs import LEMMA, LOWER, ORTH, SPACY
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from .shard import Piece

ATTRS = {"LOWER": LOWER, "LEMMA": LEMMA}
_MAX_PRIVATE_LEXEMES = 1_000_000


def key_of(string: str, attr: str) -> str:
    """The spelling under which a lower-case form or a lemma is counted."""
    return unicodedata.normalize("NFC", string.lower() if attr == "LEMMA" else string)


def require_lemmas(doc: Doc) -> None:
    if len(doc) and not doc.has_annotation("LEMMA"):
        raise ValueError(
            f'attr is "LEMMA", but the text {doc[:8].text!r} has no lemmas. Put a lemmatizer '
            'before this component, as en_core_web_sm has, or set attr to "LOWER".'
        )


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


class BatchReader:
    def __init__(self, nlp: Language, attr: str, components: Sequence[str]) -> None:
        self.nlp = nlp
        self.attr = attr
        self.components = list(components)
        self._private: Tokenizer | None = None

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
        docs = self._docs(batch)
        columns = [ORTH, ATTRS[self.attr], SPACY]
        arrays = [doc.to_array(columns) for doc in docs]
        lengths = np.array([len(array) for array in arrays], np.int64)
        table = np.concatenate(arrays)
        # Both columns are 64-bit hashes already, so an odd multiple mixes them into one.
        _, first, forms = np.unique(
            table[:, 0] + table[:, 1] * np.uint64(0x9E3779B97F4A7C15),
            return_index=True,
            return_inverse=True,
        )
        owners = np.searchsorted(np.cumsum(lengths), first, side="right").tolist()
        spellings = []
        for owner, (orth, key) in zip(owners, table[first, :2].tolist(), strict=True):
            strings = docs[owner].vocab.strings
            spellings.append((strings[orth], key_of(strings[key], self.attr)))
        tokens = 2 * forms.astype(np.uint32) + table[:, 2].astype(np.uint32)
        return Piece(tokens, lengths, spellings, digest)

    def _docs(self, batch: Sequence[str | Doc]) -> list[Doc]:
        if self.components:
            raw = [index for index, item in enumerate(batch) if not self._is_ready(item)]
            processed = dict(zip(raw, self._process(batch[index] for index in raw), strict=True))
            docs: list[Any] = [processed.get(index, item) for index, item in enumerate(batch)]
        else:
            tokenizer = self._tokenizer()
            docs = [item if isinstance(item, Doc) else tokenizer(item) for item in batch]
        if self.attr == "LEMMA":
            for doc in docs:
                require_lemmas(doc)
        return docs

    def _is_ready(self, item: str | Doc) -> bool:
        return isinstance(item, Doc) and (self.attr != "LEMMA" or item.has_annotation("LEMMA"))

    def _process(self, items: Iterable[str | Doc]) -> Iterable[Doc]:
        # Components write on a Doc, so the user's own are copied first.
        vocab = self.nlp.vocab
        copies = (
            Doc(vocab).from_bytes(item.to_bytes(exclude=["user_data"]))
            if isinstance(item, Doc)
            else item
            for item in items
        )
        skipped = [name for name in self.nlp.pipe_names if name not in self.components]
        return self.nlp.pipe(copies, disable=skipped)

    def _tokenizer(self) -> Any:
        """The pipeline's tokenizer rules over a vocabulary of our own.

        It is several times faster, since it computes one attribute of each new word and caches
        every chunk. It also keeps the corpus's strings out of the pipeline that the user saves.
        """
        source = self.nlp.tokenizer
        if type(source) is not Tokenizer:
            return source
        if self._private is None or len(self._private.vocab) > _MAX_PRIVATE_LEXEMES:
            lower = self.nlp.vocab.lex_attr_getters.get(LOWER, str.lower)
            self._private = Tokenizer(
                Vocab(lex_attr_getters={LOWER: lower}),
                source.rules,
                source.prefix_search,
                source.suffix_search,
                source.infix_finditer,
                source.token_match,
                source.url_match,
                source.faster_heuristics,
                max_cache_size=_MAX_PRIVATE_LEXEMES,
            )
        return self._private
