"""What a back end provides. Validation, defaults, scheduling and saving live above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from ..rule import Rule
from ..schedule import Shard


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
    """A device's way to sample."""

    name: str
    sampler: Callable[[Shard, np.ndarray, Rule, int, int], Sampler]
