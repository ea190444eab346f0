"""Keeps the words that are everywhere in a corpus, such as "said", out of the topics' top words."""

import numpy as np

from ..corpus.encoded import EncodedCorpus
from .global_vectors import PASSAGE_TOKENS
from .row_blocks import keeping_topic_sizes

# These were set on the tuning part of 20 Newsgroups, and by reading the topics of product reviews.
_COMMON_USES = 0.1
"""With this many uses in the mean passage, a word takes half of the discount."""
_OWN_SHARE = 0.3
"""A topic that has this share of a common word's uses keeps the word."""
_STRENGTH = 1.5
"""The power to which the discount is raised for the most common words."""


def discount_common_words(
    topic_words: np.ndarray, word_weights: np.ndarray, corpus: EncodedCorpus, workers: int = 1
) -> None:
    """Reweight float32 (words, topics) `topic_words` in place. Each topic keeps its size.

    A common word loses weight as far as it says less about the topic than the median token does,
    by its `word_weights` in a Bag of Senses, and in each topic that has only a few of its uses.
    """
    uses = topic_words.sum(axis=1)
    order = np.argsort(word_weights)
    median = word_weights[order[np.searchsorted(uses[order].cumsum(dtype=float), uses.sum() / 2)]]
    rates = uses / np.ceil(np.diff(corpus.offsets) / PASSAGE_TOKENS).sum()
    rows = np.flatnonzero(rates > _COMMON_USES / 10)  # The rest would lose next to nothing.
    kept = np.minimum(topic_words[rows] / (_OWN_SHARE * uses[rows, None]), 1)
    kept *= np.minimum(word_weights[rows, None] / median, 1)
    commonness = rates[rows, None] ** 2 / (rates[rows, None] ** 2 + _COMMON_USES**2)
    with keeping_topic_sizes(topic_words, workers):
        topic_words[rows] *= kept ** (_STRENGTH * commonness)
