"""What a back end provides. Validation, defaults, scheduling and saving live above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...corpus.encoded import EncodedCorpus
from ..rule import Rule, Tables
from ..schedule import Shard

FIXED_ONE = 1 << 24
"""Shares are summed as whole multiples of 1 / FIXED_ONE, so that their order cannot matter."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """The results of inference, as float32 arrays with a row for every input token or document.

    Attributes:
        offsets: int64 (documents + 1,). Document d has the token rows `offsets[d]:offsets[d + 1]`.
        sense_vectors: (tokens, topics), Definition 5. An unknown token has its local vector.
        sense_weights: (tokens,), μ as its expectation over the token's topics; 1 if unknown.
        token_topics: (tokens, topics), the token's posterior, or if unknown its window's mean.
        bag_weights: (tokens,), the token's weight in a Bag of Senses; 0 if unknown.
        document_topics: (documents, topics), θ.
        document_vectors: (documents, topics), the Bag of Senses.
    """

    offsets: np.ndarray
    sense_vectors: np.ndarray
    sense_weights: np.ndarray
    token_topics: np.ndarray
    bag_weights: np.ndarray
    document_topics: np.ndarray
    document_vectors: np.ndarray

    @property
    def results(self) -> tuple[np.ndarray, ...]:
        """The arrays that a back end fills, in the order above."""
        per_token = (self.sense_vectors, self.sense_weights, self.token_topics, self.bag_weights)
        return (*per_token, self.document_topics, self.document_vectors)


class Sampler(ABC):
    """Sweeps one shard against its own copy of the word-topic counts.

    A subclass is built as `Sampler(shard, counts, rule, rounds, workers)`, where `counts` is int32
    (words, topics) and is only read. It covers the whole corpus, or else `start` adds the shard.
    """

    rounds: int

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def start(self, key: np.uint64 | None) -> None:
        """Add the shard's tokens to the counts, after drawing their topics if given a random key.

        A word that has counts already draws from them, and any other draws uniformly.
        """

    @abstractmethod
    def sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        """Resample every token once: `begin_sweep`, and then each round and its moves."""

    @abstractmethod
    def begin_sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        """Freeze the topic sizes, and set the random key and α, float64 (topics,)."""

    @abstractmethod
    def sample_round(self, number: int) -> np.ndarray:
        """Resample a round's documents, leaving the counts as they are.

        Returns int32 rows (word, old topic, new topic), one for each token that moved.
        """

    @abstractmethod
    def apply(self, changes: np.ndarray) -> None:
        """Add int32 rows (word, topic, difference) to the counts."""

    @abstractmethod
    def counts(self) -> np.ndarray:
        """Return the word-topic counts on the host. The next round may overwrite them."""

    @abstractmethod
    def add_counts(self, total: np.ndarray) -> None:
        """Add the counts to the int64 `total` by the next `sync`. Pass the same array each time."""

    @abstractmethod
    def count_frequencies(self) -> tuple[np.ndarray, np.ndarray]:
        """Return int64 rows (n, cells of the counts that hold n > 0), and the topics' sizes.

        The rows may come in any order, and an n may stand in several.
        """

    @abstractmethod
    def topic_usage(self) -> np.ndarray:
        """Return int64 rows (k, n, documents that use topic k exactly n > 0 times).

        The rows may come in any order, and a pair (k, n) may stand in several.
        """

    @abstractmethod
    def agreement_sums(self) -> np.ndarray:
        """Return int64 (words, topics): the sum of each cell's tokens' agreement, in fixed point.

        That is (other words of the token's topic in its window + ½) / (window tokens + ½).
        """

    @abstractmethod
    def passage_sums(self, longest: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the summed topic shares of the passages that hold each word, and their number.

        They are int64 (words, topics) in fixed point, and int64 (words,). A document is cut into
        equal passages of at most `longest` tokens.
        """

    @abstractmethod
    def sync(self) -> None:
        """Bring the shard's `assignments` and `weights`, and `add_counts`'s total, up to date."""

    @abstractmethod
    def close(self) -> None:
        """Release threads, device memory or processes."""


class Backend(NamedTuple):
    """A device's two jobs. `analyze` skips the results that have no rows."""

    name: str
    sampler: Callable[[Shard, np.ndarray, Rule, int, int], Sampler]
    analyze: Callable[[EncodedCorpus, Tables, Analysis, int], None]
