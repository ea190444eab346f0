"""The hybrid rule's topic-word weights: a token counts for more when its window agrees with it.

Words that turn up anywhere in a topic's documents ("article", "people") lose weight to words that
stand in runs of the topic, which makes the top words more coherent and less alike across topics.
"""

import numpy as np

from ..runtime.compiled import kernel, thread_runner
from ..runtime.primitives import atomic_add, prefetch
from .row_blocks import keeping_topic_sizes, map_rows
from .schedule import FIXED_ONE, Shard

_MIDDLING = 0.25
"""The agreement of one imagined token in each cell, which serves those that have no other."""
_AHEAD = 8
"""Tokens by which fetching runs ahead, to cover a wait for main memory."""


def weigh_by_agreement(counts: np.ndarray, shard: Shard, window: int, workers: int = 1) -> None:
    """Reweight the corpus's float32 (words, topics) `counts` in place, within each topic.

    Each count is multiplied by its tokens' mean agreement to the power 1.5, and each topic keeps
    its size. A token's agreement is (other words of its topic in its window + ½) / (window + ½).
    """
    sums, tokens = np.zeros(counts.shape, np.int64), np.zeros(counts.shape, np.int32)
    with thread_runner(workers) as run:
        run(_sum_agreement, [(*p.text, window, sums, tokens) for p in shard.pieces(4 * workers)])

    def weigh(rows: slice) -> None:
        means = sums[rows].astype(np.float32) / FIXED_ONE + _MIDDLING
        means /= tokens[rows].astype(np.float32) + 1
        counts[rows] *= means * np.sqrt(means)

    with keeping_topic_sizes(counts, workers):
        map_rows(weigh, counts, workers)


@kernel
def _sum_agreement(
    tokens: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    window: int,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add each token's agreement to `sums`, and 1 to `counts`. Other threads add to both."""
    width = sums.shape[1]
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        for i in range(start, stop):
            ahead = min(i + _AHEAD, len(tokens) - 1)
            prefetch(sums, np.int64(tokens[ahead]) * width + topics[ahead])
            prefetch(counts, np.int64(tokens[ahead]) * width + topics[ahead])
            word, topic = tokens[i], topics[i]
            low, high = max(i - window, start), min(i + window + 1, stop)
            agreeing = 0
            for j in range(low, high):
                agreeing += (topics[np.uint64(j)] == topic) & (tokens[np.uint64(j)] != word)
            agreement = (2 * agreeing + 1) * FIXED_ONE // (2 * (high - low) - 1)
            atomic_add(sums, np.int64(word) * width + topic, agreement)
            atomic_add(counts, np.int64(word) * width + topic, 1)
