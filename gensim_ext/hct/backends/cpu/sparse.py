"""The exact Gibbs kernel of `context="hybrid"` and `"none"` for many topics.

    p(k) ∝ (d_k + α_k) (n_wk + η) / (n_k + Vη),  with d_k = n_dk + λ m_k

where m_k counts topic k in the token's window, and every count leaves the token itself out. The
token's present topic is the most likely outcome, so it comes first and needs no search. The other
topics' mass falls into the four products of the two sums. Three of those have running totals, and
d_k n_wk is zero but for the few topics that the document and the word share, which sets of bits
find without reading the word's other counts.

There is no fastmath here: the order of the float operations, and so the chain, must not depend on
the processor's vector width.
"""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.lanes import LANES
from ....runtime.primitives import prefetch, uniform
from .bits import BLOCK_TOPICS, bit_of, lowest, overlapping_blocks, topic_sets, without_lowest
from .state import CountTable, ShardArrays, SweepConstants, pack_move
from .tasks import TaskQueue, ThreadMoves, finish_task, next_task

_COUNTS_AHEAD = 7
"""Tokens by which fetching a word's counts runs ahead, to cover a wait for main memory."""
_SETS_AHEAD = 13
"""The same for its set of topics, which says what counts to fetch."""
_FETCHED_BLOCKS = 6
"""Always so many, since a loop that ends at a varying point costs more than needless fetches."""


class SparseScratch(NamedTuple):
    """One thread's working arrays, each with an entry for every topic.

    Attributes:
        inverse, inverse_without: 1 / (n_k + Vη), and the same with one token fewer.
        running_shares: the cumulative sum of the table's `shares`.
        in_document, weights: n_dk and d_k. Between documents they are zero.
        present: the document's topics, as a set of bits.
        listed, place: the same as a list, and each topic's place in it.
        shared, shared_sums: the topics that a token's word has too, and their cumulative mass.
    """

    inverse: np.ndarray
    inverse_without: np.ndarray
    running_shares: np.ndarray
    in_document: np.ndarray
    weights: np.ndarray
    present: np.ndarray
    listed: np.ndarray
    place: np.ndarray
    shared: np.ndarray
    shared_sums: np.ndarray

    @classmethod
    def make(cls, sweep: SweepConstants, table: CountTable) -> "SparseScratch":
        topics, smoothing = len(sweep.alpha), len(table.counts) * sweep.eta
        return cls(
            inverse=1 / (sweep.sizes + smoothing),
            inverse_without=1 / (np.maximum(sweep.sizes - 1, 0) + smoothing),
            running_shares=np.cumsum(table.shares, dtype=np.int64),
            in_document=np.zeros(topics, np.int32),
            weights=np.zeros(topics),
            present=topic_sets(1, topics)[0],
            listed=np.zeros(topics, np.uint32),
            place=np.zeros(topics, np.uint32),
            shared=np.zeros(topics, np.uint32),
            shared_sums=np.zeros(topics),
        )


@kernel(_nrt=False)
def sample_sparse(
    queue: TaskQueue,
    shard: ShardArrays,
    sweep: SweepConstants,
    table: CountTable,
    scratch: SparseScratch,
    own: ThreadMoves,
) -> None:
    """Do the queue's tasks until none is ready."""
    while True:
        ticket, first, stop = next_task(queue, table, own)
        if ticket < 0:
            return
        moves, moved = own.buffer, 0
        for document in queue.documents[first:stop]:
            moved += _sample_document(document, shard, sweep, table, scratch, moves[moved:])
        finish_task(queue, ticket, moves[:moved])


