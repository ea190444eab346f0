"""A chain's first state, which is made on the host for every back end."""

import numpy as np

from ..runtime.compiled import frozen, kernel, thread_runner
from ..runtime.primitives import atomic_add, prefetch, uniform
from .schedule import Shard

_AHEAD = 16
"""Tokens by which fetching runs ahead, about as many as a core can wait for at once."""


def first_counts(
    shard: Shard, known: np.ndarray, key: np.uint64 | None, workers: int
) -> np.ndarray:
    """Return the int32 counts `known` plus the shard's, whose topics are drawn if given a key."""
    counts, totals = known.copy(), known.sum(axis=1, dtype=np.int64)

    def begin(piece: Shard) -> None:
        tokens, _, topics = piece.text
        if key is not None:
            draw_start(tokens, topics, piece.first_token, key, frozen(known), totals)
        tally(tokens, topics, counts)

    with thread_runner(workers) as run:
        run(begin, [(piece,) for piece in shard.pieces(4 * workers)])
    return counts


@kernel
def draw_start(
    tokens: np.ndarray,
    assignments: np.ndarray,
    first_token: int,
    key: np.uint64,
    known: np.ndarray,
    known_totals: np.ndarray,
) -> None:
    """Give each token a first topic.

    A word with `known` counts (a seed word, or one from before an update) draws from them. Any
    other word draws uniformly.
    """
    num_topics = known.shape[1]
    for i in range(len(tokens)):
        word, number = tokens[i], uniform(key, first_token + i)
        if known_totals[word] == 0:
            topic = int(number * num_topics)
        else:
            topic, rest = 0, int(number * known_totals[word]) - known[word, 0]
            while rest >= 0 and topic < num_topics - 1:
                topic += 1
                rest -= known[word, topic]
        assignments[i] = topic


@kernel
def tally(tokens: np.ndarray, assignments: np.ndarray, counts: np.ndarray) -> None:
    """Add the tokens' assignments to `counts`, which other threads may add to as well."""
    width = counts.shape[1]
    for i in range(len(tokens)):
        ahead = min(i + _AHEAD, len(tokens) - 1)
        prefetch(counts, np.int64(tokens[ahead]) * width + assignments[ahead])
        atomic_add(counts, np.int64(tokens[i]) * width + assignments[i], 1)
