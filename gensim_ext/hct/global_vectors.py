"""Each word's global sense vector (Definition 3), and its weight in a Bag of Senses."""

import numpy as np

from ..runtime.compiled import kernel, thread_runner
from .equations import global_vector
from .row_blocks import map_rows, topic_sums
from .schedule import FIXED_ONE, Shard

PASSAGE_TOKENS = 256
"""A few paragraphs. A longer document may change its subject, so it is cut into passages."""
_BACKGROUND = 0.6
"""How much of the corpus's topics is taken off a word's passages, since all passages have them."""
_OWN = 0.1
"""The weight of the word's own counts, which keep its vector positive in every topic."""
_LEAST_WEIGHT = 1e-3
"""Keeps the Bag of Senses defined for a document whose words all say nothing."""


def hybrid_vectors(counts: np.ndarray, eta: float, shard: Shard, workers: int = 1) -> np.ndarray:
    """Return global vectors that also draw on the shard's passages.

    Gibbs sampling puts all of a rare word into one or two topics, so its counts say little about
    related ones. The mean topics of its passages do:

        v_w ∝ max(mean passage topics − 0.6 corpus topics, 0) + 0.1 p(topic | w)
    """
    sums, passages = _passage_sums(shard, counts.shape, workers)
    vectors, background = np.empty_like(counts), _BACKGROUND * _topic_shares(counts, eta, workers)
    scale = (1 / FIXED_ONE / np.maximum(passages, 1)).astype(np.float32)

    def mix(rows: slice) -> None:
        mixed = np.maximum(sums[rows].astype(np.float32) * scale[rows, None] - background, 0)
        mixed += _OWN * global_vector(counts[rows], eta)
        np.divide(mixed, mixed.sum(axis=1, keepdims=True), out=vectors[rows])

    map_rows(mix, counts, workers)
    return vectors


def keep_earlier(vectors: np.ndarray, earlier: np.ndarray, shares: np.ndarray) -> None:
    """After an update, mix in the `earlier` vectors, by each word's share of earlier tokens."""

    def mix(rows: slice) -> None:
        share = shares[rows, None].astype(np.float32)
        vectors[rows] = share * earlier[rows] + (1 - share) * vectors[rows]

    map_rows(mix, earlier, 1)


def weigh_words(
    vectors: np.ndarray, counts: np.ndarray, eta: float, workers: int = 1
) -> np.ndarray:
    """Return each word's weight in a Bag of Senses, float32 (words,).

    It is the KL divergence of the word's vector from the corpus's topics, so that a word that says
    nothing about the topic counts for next to nothing.
    """
    background = _topic_shares(counts, eta, workers)

    def divergence(rows: slice) -> np.ndarray:
        return (vectors[rows] * np.log(vectors[rows] / background)).sum(axis=1)

    return np.maximum(np.concatenate(map_rows(divergence, counts, workers)), _LEAST_WEIGHT)


def _topic_shares(counts: np.ndarray, eta: float, workers: int) -> np.ndarray:
    sizes = topic_sums(counts, workers) + len(counts) * eta
    return (sizes / sizes.sum()).astype(np.float32)


def _passage_sums(shard: Shard, shape: tuple[int, ...], workers: int) -> tuple[np.ndarray, ...]:
    """Return the summed topic shares of the passages that hold each word, and their number.

    They are int64 (words, topics) in fixed point, and int64 (words,). A bag is one passage.
    """
    longest = PASSAGE_TOKENS if shard.corpus.ordered else len(shard.assignments)
    sums, passages = np.zeros(shape, np.int64), np.zeros((workers, shape[0]), np.int64)
    owned = [np.arange(shape[0]) % workers == thread for thread in range(workers)]
    with thread_runner(workers) as run:
        for piece in shard.pieces(1):
            calls = zip(owned, passages, strict=True)
            run(_sum_passages, [(*piece.text, longest, mine, sums, own) for mine, own in calls])
    return sums, passages.sum(axis=0)


@kernel
def _sum_passages(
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
