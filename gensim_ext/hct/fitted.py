"""The vectors that a trained HCT model gives."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gensim.corpora import Dictionary

from ..corpus.dictionary import words_of
from ..corpus.encoded import EncodedCorpus
from ..corpus.encoding import encode_documents
from ..runtime.bars import progress
from ..runtime.checks import resolve_workers
from ..runtime.resources import Resources
from .analysis import analyze
from .inference import Analysis
from .topics import HCTTopics

_BATCH_TOKENS = 1 << 20
"""At most a second or two of inference."""


class FittedHCT(HCTTopics):
    """The inference of `HCTModel`."""

    id2word: Dictionary
    _resources: Resources

    @property
    def words(self) -> list[str]:
        return words_of(self.id2word)

    def _word(self, index: int) -> str:
        return self.id2word[index]

    def _word_id(self, word: str | int) -> int:
        num_terms = self.num_terms
        index = self.id2word.token2id.get(word, -1) if isinstance(word, str) else word
        if not 0 <= index < num_terms:
            raise KeyError(f"{word!r} is not among the model's {num_terms:,} words (see id2word).")
        return index

    def encode(self, corpus: Any) -> EncodedCorpus:
        """Return documents as this model's word ids, with -1 for unknown tokens."""
        num_terms = self.num_terms
        return encode_documents(corpus, self.id2word.token2id, num_terms)

    def analyze(self, corpus: Any, *, workers: int | None = 1, per_token: bool = True) -> Analysis:
        """Return every result of inference at once. No document's depends on another."""
        return analyze(self.encode(corpus), self._tables, resolve_workers(workers), per_token)

    def global_vector(self, word: str | int) -> np.ndarray:
        """Return one word's distribution over topics, (topics,) (Definition 3)."""
        return np.array(self.global_vectors[self._word_id(word)])

    def local_vectors(self, tokens: Any) -> np.ndarray:
        """Return (len(tokens), topics): the mean global vector of each window (Definition 4).

        A token with no known neighbour gets its sense vector.
        """
        encoded = self.encode([tokens])
        known = encoded.tokens >= 0
        vectors = self.global_vectors[encoded.tokens[known]]
        sums = np.vstack([np.zeros(self.num_topics), np.cumsum(vectors, 0, np.float64)])
        reach = self._tables.rule.window if encoded.ordered else len(vectors)
        through = np.cumsum(known)
        low, high = (
            np.maximum(through - known - reach, 0),
            np.minimum(through + reach, len(vectors)),
        )
        local, neighbours = sums[high] - sums[low], (high - low - known)[:, None]
        local[known] -= vectors
        local = (np.maximum(local, 0) / np.maximum(neighbours, 1)).astype(np.float32)
        return np.where(neighbours > 0, local, self.analyze(encoded).sense_vectors)

    def sense_vectors(self, tokens: Any) -> np.ndarray:
        """Return (len(tokens), topics): Definition 5, with a row for unknown tokens too.

        A bag of words has a row for each occurrence, in the order of the word ids.
        """
        return self.analyze([tokens]).sense_vectors

    def sense_weights(self, tokens: Any) -> np.ndarray:
        """Return (len(tokens),): μ of Equation 6, as its expectation over each token's topics."""
        return self.analyze([tokens]).sense_weights

    def document_vectors(self, corpus: Any) -> np.ndarray:
        """Return (documents, topics): each document's Bag of Senses. Rows sum to 1."""
        return np.concatenate([batch.document_vectors for batch in self._summaries(corpus, True)])

    def document_topics(self, corpus: Any) -> np.ndarray:
        """Return (documents, topics): θ. Rows sum to 1."""
        return np.concatenate([batch.document_topics for batch in self._summaries(corpus, False)])

    def _summaries(self, corpus: Any, senses: bool) -> Iterator[Analysis]:
        """Yield per-document results in batches, small enough for Ctrl-C to be heard."""
        encoded, workers = self.encode(corpus), self._resources.threads
        with progress(total=len(encoded), description="Inference", unit="doc") as bar:
            for batch in encoded.batches(_BATCH_TOKENS) if len(encoded) else [encoded]:
                yield analyze(batch, self._tables, workers, False, senses)
                bar.update(len(batch))
