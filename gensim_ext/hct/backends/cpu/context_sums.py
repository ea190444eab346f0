"""Kernels behind `Sampler.agreement_sums` and `Sampler.passage_sums`."""

import numpy as np

from ....runtime.compiled import kernel
from ..base import FIXED_ONE
from .primitives import atomic_add, prefetch

_AHEAD = 8
"""Tokens by which fetching runs ahead, to cover a wait for main memory."""


@kernel
def sum_agreement(
    tokens: np.ndarray, offsets: np.ndarray, topics: np.ndarray, window: int, sums: np.ndarray
) -> None:
    """Add each token's agreement to `sums`, which other threads may add to as well."""
    width = sums.shape[1]
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        for i in range(start, stop):
            ahead = min(i + _AHEAD, len(tokens) - 1)
            prefetch(sums, np.int64(tokens[ahead]) * width + topics[ahead])
            word, topic = tokens[i], topics[i]
            low, high = max(i - window, start), min(i + window + 1, stop)
            agreeing = 0
            for j in range(low, high):
                agreeing += (topics[np.uint64(j)] == topic) & (tokens[np.uint64(j)] != word)
            agreement = (2 * agreeing + 1) * FIXED_ONE // (2 * (high - low) - 1)
            atomic_add(sums, np.int64(word) * width + topic, agreement)


@kernel
def sum_passages(
    tokens: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    longest: int,
    mine: np.ndarray,
    sums: np.ndarray,
    passages: np.ndarray,
) -> None:
    """Add each passage's topic shares to the row of each distinct word in it that is `mine`."""
    num_terms, num_topics = sums.shape
    uses, shares = np.zeros(num_topics, np.int64), np.empty(num_topics, np.int64)
    present, words = np.empty(num_topics + 1, np.uint32), np.empty(num_terms + 1, np.uint32)
    wanted = mine.copy()
    for document in range(len(offsets) - 1):
        first, length = offsets[document], offsets[document + 1] - offsets[document]
        parts = (length + longest - 1) // longest
        for part in range(parts):
            start, stop = first + length * part // parts, first + length * (part + 1) // parts
            size = distinct = 0
            for i in range(start, stop):
                word, topic = np.uint32(tokens[i]), topics[i]
                present[size], words[distinct] = topic, word
                size += uses[topic] == 0
                distinct += wanted[word]
                uses[topic] += 1
                wanted[word] = False
            for j in range(size):
                shares[j], uses[present[j]] = uses[present[j]] * FIXED_ONE // (stop - start), 0
            for word in words[:distinct]:
                wanted[word] = True
                passages[word] += 1
                for j in range(size):
                    sums[word, present[j]] += shares[j]
