"""The schedule that makes one seed give one model, on threads, a GPU or a cluster.

A sweep has a fixed number of rounds, and document d belongs to round d mod rounds. During a round
the word-topic counts are frozen and each document's own counts are live, so the round's documents
can be sampled in any order, anywhere. Their integer changes are applied between rounds. The topic
sizes, which move slowly, are frozen for the whole sweep. A token's random number depends only on
the seed, the sweep and the token's position in the whole corpus.
"""

from dataclasses import dataclass

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.compiled import frozen

MIN_ROUNDS, MAX_ROUNDS = 16, 64
"""A cluster exchanges counts after every round, so with more it would mostly wait."""
ROUND_TOKENS = 1 << 22
"""Large corpora get more rounds, so that a round's changes fit in memory and Ctrl-C is heard."""
FIXED_ONE = 1 << 24
"""Shares are summed as whole multiples of 1 / FIXED_ONE, so that their order cannot matter."""


def count_rounds(num_tokens: int) -> int:
    """Return the rounds in a sweep, which depend on the corpus alone."""
    return min(max(MIN_ROUNDS, -(-num_tokens // ROUND_TOKENS)), MAX_ROUNDS)


def sweep_key(seed: int, sweep: int) -> np.uint64:
    """Return the key of a sweep's random numbers. Sweep 0 draws the first assignments."""
    return np.random.SeedSequence([seed, sweep]).generate_state(1, np.uint64)[0]


@dataclass(frozen=True, eq=False)
class Shard:
    """Consecutive documents of a corpus, with their sampling state.

    Attributes:
        corpus: the documents, with no unknown token.
        assignments: uint16 (tokens,), each token's topic.
        weights: float32 (tokens,), each token's μ under `context="paper"`, and otherwise empty.
        first_document, first_token: where the shard starts in the whole corpus.
    """

    corpus: EncodedCorpus
    assignments: np.ndarray
    weights: np.ndarray
    first_document: int = 0
    first_token: int = 0

    def slice(self, start: int, stop: int) -> "Shard":
        """Return documents `start` to `stop`, as views of this shard's arrays."""
        first, last = int(self.corpus.offsets[start]), int(self.corpus.offsets[stop])
        return Shard(
            self.corpus.slice(start, stop),
            self.assignments[first:last],
            self.weights[first:last],
            self.first_document + start,
            self.first_token + first,
        )

    def split(self, parts: int) -> list["Shard"]:
        """Return `parts` shards, possibly empty, with about equal numbers of tokens."""
        bounds = balanced_bounds(self.corpus.offsets, parts)
        return [self.slice(bounds[part], bounds[part + 1]) for part in range(parts)]

    def pieces(self, least: int) -> list["Shard"]:
        """Return `least` shards or more, short enough for Ctrl-C to be heard between them."""
        return self.split(least + len(self.assignments) // ROUND_TOKENS)

    @property
    def text(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tokens, offsets and assignments, as kernels take them."""
        return frozen(self.corpus.tokens), frozen(self.corpus.offsets), self.assignments

    def round_documents(self, number: int, rounds: int) -> np.ndarray:
        """Return the indices in this shard, int64, of round `number`'s documents, longest first.

        Long documents then begin at once, and short ones fill in around them.
        """
        offsets, first = self.corpus.offsets, (number - self.first_document) % rounds
        documents = np.arange(first, len(self.corpus), rounds, dtype=np.int64)
        return documents[np.argsort(offsets[documents] - offsets[documents + 1], kind="stable")]


def balanced_bounds(offsets: np.ndarray, parts: int) -> list[int]:
    """Return the `parts + 1` document bounds that divide cumulative `offsets` most evenly."""
    targets = np.arange(1, parts) * (int(offsets[-1]) / parts)
    return [0, *np.searchsorted(offsets, targets).tolist(), len(offsets) - 1]
