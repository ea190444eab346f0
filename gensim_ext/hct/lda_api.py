"""The topic and document methods that users of Gensim's `LdaModel` know."""

import logging
from collections.abc import Iterator
from itertools import islice
from types import SimpleNamespace
from typing import Any

import numpy as np
from gensim import interfaces
from gensim.models.basemodel import BaseTopicModel

from ..corpus.encoded import EncodedCorpus
from ..corpus.shapes import is_document, is_table, refuse_texts
from . import comparison, ldavis, ranking
from .arguments import AssignableSettings
from .heldout import completion_likelihood
from .inference import Analysis

logger = logging.getLogger(__name__)


class LdaMethods(AssignableSettings, BaseTopicModel, interfaces.TransformationABC):
    """`LdaModel`'s vocabulary, computed by HCT's own inference."""

    diff = comparison.diff
    top_topics = ranking.top_topics
    prepare_ldavis = ldavis.prepare_ldavis

    def __getitem__(self, item: Any, eps: float | None = None) -> Any:
        """Return a document's (topic, probability) pairs, or a stream of them for a corpus."""
        return self.get_document_topics(item, eps, None, self.per_word_topics)

    def get_document_topics(
        self,
        bow: Any,
        minimum_probability: float | None = None,
        minimum_phi_value: float | None = None,
        per_word_topics: bool = False,
    ) -> Any:
        """Return (topic, probability) pairs for a token list, id list or bag; stream a corpus.

        With `per_word_topics`, also return each word id's topics, best first, and its expected
        count in each, as `LdaModel` does.
        """
        floor = self.minimum_probability if minimum_probability is None else minimum_probability
        word_floor = next(
            v for v in (minimum_phi_value, self.minimum_phi_value, floor) if v is not None
        )
        options = (floor, word_floor, per_word_topics)
        if is_document(bow):
            refuse_texts(bow, self.id2word)
            return next(self._document_results([bow], *options))
        self.encode([])  # An untrained model fails here, not in the middle of the caller's loop.
        if is_table(bow):
            bow = self.encode(bow)  # Counts, ids and a lone bag can be told apart only when whole.
        return TopicStream(self, bow, options)

    def _document_results(
        self, documents: Any, floor: float, word_floor: float, per_word: bool
    ) -> Iterator[Any]:
        encoded = self.encode(documents)
        analysis = self.analyze(encoded, workers=self._resources.workers, per_token=per_word)
        for number, theta in enumerate(analysis.document_topics):
            topics = _pairs(theta, floor)
            if per_word:
                yield topics, *_word_topics(encoded[number], analysis, number, word_floor)
            else:
                yield topics

    def get_term_topics(
        self, word_id: int | str, minimum_probability: float | None = None
    ) -> list[tuple[int, float]]:
        """Return (topic, p(word | topic)) pairs, as `LdaModel` does. See also `global_vector`."""
        floor = self.minimum_probability if minimum_probability is None else minimum_probability
        phi = self._topic_probabilities(self._word_id(word_id), slice(None))
        return _pairs(phi, floor)

    def show_topics(
        self, num_topics: int = 10, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> list[tuple[int, Any]]:
        """Return (topic, words) for the `num_topics` largest topics, or for all if negative."""
        largest = np.argsort(-self.topic_sizes, kind="stable")
        show = self.print_topic if formatted else self.show_topic
        chosen = sorted((largest if num_topics < 0 else largest[:num_topics]).tolist())
        if log:
            for topic in chosen:
                logger.info("topic #%d: %s", topic, self.print_topic(topic, num_words))
        return [(topic, show(topic, num_words)) for topic in chosen]

    def log_perplexity(self, chunk: Any, total_docs: int | None = None) -> float:
        """Return the held-out log-likelihood a word, in nats, by document completion.

        Half of each document's tokens give θ, and the other half are scored by Σ θ_k φ_kw; then
        the halves change places. Perplexity is `exp(-result)`. Unlike `LdaModel`'s, it is no
        variational bound and has no term for the topics' prior, so `total_docs` has no effect.
        """
        total, tokens = completion_likelihood(self, self.encode(chunk))
        if tokens == 0:
            raise ValueError("The documents hold no word of the vocabulary. Pass other documents.")
        return total / tokens

    def bound(self, corpus: Any, gamma: Any = None, subsample_ratio: float = 1.0) -> float:
        """Return the sum, over known tokens, of what `log_perplexity` averages."""
        if gamma is not None:
            raise ValueError("HCT has no variational gamma to reuse. Leave gamma out.")
        return subsample_ratio * completion_likelihood(self, self.encode(corpus))[0]

    def inference(self, chunk: Any, collect_sstats: bool = False) -> tuple[np.ndarray, None]:
        """Return (each document's expected topic counts plus α, None), as pyLDAvis asks."""
        if collect_sstats:
            raise ValueError("HCT has no variational statistics to collect. Use update(corpus).")
        encoded = self.encode(chunk)
        mass = np.diff(encoded.known().offsets) + self._tables.alpha.sum()
        return self.document_topics(encoded) * mass[:, None], None

    @property
    def state(self) -> SimpleNamespace:
        """Holds `get_lambda()`, the (topics, words) counts plus η, as pyLDAvis asks."""
        eta = self._tables.rule.eta
        return SimpleNamespace(get_lambda=lambda: self._topic_words.T.astype(float) + eta)


class TopicStream(interfaces.TransformedCorpus):
    """`model[corpus]`: each document's topics, computed in chunks as they are read."""

    def __init__(self, model: LdaMethods, corpus: Any, options: tuple[float, float, bool]) -> None:
        super().__init__(model, corpus)
        self.options = options

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self.corpus, EncodedCorpus):
            chunks: Iterator[Any] = self.corpus.batches(1 << 16)
        else:
            # A generator stays finished, unlike a corpus that is its own iterator and rewinds.
            documents = (document for document in self.corpus)
            chunks = iter(lambda: list(islice(documents, self.obj.chunksize)), [])
        for chunk in chunks:
            yield from self.obj._document_results(chunk, *self.options)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.corpus, EncodedCorpus):
            if isinstance(index, slice):
                return [self[number] for number in range(len(self))[index]]
            number = range(len(self))[index]
            return next(
                self.obj._document_results(self.corpus.slice(number, number + 1), *self.options)
            )
        return self.obj.get_document_topics(self.corpus[index], *self.options)


def _pairs(values: np.ndarray, floor: float) -> list[tuple[int, float]]:
    kept = np.flatnonzero(values >= floor)
    return list(zip(kept.tolist(), values[kept].tolist(), strict=True))


def _word_topics(
    ids: np.ndarray, analysis: Analysis, document: int, floor: float
) -> tuple[list[Any], list[Any]]:
    """Return a document's [(word id, topics, best first)] and [(word id, [(topic, count)])]."""
    rows = analysis.token_topics[analysis.offsets[document] : analysis.offsets[document + 1]]
    words, index = np.unique(ids[ids >= 0], return_inverse=True)
    expected = np.zeros((len(words), rows.shape[1]))
    np.add.at(expected, index, rows[ids >= 0])
    counts = [(int(word), _pairs(row, floor)) for word, row in zip(words, expected, strict=True)]
    ranked = [(w, [k for k, _ in sorted(pairs, key=lambda p: -p[1])]) for w, pairs in counts]
    return ranked, counts
