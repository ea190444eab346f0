"""The exact Gibbs kernel of `context="hybrid"` and `"none"` for few topics, sixteen at a time.

    p(k) ∝ (n_dk + λ m_k + α_k) (n_wk + η) / (n_k + Vη)

where m_k counts topic k in the token's window, and every count leaves the token itself out.

A token's draw must wait for the one before it, and the processor would be idle for most of that
time. So a thread keeps several documents open, each in a seat, and takes a token of each in turn.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.lanes import (
    LANES,
    count_at_most,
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
from .tasks import TaskQueue, ThreadMoves, finish_task, next_task, take_document

SEATS = 8
"""Documents that a thread has open."""
_AHEAD = 2
"""A document's tokens by which fetching a word's counts runs ahead."""
_MAX_DENOMINATOR = 16
"""Of λ as a fraction. With more, the longest document's weights would overflow int32."""
_INVERSE, _INVERSE_WITHOUT, _ALPHA, _FLOOR, _SLOPES = range(5)
_START, _NEXT, _STOP = range(3)
_UNIT, _REST = range(2)


class DenseScratch(NamedTuple):
    """One thread's working rows, padded to whole lanes.

    Attributes:
        in_document, in_window: what a token adds to `weights`, by being in each.
        weights: int32 (seats, topics), n_dk + λ m_k in units of 1 / `in_document`, and so exact.
        factors: float32 rows of 1 / (n_k + Vη), the same with one token fewer, α_k, and the floor
            and each seat's slope that turn `weights` into (n_dk + λ m_k + α_k) / (n_k + Vη).
        sums: float32 (seats, topics), each lane's running sum of p(k).
        lane_sums: float32 (1, 2 · LANES), zeros and then the running sum over the lanes.
        places: int64 (seats, 3), the document's first token, its next one, and its end.
        numbers: float32 (seats, 2), the worth of a unit of `weights`, and how far into the other
            topics' mass the token's draw falls.
        leaving: uint32 (seats,), the seats whose tokens leave their topics in this turn.
    """

    in_document: int
    in_window: int
    weights: np.ndarray
    factors: np.ndarray
    sums: np.ndarray
    lane_sums: np.ndarray
    places: np.ndarray
    numbers: np.ndarray
    leaving: np.ndarray

    @classmethod
    def make(cls, sweep: SweepConstants, table: CountTable, ordered: bool) -> "DenseScratch":
        strength = Fraction(sweep.strength).limit_denominator(_MAX_DENOMINATOR)
        inverse = 1 / (np.maximum(sweep.sizes - [[0], [1]], 0) + len(table.counts) * sweep.eta)
        factors = np.vstack([inverse, sweep.alpha, sweep.alpha * inverse[0], inverse[[0] * SEATS]])
        return cls(
            strength.denominator,
            strength.numerator if ordered else 0,
            padded_zeros(SEATS, len(sweep.alpha), np.int32),
            padded(factors),
            padded_zeros(SEATS, len(sweep.alpha)),
            padded_zeros(1, 2 * LANES),
            np.zeros((SEATS, 3), np.int64),
            np.zeros((SEATS, 2), np.float32),
            np.zeros(SEATS, np.uint32),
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
        moved, busy, places = 0, True, scratch.places
        while busy:
            busy, leaving = False, 0
            for seat in range(SEATS):
                while places[seat, _NEXT] == places[seat, _STOP] and first < stop:
                    document = take_document(queue, shard, first)
                    _open(seat, document, shard, sweep, table.counts, scratch)
                    first += 1
                if places[seat, _NEXT] < places[seat, _STOP]:
                    # Listing them needs no branch, whose wrong guesses would undo others' work.
                    scratch.leaving[np.uint64(leaving)] = seat
                    leaving += _weigh(seat, shard, sweep, table.counts, scratch)
                    busy = True
            for index in range(leaving):
                moved += _move(scratch.leaving[index], shard, sweep, scratch, own.buffer, moved)
        finish_task(queue, ticket, own.buffer[:moved])


@kernel(_nrt=False, forceinline=True)
def _open(
    seat: int,
    document: int,
    shard: ShardArrays,
    sweep: SweepConstants,
    counts: np.ndarray,
    scratch: DenseScratch,
) -> None:
    start, stop = shard.offsets[document], shard.offsets[document + 1]
    places, weights, factors, width = (
        scratch.places,
        scratch.weights,
        scratch.factors,
        counts.shape[1],
    )
    places[seat, _START], places[seat, _NEXT], places[seat, _STOP] = start, start, stop
    # A bag's window is a sample of the rest of its document.
    sampled = 0.0 if shard.ordered else min(1.0, 2 * sweep.window / max(stop - start - 1, 1))
    unit = scratch.numbers[seat, _UNIT] = np.float32(
        (1 + sweep.strength * sampled) / scratch.in_document
    )
    for word in shard.tokens[start : min(start + _AHEAD, stop)]:
        for column in range(0, width, LANES):
            prefetch(counts, np.int64(word) * width + column)
    for column in range(0, width, LANES):
        store(factors, _SLOPES + seat, column, splat(unit) * load(factors, _INVERSE, column))
    for k in range(width):
        weights[seat, k] = 0
    topics = shard.assignments[start:stop]
    for topic in topics:
        weights[seat, topic] += scratch.in_document
    for topic in topics[: sweep.window + 1]:
        weights[seat, topic] += scratch.in_window


@kernel(_nrt=False, forceinline=True)
def _weigh(
    seat: int, shard: ShardArrays, sweep: SweepConstants, counts: np.ndarray, scratch: DenseScratch
) -> bool:
    """Take the seat's next token, and tell whether it draws another topic than its present one."""
    weights, factors, width = scratch.weights, scratch.factors, counts.shape[1]
    i, topics, eta = scratch.places[seat, _NEXT], shard.assignments, np.float32(sweep.eta)
    word, old = np.uint32(shard.tokens[np.uint64(i)]), topics[np.uint64(i)]
    ahead = np.int64(shard.tokens[np.uint64(min(i + _AHEAD, len(shard.tokens) - 1))]) * width
    others, column = splat(0), 0
    while column < width:
        prefetch(counts, ahead + column)
        prior = load(weights, seat, column) * load(factors, _SLOPES + seat, column)
        prior += load(factors, _FLOOR, column)
        others += without(prior * (load(counts, word, column) + splat(eta)), old - column)
        store(scratch.sums, seat, column, others)
        column += _step(scratch)
    weight = weights[seat, old] - (scratch.in_document + scratch.in_window)
    stay = np.float32(weight) * scratch.numbers[seat, _UNIT] + factors[_ALPHA, old]
    stay *= (np.float32(counts[word, old] - 1) + eta) * factors[_INVERSE_WITHOUT, old]
    number = np.float32(uniform(sweep.key, shard.first_token + i))
    rest = scratch.numbers[seat, _REST] = number * total(others) - (np.float32(1) - number) * stay
    if i + sweep.window + 1 < scratch.places[seat, _STOP]:
        weights[seat, topics[np.uint64(i + sweep.window + 1)]] += scratch.in_window
    if i - sweep.window >= scratch.places[seat, _START]:
        weights[seat, topics[np.uint64(i - sweep.window)]] -= scratch.in_window
    scratch.places[seat, _NEXT] = i + 1
    return rest >= 0


@kernel(_nrt=False, forceinline=True)
def _move(
    seat: int,
    shard: ShardArrays,
    sweep: SweepConstants,
    scratch: DenseScratch,
    moves: np.ndarray,
    moved: int,
) -> bool:
    """Find the topic that the seat's latest token drew, and tell whether `moves[moved]` is set."""
    sums, topics, width = scratch.sums, shard.assignments, scratch.sums.shape[1]
    i, rest = np.uint64(scratch.places[seat, _NEXT] - 1), scratch.numbers[seat, _REST]
    # Topics lie lane by lane: 0, 16, ..., 1, 17, ...
    through = running_sums(load(sums, seat, width - LANES))
    store(scratch.lane_sums, 0, LANES, through)
    lane = min(count_at_most(through, rest), LANES - 1)
    rest -= scratch.lane_sums[0, np.uint64(LANES - 1 + lane)]
    passed, column = 0, lane
    while column < width:
        passed += sums[seat, np.uint64(column)] <= rest
        column += _step(scratch)
    old, new = topics[i], np.uint32(lane + LANES * passed)
    if new >= len(sweep.alpha) or new == old:  # Rounding carried the draw past the end.
        return False
    topics[i] = new
    moves[np.uint64(moved)] = pack_move(shard.tokens[i], old, new)
    scratch.weights[seat, old] -= scratch.in_document + scratch.in_window
    scratch.weights[seat, new] += scratch.in_document + scratch.in_window
    return True


@kernel(_nrt=False, forceinline=True)
def _step(scratch: DenseScratch) -> int:
    """LANES, where the compiler cannot see it and unroll loops that are too short to gain."""
    return scratch.lane_sums.shape[1] >> 1
