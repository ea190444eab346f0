"""The hybrid rule's topic-word weights: a token counts for more when its window agrees with it.

Words that turn up anywhere in a topic's documents ("article", "people") lose weight to words that
stand in runs of the topic, which makes the top words more coherent and less alike across topics.
"""

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.compiled import frozen, kernel
from .schedule import ROUND_TOKENS


def weigh_by_agreement(
    counts: np.ndarray, corpus: EncodedCorpus, assignments: np.ndarray, window: int
) -> np.ndarray:
    """Return the corpus's float32 (words, topics) `counts`, reweighted within each topic.

    A token's agreement is (other words of its topic in its window + ½) / (window tokens + ½). Each
    count is multiplied by its tokens' mean agreement to the power 1.5, and each topic keeps its
    size.
    """
    if not corpus.ordered:
        return counts
    # One imagined token of middling agreement serves the cells that the last sweep left empty.
    means, seen = np.full(counts.shape, 0.25, np.float32), np.ones(counts.shape, np.uint32)
    for start, stop in corpus.batch_bounds(ROUND_TOKENS):
        batch, first = corpus.slice(start, stop), corpus.offsets[start]
        topics = assignments[first : first + len(batch.tokens)]
        _average_agreement(frozen(batch.tokens), batch.offsets, topics, window, means, seen)
    means *= np.sqrt(means)
    means *= counts
    means *= counts.sum(axis=0, dtype=float) / np.maximum(means.sum(axis=0, dtype=float), 1e-30)
    return means


@kernel
def _average_agreement(
    tokens: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    window: int,
    means: np.ndarray,
    seen: np.ndarray,
) -> None:
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        for i in range(start, stop):
            word, topic = tokens[i], topics[i]
            low, high = max(i - window, start), min(i + window + 1, stop)
            agreeing = 0
            for j in range(low, high):
                agreeing += (topics[j] == topic) & (tokens[j] != word)
            seen[word, topic] += 1
            agreement = (agreeing + 0.5) / (high - low - 0.5)
            means[word, topic] += (agreement - means[word, topic]) / seen[word, topic]
