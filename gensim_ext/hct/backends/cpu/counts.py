"""Kernels that update and summarise the integer count tables."""

import numpy as np

from ....runtime.compiled import kernel
from .bits import BLOCK_TOPICS, bit_of, lowest, without_lowest
from .state import CountTable, unpack_move

_COMMON = 256
"""Counts below this are tallied in a table. The few others are listed."""


@kernel
def mark_topics(counts: np.ndarray, word_topics: np.ndarray) -> None:
    """Add each word's topics with a count to its set."""
    for word in range(len(counts)):
        for k in range(counts.shape[1]):
            if counts[word, k]:
                word_topics[word, k // BLOCK_TOPICS] |= bit_of(k)


@kernel
def weigh_words(first: int, stop: int, table: CountTable) -> None:
    """Set these words' `word_mass`, and take the topics with no count out of their sets."""
    for word in range(first, stop):
        mass, has = 0, table.word_topics[word]
        for block in range(len(has)):
            bits = has[block]
            while bits:
                topic = block * BLOCK_TOPICS + np.int64(lowest(bits))
                count = np.int64(table.counts[word, topic])
                mass += count * table.shares[topic]
                has[block] ^= bit_of(topic) * np.uint64(count == 0)
                bits = without_lowest(bits)
        table.word_mass[word] = mass


@kernel
def unpack_moves(moves: np.ndarray, rows: np.ndarray) -> None:
    """Write packed moves as int32 rows (word, old topic, new topic)."""
    for i in range(len(moves)):
        rows[i, 0], rows[i, 1], rows[i, 2] = unpack_move(moves[i])


@kernel
def apply_changes(changes: np.ndarray, table: CountTable, growth: np.ndarray) -> None:
    """Add each (word, topic, difference) row to the counts."""
    for i in range(len(changes)):
        word, topic, difference = changes[i, 0], changes[i, 1], changes[i, 2]
        table.counts[word, topic] += difference
        growth[topic] += difference
        if len(table.word_mass):
            table.word_mass[word] += np.int64(table.shares[topic]) * difference
            table.word_topics[word, topic // BLOCK_TOPICS] |= bit_of(topic)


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
