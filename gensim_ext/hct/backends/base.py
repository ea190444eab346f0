"""What a back end provides. Validation, defaults, scheduling and saving live above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...corpus.encoded import EncodedCorpus
from ..rule import Rule, Tables
from ..schedule import Shard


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
    (words, topics) and is only read. It covers the whole corpus.
    """

    rounds: int

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
    def topic_usage(self) -> np.ndarray:
        """Return int64 rows (k, n, documents that use topic k exactly n > 0 times).

        The rows may come in any order, and a pair (k, n) may stand in several.
        """

    @abstractmethod
    def sync(self) -> None:
        """Bring the shard's `assignments` and `weights` up to date."""

    @abstractmethod
    def close(self) -> None:
        """Release threads, device memory or processes."""


class Backend(NamedTuple):
    """A device's two jobs. `analyze` skips the results that have no rows."""

    name: str
    sampler: Callable[[Shard, np.ndarray, Rule, int, int], Sampler]
    analyze: Callable[[EncodedCorpus, Tables, Analysis, int], None]
