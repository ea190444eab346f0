"""Kernels that build, update and summarise the integer count tables."""

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.lanes import LANES
from .bits import BLOCK_TOPICS, bit_of, lowest, without_lowest
from .primitives import atomic_add, prefetch, uniform, unpack_move
from .state import CountTable

_COMMON = 256
"""Counts below this are tallied in a table. The few others are listed."""
_AHEAD = 16
"""Tokens by which fetching runs ahead, about as many as a core can wait for at once."""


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


@kernel
def mark_topics(counts: np.ndarray, word_topics: np.ndarray) -> None:
    """Add each word's topics with a count to its set."""
    for word in range(len(counts)):
        for k in range(counts.shape[1]):
            if counts[word, k]:
                word_topics[word, k // BLOCK_TOPICS] |= bit_of(k)


@kernel
def weigh_words(first: int, stop: int, table: CountTable, listed: np.ndarray) -> None:
    """Set these words' `word_mass`, and take the topics with no count out of their sets."""
    counts, word_topics, width = table.counts, table.word_topics, table.counts.shape[1]
    before = 0
    for word in range(first, stop + 1):
        # A word's counts are fetched while those of the word before are read.
        size, topics = 0, listed[word & 1]
        for block in range(word_topics.shape[1] if word < stop else 0):
            bits = word_topics[word, block]
            while bits:
                topics[size] = block * BLOCK_TOPICS + np.int64(lowest(bits))
                prefetch(counts, word * width + topics[size])
                size, bits = size + 1, without_lowest(bits)
        if word > first:
            mass = 0
            for k in listed[(word - 1) & 1, :before]:
                count = np.int64(counts[word - 1, k])
                mass += count * table.shares[k]
                word_topics[word - 1, k // BLOCK_TOPICS] ^= bit_of(k) * np.uint64(count == 0)
            table.word_mass[word - 1] = mass
        before = size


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
def add_counts(counts: np.ndarray, total: np.ndarray) -> None:
    """Add padded `counts` to `total`, leaving the stretches that are all zero untouched."""
    for word in range(len(counts)):
        for first in range(0, total.shape[1], LANES):
            if _any(counts, word, first):
                for k in range(first, min(first + LANES, total.shape[1])):
                    total[word, np.uint64(k)] += counts[word, np.uint64(k)]


@kernel
def add_marked_counts(counts: np.ndarray, word_topics: np.ndarray, total: np.ndarray) -> None:
    """The same, reading only the counts of each word's set of topics."""
    for word in range(len(counts)):
        for block in range(word_topics.shape[1]):
            bits = word_topics[word, block]
            while bits:
                topic = np.uint64(block * BLOCK_TOPICS) + lowest(bits)
                total[word, topic] += counts[word, topic]
                bits = without_lowest(bits)


@kernel
def count_frequencies(counts: np.ndarray) -> np.ndarray:
    """Return int64 rows (n, cells): how many cells of padded `counts` hold each n > 0."""
    common = np.zeros((LANES, _COMMON), np.int64)  # Increments of one cell would wait in turn.
    large = [0][:0]
    for word in range(len(counts)):
        for first in range(0, counts.shape[1], LANES):
            if _any(counts, word, first):
                for lane in range(LANES):
                    n = counts[word, np.uint64(first + lane)]
                    if n < _COMMON:
                        common[lane, np.uint32(n)] += 1
                    else:
                        large.append(n)
    rows = np.ones((_COMMON - 1 + len(large), 2), np.int64)
    for row in range(len(rows)):
        if row < _COMMON - 1:
            rows[row, 0], rows[row, 1] = row + 1, common[:, row + 1].sum()
        else:
            rows[row, 0] = large[row - _COMMON + 1]
    return rows


@kernel(_nrt=False, forceinline=True)
def _any(counts: np.ndarray, word: int, first: int) -> bool:
    bits = np.int32(0)
    for lane in range(LANES):
        bits = np.int32(bits | counts[word, np.uint64(first + lane)])
    return bool(bits)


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