@kernel(_nrt=False)
def _sample_document(
    document: int,
    shard: ShardArrays,
    sweep: SweepConstants,
    table: CountTable,
    scratch: SparseScratch,
    moves: np.ndarray,
) -> int:
    """Resample a document in place, write its moves, and return how many there are."""
    start, stop = shard.offsets[document], shard.offsets[document + 1]
    words, topics = shard.tokens[start:stop], shard.assignments[start:stop]
    length, window, eta = stop - start, sweep.window, sweep.eta
    counts, shares, weights, inverse = table.counts, table.shares, scratch.weights, scratch.inverse
    in_window = sweep.strength if shard.ordered else 0.0
    # A bag's window is a sample of the rest of its document.
    pull = 0.0 if shard.ordered else sweep.strength * min(1.0, 2 * window / max(length - 1, 1))
    own_weight = 1 + pull + in_window
    for word in words[:_SETS_AHEAD]:
        _fetch_word(table, word)
    size, document_mass = 0, 0.0  # The topics listed, and the sum of d_k / (n_k + Vη).
    for i in range(length):
        topic, weight = topics[i], own_weight if i <= window else 1 + pull
        size = _enter(scratch, topic, size)
        weights[topic] += weight
        document_mass += weight * inverse[topic]
    for i in range(min(_COUNTS_AHEAD, length)):
        _fetch_shared(table, words[i], topics[i], scratch.present)

    moved = 0
    for i in range(length):
        if i + _COUNTS_AHEAD < length:
            _fetch_word(table, words[np.uint64(min(i + _SETS_AHEAD, length - 1))])
            ahead = np.uint64(i + _COUNTS_AHEAD)
            _fetch_shared(table, words[ahead], topics[ahead], scratch.present)
        word, old = np.uint32(words[i]), topics[i]
        own = counts[word, old]
        stay = (weights[old] - own_weight + sweep.alpha[old]) * (own - 1 + eta)
        stay *= scratch.inverse_without[old]
        from_document = (document_mass - weights[old] * inverse[old]) * eta
        from_word = (table.word_mass[word] - np.int64(own) * shares[old]) * table.share_unit
        from_prior = (scratch.running_shares[-1] - shares[old]) * (eta * table.share_unit)
        number = uniform(sweep.key, shard.first_token + start + i)
        from_both, found = _weigh_shared(table, word, old, scratch)
        rest = number * (stay + from_document + from_word + from_prior + from_both) - stay

        if rest >= 0:
            if rest < from_both:
                passed = np.uint64(0)
                for j in range(found - 1):
                    passed += np.uint64(scratch.shared_sums[j] <= rest)
                new = scratch.shared[passed]
            elif (rest := rest - from_both) < from_document:
                new = _search_document(scratch, size, old, rest / eta)
            elif (rest := rest - from_document) < from_word:
                new = _search_word(table, word, old, np.int64(rest / table.share_unit))
            else:
                target = np.int64((rest - from_word) / (eta * table.share_unit))
                new = _search_prior(scratch.running_shares, shares[old], old, target)
            if new != old:  # Or rounding carried the draw past the end of its part.
                topics[i] = new
                moves[np.uint64(moved)] = pack_move(word, old, new)
                moved += 1
                weights[old] -= own_weight
                weights[new] += own_weight
                document_mass += own_weight * (inverse[new] - inverse[old])
                size = _leave(scratch, old, _enter(scratch, new, size))

        if i + window + 1 < length:
            topic = topics[np.uint64(i + window + 1)]
            weights[topic] += in_window
            document_mass += in_window * inverse[topic]
        if i >= window:
            topic = topics[np.uint64(i - window)]
            weights[topic] -= in_window
            document_mass -= in_window * inverse[topic]

    for listed in scratch.listed[:size]:
        scratch.in_document[listed] = weights[listed] = scratch.present[listed // BLOCK_TOPICS] = 0
    return moved


@kernel(_nrt=False, forceinline=True)
def _enter(scratch: SparseScratch, topic: int, size: int) -> int:
    """Count one more token of `topic` in the document, and return how many topics are listed."""
    scratch.in_document[topic] += 1
    if scratch.in_document[topic] > 1:
        return size
    scratch.listed[np.uint64(size)], scratch.place[topic] = topic, size
    scratch.present[np.uint64(topic // BLOCK_TOPICS)] |= bit_of(topic)
    return size + 1


@kernel(_nrt=False, forceinline=True)
def _leave(scratch: SparseScratch, topic: int, size: int) -> int:
    """The reverse of `_enter`."""
    scratch.in_document[topic] -= 1
    if scratch.in_document[topic] > 0:
        return size
    last, place = scratch.listed[np.uint64(size - 1)], scratch.place[topic]
    scratch.listed[place], scratch.place[last] = last, place
    scratch.present[np.uint64(topic // BLOCK_TOPICS)] ^= bit_of(topic)
    scratch.weights[topic] = 0  # A bag's weights leave rounding errors behind.
    return size - 1


@kernel(_nrt=False, forceinline=True)
def _fetch_word(table: CountTable, word: int) -> None:
    row = np.int64(word) * table.word_topics.shape[1]
    prefetch(table.word_mass, word)
    prefetch(table.word_topics, row)
    prefetch(table.word_topics, row + LANES // 2)


@kernel(_nrt=False, forceinline=True)
def _fetch_shared(table: CountTable, word: int, own: int, present: np.ndarray) -> None:
    """Fetch the word's counts of its `own` topic, and of the first shared one in some blocks."""
    has, row = table.word_topics[np.uint32(word)], np.int64(word) * table.counts.shape[1]
    prefetch(table.counts, row + own)
    first = 0
    while first < len(present):
        blocks = overlapping_blocks(has, present, first)
        for _ in range(_FETCHED_BLOCKS):
            block = np.uint64(first) + (lowest(blocks) & np.uint64(LANES - 1))
            topic = block * np.uint64(BLOCK_TOPICS) + lowest(has[block] & present[block])
            prefetch(table.counts, row + np.int64(topic))
            blocks = without_lowest(blocks)
        first += LANES


@kernel(_nrt=False, forceinline=True)
def _weigh_shared(
    table: CountTable, word: int, old: int, scratch: SparseScratch
) -> tuple[float, int]:
    """Fill `shared` and `shared_sums`, and return the whole mass and the number of topics."""
    has, present = table.word_topics[word], scratch.present
    mass, found, first = 0.0, 0, 0
    while first < len(present):
        blocks = overlapping_blocks(has, present, first)
        while blocks:
            block = np.uint64(first) + lowest(blocks)
            bits = has[block] & present[block]
            while bits:
                topic = block * np.uint64(BLOCK_TOPICS) + lowest(bits)
                count = table.counts[word, topic] * (topic != old)
                mass += scratch.weights[topic] * scratch.inverse[topic] * count
                scratch.shared[np.uint64(found)] = topic
                scratch.shared_sums[np.uint64(found)] = mass
                found += 1
                bits = without_lowest(bits)
            blocks = without_lowest(blocks)
        first += LANES
    return mass, found


@kernel(_nrt=False, forceinline=True)
def _search_document(scratch: SparseScratch, size: int, old: int, target: float) -> np.uint32:
    """Return the topic, other than `old`, at which the sum of d_k / (n_k + Vη) passes `target`."""
    for topic in scratch.listed[:size]:
        target -= scratch.weights[topic] * scratch.inverse[topic] * (topic != old)
        if target < 0:
            return topic
    return np.uint32(old)


@kernel(_nrt=False, forceinline=True)
def _search_word(table: CountTable, word: int, old: int, target: int) -> np.uint32:
    """Return the topic, other than `old`, at which the sum of counts × shares passes `target`."""
    counts, shares, has = table.counts[word], table.shares, table.word_topics[word]
    for block in range(len(has)):
        bits = has[block]
        while bits:
            topic = np.uint64(block * BLOCK_TOPICS) + lowest(bits)
            target -= np.int64(counts[topic]) * shares[topic] * (topic != old)
            if target < 0:
                return np.uint32(topic)
            bits = without_lowest(bits)
    return np.uint32(old)


@kernel(_nrt=False)
def _search_prior(running_shares: np.ndarray, own_share: int, old: int, target: int) -> np.uint32:
    """Return the topic, other than `old`, at which the sum of shares passes `target`."""
    if target >= running_shares[old] - own_share:
        target += own_share
    first, span = 0, len(running_shares)
    while span > 1:
        half = span >> 1
        first += half * (running_shares[np.uint64(first + half - 1)] <= target)
        span -= half
    return np.uint32(first)
