"""What the models make of a batch of Docs. Each runs only when its result is asked for."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from spacy.attrs import IS_ALPHA, IS_STOP
from spacy.tokens import Doc, Token

from gensim_ext import EncodedCorpus, require_memory
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.vectors import unit

from ..corpus.advice import MARKUP_WARNING
from .blocks import COLUMNS
from .encoders import encode_docs
from .fit import Fit

# With a fifth as many, annotation took a tenth longer. Wide rows end a batch sooner.
BATCH_TOKENS = 20_000
_BATCH_BYTES = 60_000_000
_MIN_KNOWN_SHARE = 0.1
_MIN_WORDS_TO_WARN = 5
_DEFAULT_SUBSTITUTES = 10


class Batch:
    """`hct_rows` and `jtw_rows` say whether that model's row for every token will be read.

    Attributes:
        corpus: an id for every token.
        tokens: uint64 (N, 3), as `blocks.COLUMNS`.
        tails: the later tokens of phrases and terms, in order. Their id is -1.
    """

    def __init__(
        self, fit: Fit, docs: Sequence[Doc], hct_rows: bool = False, jtw_rows: bool = False
    ) -> None:
        self.fit, self.docs, self._hct_rows, self._jtw_rows = fit, docs, hct_rows, jtw_rows
        table, offsets, ids, tails, has_markup = fit.vocabulary.read(docs, COLUMNS)
        if has_markup:
            warnings.warn(MARKUP_WARNING, stacklevel=2)
        starts = fit.vocabulary.phrases.join(ids, offsets)
        self.tails = np.union1d(tails, starts + 1) if len(starts) else tails
        self.corpus, self.tokens = EncodedCorpus(ids, offsets), np.ascontiguousarray(table)

    def checked(self) -> Self:
        """Before annotating: refuse what cannot fit in memory, and warn of unknown text."""
        ids = self.corpus.tokens
        require_memory(
            len(ids) * _token_bytes(self.fit),
            f"The vectors of {len(ids):,} tokens",
            "Split the text into shorter documents.",
        )
        known = np.count_nonzero(ids >= 0)
        words = self.is_word.sum() if known < _MIN_KNOWN_SHARE * len(ids) else 0
        if words >= _MIN_WORDS_TO_WARN and known < _MIN_KNOWN_SHARE * words:
            warnings.warn(
                f"Nearly all of this text is unknown to sense_topics: under {_MIN_KNOWN_SHARE:.0%} "
                "of its words are in the vocabulary, so its vectors and topics say little. Check "
                "its language, or teach the model such text with pipe.partial_fit(texts).",
                stacklevel=2,
            )
        return self

    @cached
    def is_word(self) -> np.ndarray:
        """Which tokens are alphabetic, and not among spaCy's stop words."""
        flags = np.concatenate([doc.to_array([IS_ALPHA, IS_STOP]) for doc in self.docs])
        return flags[:, 0] > flags[:, 1]

    @cached
    def heads(self) -> np.ndarray:
        """For each of `tails`, the first token of its phrase or term."""
        opens = np.diff(self.tails, prepend=-2) > 1
        return np.maximum.accumulate(np.where(opens, self.tails - 1, 0))

    @cached
    def characters(self) -> np.ndarray:
        """(N, 2): where each token starts and ends in its Doc. A head ends with its last tail."""
        places = self.tokens[:, :2].astype(np.int64).cumsum(axis=1)
        np.maximum.at(places[:, 1], self.heads, places[self.tails, 1])
        return places

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """Give all tokens of a phrase or a term the first one's row, in place."""
        if len(self.tails):
            rows[self.tails] = rows[self.heads]
        return rows

    @cached
    def text(self) -> EncodedCorpus:
        """`corpus` with JTW's fillers."""
        jtw, offsets = self.fit.jtw, self.corpus.offsets
        if not jtw.fillers:
            return self.corpus
        ids, others = self.corpus.tokens.copy(), np.flatnonzero(self.corpus.tokens < 0)
        hashes = self.tokens[others, -1]

        def text_at(index: int) -> str:
            number = int(offsets.searchsorted(others[index], "right")) - 1
            return self.docs[number].vocab.strings[int(hashes[index])]

        ids[others] = jtw.token_ids.filler_ids.lookup(hashes, text_at)
        return EncodedCorpus(ids, offsets)

    @cached
    def analysis(self) -> Any:
        return self.fit.hct.analyze(self.corpus, per_token=self._hct_rows)

    @cached
    def inputs(self) -> np.ndarray | None:
        return None if self.fit.encoder is None else encode_docs(self.fit.encoder, self.docs)

    @cached
    def encoding(self) -> Any:
        return self.fit.jtw.encode(self.text, self.inputs)

    @cached
    def senses(self) -> tuple[np.ndarray, np.ndarray]:
        """Numbers and confidences. Unless every token's rows are read, only some are encoded."""
        analysis = self.analysis if self._hct_rows else None
        encoding = self.encoding if self._jtw_rows else None
        return self.fit.senses.classify(self.text, analysis, encoding, self.inputs)

    @cached
    def embedded(self) -> tuple[np.ndarray, np.ndarray]:
        """The documents in the space of themes and search."""
        return self.fit.theme_model.space.embed_docs(self.corpus, self.docs)

    @cached
    def themes(self) -> Sequence[tuple[int | None, str | None]]:
        """Each document's theme and its name."""
        if self.fit.themes is None:
            return [(None, None)] * len(self.docs)
        labels = self.fit.theme_labels
        return [labels[found] for found in self.fit.themes.locate(*self.embedded).tolist()]

    @cached
    def texts(self) -> list[str]:
        return [doc.text for doc in self.docs]

    @cached
    def codes(self) -> list[dict[str, float]]:
        """An encoder that the codes share with the themes reads the texts only once."""
        book, themes = self.fit.codebook, self.fit.themes
        if book is None:
            return [{}] * len(self.docs)
        ours, theirs, sentences = book.encoder, themes and themes.space.encoder, None
        if ours and theirs and np.array_equal(ours.mean, theirs.mean):
            sentences = unit(self.embedded[0][:, -len(ours.mean) :])
        return book.confidences(self.texts, sentences)


