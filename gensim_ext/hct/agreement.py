"""The hybrid rule's topic-word weights: a token counts for more when its window agrees with it.

Words that turn up anywhere in a topic's documents ("article", "people") lose weight to words that
stand in runs of the topic, which makes the top words more coherent and less alike across topics.
"""

import numpy as np

from .backends.base import FIXED_ONE
from .row_blocks import keeping_topic_sizes, map_rows

_MIDDLING = 0.25
"""The agreement of one imagined token in each cell, which serves those that have no other."""


def weigh_by_agreement(
    counts: np.ndarray, sums: np.ndarray, last: np.ndarray, fixed: np.ndarray, workers: int = 1
) -> None:
    """Reweight the corpus's float32 (words, topics) `counts` in place, within each topic.

    Each count is multiplied by its tokens' mean agreement to the power 1.5, and each topic keeps
    its size. `sums` are a sampler's `agreement_sums`, and `last` its counts with `fixed`.
    """

    def weigh(rows: slice) -> None:
        means = sums[rows].astype(np.float32) / FIXED_ONE + _MIDDLING
        means /= (last[rows] - fixed[rows]).astype(np.float32) + 1
        counts[rows] *= means * np.sqrt(means)

    with keeping_topic_sizes(counts, workers):
        map_rows(weigh, counts, workers)
