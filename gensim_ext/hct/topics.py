"""A trained model's topics. Reading them from a saved model needs only NumPy."""

from typing import Any, Self

import numpy as np

from ..runtime.checks import check_int
from ..storage.bundle import Bundle
from .rule import MAX_WORD_COUNT, PRIOR_RANGE, Rule, Tables


class HCTTopics:
    """The part of an `HCTModel` that lists its topics, and infers nothing."""

    num_topics: int
    _words: list[str]
    _fitted: Tables | None
    _topic_words: np.ndarray

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        """Read what `HCTModel.to_bundle` gave."""
        topics = cls()
        topics._words = bundle.value("words", list)
        topics._fitted, topics._topic_words = read_tables(bundle)
        topics.num_topics = len(topics._fitted.alpha)
        return topics

    @property
    def _tables(self) -> Tables:
        if self._fitted is None:
            raise ValueError(
                "This HCTModel is not trained. Pass a corpus to HCTModel(...), or call "
                "update(corpus)."
            )
        return self._fitted

    @property
    def words(self) -> list[str]:
        """The vocabulary, in the order of the ids."""
        return self._words

    @property
    def num_terms(self) -> int:
        """The size of the vocabulary."""
        return len(self._tables.counts)

    @property
    def topic_sizes(self) -> np.ndarray:
        """float64 (topics,): each topic's tokens."""
        return self._tables.topic_sizes

    @property
    def word_topic_counts(self) -> np.ndarray:
        """float32 (words, topics): the counts, averaged over the last sweeps."""
        return self._tables.counts

    @property
    def global_vectors(self) -> np.ndarray:
        """float32 (words, topics): each word's distribution over topics (Definition 3)."""
        return self._tables.global_vectors

    def get_topics(self) -> np.ndarray:
        """Return float32 (topics, words). Each row sums to 1.

        Under "hybrid", tokens are weighted by their window's agreement; otherwise this is φ.
        """
        return self._topic_probabilities(slice(None), slice(None)).T

    def get_topic_terms(self, topicid: int, topn: int = 10) -> list[tuple[int, float]]:
        """Return a topic's most probable (word id, probability) pairs."""
        topic = check_int("topicid", topicid, 0, self.num_topics - 1)
        phi = self._topic_probabilities(slice(None), topic)
        # As Gensim's `argsort` does it, so that its tools break ties in the same way.
        best = np.argpartition(-phi, topn)[:topn] if 0 < topn < len(phi) else np.arange(len(phi))
        return [(int(i), float(phi[i])) for i in best[np.argsort(-phi[best])][: max(topn, 0)]]

    def show_topic(self, topicid: int, topn: int = 10) -> list[tuple[str, float]]:
        """Return a topic's most probable (word, probability) pairs."""
        return [(self._word(i), value) for i, value in self.get_topic_terms(topicid, topn)]

    def _word(self, index: int) -> str:
        return self._words[index]

    def _topic_probabilities(self, words: Any, topics: Any) -> np.ndarray:
        tables = self._tables
        smoothed = self._topic_words[words, topics] + np.float32(tables.rule.eta)
        return smoothed * tables.topic_scale[topics]


def read_tables(bundle: Bundle) -> tuple[Tables, np.ndarray]:
    """Return the tables and the topics' word weights, checked before a kernel can see them."""
    saved, size = bundle.value("rule", dict), len(bundle.value("words", list))
    try:
        rule = Rule(**saved)
    except (TypeError, ValueError) as error:
        raise bundle.damaged(str(error).rstrip(".")) from error
    alpha = np.array(bundle.array("alpha", np.float64, (None,), *PRIOR_RANGE))
    counts = bundle.array("counts", np.float32, (size, len(alpha)), 0, MAX_WORD_COUNT + 1)
    vectors = bundle.array("global_vectors", np.float32, counts.shape, 1e-30, 1.001)
    weights = bundle.array("word_weights", np.float32, (size,), 1e-6, 1e6)
    shown = "topic_words" if rule.context == "hybrid" else "counts"
    tables = Tables(rule, counts, alpha, vectors, weights)
    return tables, bundle.array(shown, np.float32, counts.shape, 0, 1e15)
