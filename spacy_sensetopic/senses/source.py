"""The corpus and the two models, read at chosen positions and never all at once."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from gensim_ext import EncodedCorpus, words_of

from .records import Example

Inputs: TypeAlias = Callable[[int, int], np.ndarray]
Examples: TypeAlias = Callable[[int], Example]

_BATCH_VALUES = 1 << 23  # Tokens times topics, which sets the size of a batch's outputs.


class SenseCorpus:
    """Everything that senses are induced from. Positions count known tokens only.

    Attributes:
        known: the corpus without its unknown tokens.
        counts: (V,), each word's occurrences.
        cuts: the documents at which batches begin, and the number of documents.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        example: Examples | None = None,
        inputs: Inputs | None = None,
    ) -> None:
        self.words = check_models(hct, jtw)
        check_corpus(corpus, len(self.words))
        self.over_encoder = jtw.input_width is not None
        if self.over_encoder and inputs is None:
            raise ValueError(
                "This JTW model is over an encoder, so senses need the encoder's vectors too. "
                "Pass inputs=, the function that JTWModel was given."
            )
        self.corpus, self.known = corpus, corpus.known()
        self.hct, self.jtw = hct, jtw
        self.counts = self.known.word_counts(len(self.words))
        self.has_examples = example is not None
        self._example, self._inputs = example, inputs
        self._places = None if self.known is corpus else np.flatnonzero(corpus.tokens >= 0)
        batch_tokens = _BATCH_VALUES // max(hct.num_topics, jtw.input_width or 0, 128)
        self.cuts = [0, *(end for _, end in corpus.batch_bounds(batch_tokens))]

    def example(self, position: int) -> Example:
        assert self._example is not None
        text, start, end = self._example(int(self._place(position)))
        if not 0 <= start <= end <= len(text):
            raise ValueError(
                f"example() put the word at characters {start} to {end} of a sentence of "
                f"{len(text)}. Count start and end from the beginning of the sentence."
            )
        return Example(text, int(start), int(end))

    def passages(
        self, positions: np.ndarray, reach: int | None = None
    ) -> Iterator[tuple[slice, EncodedCorpus, np.ndarray | None, np.ndarray]]:
        """Yield batches of the text within `reach` tokens of these rising positions.

        With no `reach`, or over an encoder, documents come whole. Each item is the slice of
        `positions` that it covers, the batch, its encoder inputs, and those positions' rows in it.
        """
        places = self._place(positions)
        cuts = np.searchsorted(places, self.corpus.offsets[self.cuts])
        for index in np.flatnonzero(np.diff(cuts)):
            first, end = self.cuts[index : index + 2]
            span, start = slice(*cuts[index : index + 2].tolist()), self.corpus.offsets[first]
            batch, rows = self.corpus.slice(first, end), places[span] - start
            if self._inputs is not None and self.over_encoder:
                yield span, batch, self._inputs(first, end), rows
                continue
            documents = np.searchsorted(batch.offsets, rows, "right") - 1
            low, high = batch.offsets[documents], batch.offsets[documents + 1]
            if reach is not None and self._places is None:
                low, high = np.maximum(low, rows - reach), np.minimum(high, rows + reach + 1)
            size = len(batch.tokens) + 1
            depth = np.bincount(low, minlength=size) - np.bincount(high, minlength=size)
            kept = np.flatnonzero(np.cumsum(depth))
            offsets = np.unique(np.searchsorted(kept, batch.offsets))
            batch = EncodedCorpus(np.asarray(batch.tokens[kept]), offsets)
            yield span, batch, None, np.searchsorted(kept, rows)

    def _place(self, positions: Any) -> Any:
        return positions if self._places is None else self._places[positions]


def check_models(hct: Any, jtw: Any) -> list[str]:
    """Return the vocabulary that the two models must share."""
    words = words_of(hct.id2word)
    if words_of(jtw.id2word) != words:
        raise ValueError(
            f"HCT's vocabulary ({len(words):,} words) differs from JTW's ({len(jtw.id2word):,}). "
            "Build JTW with hct=, and update both models before the senses."
        )
    return words


def check_corpus(corpus: EncodedCorpus, num_words: int) -> None:
    if not isinstance(corpus, EncodedCorpus):
        raise TypeError(
            f"Senses take an EncodedCorpus, not a {type(corpus).__name__}. Convert texts with "
            "gensim_ext.encode_documents(texts, hct.id2word.token2id, len(hct.id2word))."
        )
    if not corpus.ordered:
        raise ValueError("Senses need word order, which bags of words lack. Pass token lists.")
    corpus.check_ids(num_words)
