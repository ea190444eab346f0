"""Turns one batch of strings or Docs into a `Piece`, as the user's pipeline would tokenise it."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from gensim_ext.corpus.words import WordRules

from ..readers.limits import size_problem
from .chunks import ChunkTokenizer
from .keys import form_hashes, read_table, source_of, with_keys
from .private import private_copy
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


class DocumentError(ValueError):
    """A document that cannot be tokenised: its position from 0, and the cause with the remedy."""

    def __init__(self, document: int, problem: str) -> None:
        super().__init__(document, problem)
        self.document, self.problem = document, problem

    def __str__(self) -> str:
        return f"Document {self.document}: {self.problem}."


def check_length(text: str, number: int) -> None:
    """Refuse a text that would take the tokenizer minutes, or the models all memory."""
    if problem := size_problem(text):
        raise DocumentError(number, problem)


class TextBatch(NamedTuple):
    items: Sequence[str | Doc]
    digest: str  # of their content
    first: int = 0  # the first one's position in the corpus


class BatchReader:
    def __init__(
        self, nlp: Language, attr: str, components: Sequence[str], rules: WordRules
    ) -> None:
        self.rules = rules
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
        digest.update(repr(self.rules).encode())
        for part in (tokenizer, *map(self.nlp.get_pipe, self.components)):
            if hasattr(part, "to_bytes"):
                digest.update(part.to_bytes(exclude=["vocab"]))
        return digest.hexdigest()

    def __call__(self, batch: TextBatch) -> Piece:
        return with_keys(self._read(*batch), self.rules)

    def _read(self, batch: Sequence[str | Doc], digest: str, first: int) -> Piece:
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
        docs = self.docs({first + index: batch[index] for index in filled})
        table, offsets = read_table(docs, ["SPACY", "ORTH"], self.attr)
        _, places, forms = np.unique(form_hashes(table), return_index=True, return_inverse=True)
        owners = np.searchsorted(offsets[1:], places, side="right").tolist()
        spellings = []
        for owner, hashes in zip(owners, table[places, 1:].tolist(), strict=True):
            text, value = (docs[owner].vocab.strings[number] for number in hashes)
            spellings.append((text, source_of(text, value, self.attr)))
        tokens = 2 * forms.astype(np.uint32) + table[:, 0].astype(np.uint32)
        lengths[filled] = np.diff(offsets)
        return Piece(tokens, lengths, spellings, digest)

    def docs(self, items: dict[int, str | Doc]) -> list[Doc]:
        """The Docs of `items`, which are keyed by their position in the corpus."""
        raw: dict[int, Any] = {n: item for n, item in items.items() if not self._is_ready(item)}
        nlp = private_copy(self.nlp) if raw else self.nlp
        raw = {number: self._bare(nlp, number, item) for number, item in raw.items()}
        processed = run_components(self.nlp, self.components, raw.values())
        docs: dict[int, Any] = items | dict(zip(raw, processed, strict=True))
        return list(docs.values())

    def _is_ready(self, item: str | Doc) -> bool:
        needs_lemmas = self.components and self.attr == "LEMMA"
        return isinstance(item, Doc) and (not needs_lemmas or item.has_annotation("LEMMA"))

    def _bare(self, nlp: Language, number: int, item: str | Doc) -> Doc:
        if isinstance(item, Doc):  # Components write on a Doc, so the user's own is copied.
            return Doc(nlp.vocab).from_bytes(item.to_bytes(exclude=["user_data"]))
        check_length(item, number)
        try:
            # spaCy's limit on length guards trained components, so it applies only with some.
            return nlp.make_doc(item) if self.components else nlp.tokenizer(item)
        except Exception as error:  # Tokenizers raise their own types, or a bare Exception.
            reason = " ".join(str(error).split()).rstrip(".")[:300] or type(error).__name__
            raise DocumentError(
                number,
                f"the tokenizer refused this text of {len(item):,} characters ({reason}). Split "
                "it into shorter documents, or leave it out",
            ) from error