def batches(fit: Fit, docs: Iterable[Doc], max_docs: int) -> Iterator[list[Doc]]:
    """Batches that are quick to annotate and fit in memory. No result depends on them."""
    max_tokens = min(BATCH_TOKENS, _BATCH_BYTES // _token_bytes(fit))
    batch: list[Doc] = []
    size = 0
    for doc in docs:
        batch.append(doc)
        size += len(doc)
        if size >= max_tokens or len(batch) >= max_docs:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def rank_substitutes(
    fit: Fit, token: Token, candidates: Iterable[str] | None, topn: int | None
) -> list[tuple[str, float]]:
    if isinstance(candidates, str):
        raise TypeError(f"candidates is the string {candidates!r}. Pass a list of words.")
    batch = Batch(fit, [token.doc])
    position = int(batch.filled(np.arange(len(token.doc)))[token.i])  # Of a phrase's first token.
    if candidates is None:
        topn = _DEFAULT_SUBSTITUTES if topn is None else topn
        return fit.jtw.substitutes(batch.text, position, None, topn, inputs=batch.inputs)
    given = {fit.vocabulary.spelling(word): word for word in reversed(list(candidates))}
    ranked = fit.jtw.substitutes(batch.text, position, list(given), topn, inputs=batch.inputs)
    return [(given[word], score) for word, score in ranked]


def _token_bytes(fit: Fit) -> int:
    """Of a token's rows, in the models' results and again in its Doc."""
    return 8 * (2 * fit.jtw.vector_size + 3 * fit.hct.num_topics)
