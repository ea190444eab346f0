"""The exact Gibbs kernel of `context="hybrid"` and `"none"` for few topics, sixteen at a time.

    p(k) ∝ (n_dk + λ m_k + α_k) (n_wk + η) / (n_k + Vη)

where m_k counts topic k in the token's window, and every count leaves the token itself out. The
token's present topic is the most likely outcome, so it comes first and needs no search.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.lanes import (
    LANES,
    count_at_most,
    increment,
    load,
    padded,
    padded_zeros,
    running_sums,
    splat,
    store,
    total,
    without,
)
from .primitives import pack_move, prefetch, uniform
from .state import CountTable, ShardArrays, SweepConstants
from .tasks import TaskQueue, ThreadMoves, fetch_document, finish_task, next_task

_AHEAD = 8
"""Tokens by which fetching a word's counts runs ahead. From 8 to 16 are equally fast."""
_MAX_DENOMINATOR = 16
"""Of λ as a fraction. With more, the longest document's weights would overflow int32."""
_INVERSE, _INVERSE_WITHOUT, _ALPHA, _SLOPE, _FLOOR = range(5)


class DenseScratch(NamedTuple):
    """One thread's working rows, padded to whole lanes.

    Attributes:
        in_document, in_window: what a token adds to `weights`, by being in each.
        weights: int32 (1, topics), n_dk + λ m_k in units of 1 / `in_document`, and so exact.
        factors: float32 rows of 1 / (n_k + Vη), the same with one token fewer, α_k, and the slope
            and floor that turn `weights` into (n_dk + λ m_k + α_k) / (n_k + Vη).
        sums: float32 (1, topics), each lane's running sum of p(k).
        lane_sums: float32 (2, LANES), zeros and then the running sum over the lanes.
    """

    in_document: int
    in_window: int
    weights: np.ndarray
    factors: np.ndarray
    sums: np.ndarray
    lane_sums: np.ndarray

    @classmethod
    def make(cls, sweep: SweepConstants, table: CountTable) -> "DenseScratch":
        strength = Fraction(sweep.strength).limit_denominator(_MAX_DENOMINATOR)
        inverse = 1 / (np.maximum(sweep.sizes - [[0], [1]], 0) + len(table.counts) * sweep.eta)
        factors = np.vstack([inverse, sweep.alpha, inverse[0], sweep.alpha * inverse[0]])
        return cls(
            strength.denominator,
            strength.numerator,
            padded_zeros(1, len(sweep.alpha), np.int32),
            padded(factors),
            padded_zeros(1, len(sweep.alpha)),
            padded_zeros(1, 2 * LANES),
        )


@kernel(_nrt=False)
def sample_dense(
    queue: TaskQueue,
    shard: ShardArrays,
    sweep: SweepConstants,
    table: CountTable,
    scratch: DenseScratch,
    own: ThreadMoves,
) -> None:
    """Do the queue's tasks until none is ready."""
    while True:
        ticket, first, stop = next_task(queue, table, own)
        if ticket < 0:
            return
        moves, moved = own.buffer, 0
        for document in range(first, stop, len(queue.tasks)):
            fetch_document(shard, document + len(queue.tasks))
            moved += _sample_document(document, shard, sweep, table.counts, scratch, moves[moved:])
        finish_task(queue, ticket, moves[:moved])


@kernel(_nrt=False)
def _sample_document(
    document: int,
    shard: ShardArrays,
    sweep: SweepConstants,
    counts: np.ndarray,
    scratch: DenseScratch,
    moves: np.ndarray,
) -> int:
    """Resample a document in place, write its moves, and return how many there are."""
    start, stop = shard.offsets[document], shard.offsets[document + 1]
    words, topics = shard.tokens[start:stop], shard.assignments[start:stop]
    length, window, width = stop - start, sweep.window, counts.shape[1]
    weights, factors, sums = scratch.weights, scratch.factors, scratch.sums
    in_window = scratch.in_window if shard.ordered else 0
    own_weight, eta = scratch.in_document + in_window, np.float32(sweep.eta)
    # A bag's window is a sample of the rest of its document.
    pull = 0.0 if shard.ordered else sweep.strength * min(1.0, 2 * window / max(length - 1, 1))
    unit = np.float32((1 + pull) / scratch.in_document)
    for early in words[:_AHEAD]:
        for column in range(0, width, LANES):
            prefetch(counts, np.int64(early) * width + column)
    for column in range(0, width, LANES):
        store(factors, _SLOPE, column, splat(unit) * load(factors, _INVERSE, column))
    for k in range(width):
        weights[0, k] = 0
    for topic in topics:
        weights[0, topic] += scratch.in_document
    for topic in topics[: window + 1]:
        weights[0, topic] += in_window

    # A step that the compiler cannot see keeps it from unrolling loops that are too short to gain.
    moved, step = 0, scratch.lane_sums.shape[1] >> 1
    for i in range(length):
        word, old = np.uint32(words[i]), topics[i]
        ahead = np.int64(words[np.uint64(min(i + _AHEAD, length - 1))]) * width
        others, column = splat(0), 0
        while column < width:
            prefetch(counts, ahead + column)
            prior = load(weights, 0, column) * load(factors, _SLOPE, column)
            prior += load(factors, _FLOOR, column)
            others += without(prior * (load(counts, word, column) + splat(eta)), old - column)
            store(sums, 0, column, others)
            column += step
        stay = np.float32(weights[0, old] - own_weight) * unit + factors[_ALPHA, old]
        stay *= (np.float32(counts[word, old] - 1) + eta) * factors[_INVERSE_WITHOUT, old]
        number = np.float32(uniform(sweep.key, shard.first_token + start + i))
        if i + window + 1 < length:
            increment(weights, 0, topics[np.uint64(i + window + 1)], in_window)
        if i >= window:
            increment(weights, 0, topics[np.uint64(i - window)], -in_window)

        # Topics lie lane by lane: 0, 16, ..., 1, 17, ...
        through = running_sums(others)
        store(scratch.lane_sums, 0, LANES, through)
        rest = number * total(others) - (np.float32(1) - number) * stay
        if rest < 0:
            continue
        lane = min(count_at_most(through, rest), LANES - 1)
        rest -= scratch.lane_sums[0, np.uint64(LANES - 1 + lane)]
        new = column = lane
        while column < width:
            new += LANES * (sums[0, np.uint64(column)] <= rest)
            column += step
        if new < len(sweep.alpha) and new != old:  # Or rounding carried the draw past the end.
            topics[i] = new
            moves[np.uint64(moved)] = pack_move(word, old, new)
            moved += 1
            increment(weights, 0, old, -own_weight)
            increment(weights, 0, new, own_weight)
    return moved
