"""Kernels that build and update the integer count tables."""

import numpy as np

from ....runtime.compiled import kernel
from .primitives import prefetch, uniform

_AHEAD = 16
_COMMON = 256


@kernel
def draw_start(
    tokens: np.ndarray,
    first_token: int,
    key: np.uint64,
    known: np.ndarray,
    known_totals: np.ndarray,
    assignments: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Give each token a first topic, and add it to `counts`.

    A word with `known` counts (a seed word, or one from before an update) draws from them. Any
    other word draws uniformly.
    """
    num_topics = counts.shape[1]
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
        counts[word, topic] += 1


@kernel
def tally(tokens: np.ndarray, assignments: np.ndarray, counts: np.ndarray) -> None:
    """Add the tokens' assignments to `counts`."""
    for i in range(len(tokens)):
        counts[tokens[i], assignments[i]] += 1


@kernel
def weigh_words(counts: np.ndarray, shares: np.ndarray, word_mass: np.ndarray) -> None:
    """Set `word_mass` to `counts @ shares`, in exact integers."""
    for word in range(len(counts)):
        mass = 0
        for k in range(len(shares)):
            mass += np.int64(counts[word, k]) * shares[k]
        word_mass[word] = mass


@kernel
def apply_moves(
    moves: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    shares: np.ndarray,
    word_mass: np.ndarray,
) -> None:
    """Move one count for each (word, old topic, new topic) row."""
    flat, num_topics = counts.reshape(-1), counts.shape[1]
    for i in range(len(moves)):
        if i + _AHEAD < len(moves):
            ahead = np.int64(moves[i + _AHEAD, 0]) * num_topics
            prefetch(flat, ahead + moves[i + _AHEAD, 1])
            prefetch(flat, ahead + moves[i + _AHEAD, 2])
        word, old, new = np.uint32(moves[i, 0]), np.uint32(moves[i, 1]), np.uint32(moves[i, 2])
        counts[word, old] -= 1
        counts[word, new] += 1
        totals[old] -= 1
        totals[new] += 1
        word_mass[word] += shares[new] - shares[old]


@kernel
def apply_changes(
    changes: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    shares: np.ndarray,
    word_mass: np.ndarray,
) -> None:
    """Add each (word, topic, difference) row to the counts."""
    for i in range(len(changes)):
        word, topic, difference = changes[i, 0], changes[i, 1], changes[i, 2]
        counts[word, topic] += difference
        totals[topic] += difference
        word_mass[word] += shares[topic] * difference


@kernel
def topic_usage(offsets: np.ndarray, assignments: np.ndarray, num_topics: int) -> np.ndarray:
    """Return int64 rows (k, n, documents): how many documents use topic k exactly n > 0 times.

    A pair (k, n) may stand in several rows.
    """
    common = np.zeros((num_topics, _COMMON), np.int64)
    rows = np.empty((len(assignments) // _COMMON + common.size, 3), np.int64)
    in_document = np.zeros(num_topics, np.int64)
    used = 0
    for document in range(len(offsets) - 1):
        topics = assignments[offsets[document] : offsets[document + 1]]
        for k in topics:
            in_document[k] += 1
        for k in topics:
            n, in_document[k] = in_document[k], 0
            if n < _COMMON:
                common[k, n] += 1
            else:
                rows[used, 0], rows[used, 1], rows[used, 2] = k, n, 1
                used += 1
    for k in range(num_topics):
        for uses in range(1, _COMMON):
            if common[k, uses]:
                rows[used, 0], rows[used, 1], rows[used, 2] = k, uses, common[k, uses]
                used += 1
    return rows[:used].copy()
