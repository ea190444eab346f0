"""The exact Gibbs kernel of `context="hybrid"` and `"none"` for few topics, sixteen at a time.

    p(k) ∝ (n_dk + λ m_k + α_k) (n_wk + η) / (n_k + Vη)

where m_k counts topic k in the token's window, and every count leaves the token itself out.

A token's draw must wait for the one before it, and the processor would be idle for most of that
time. So a thread opens several documents of about one length, each in a seat, and takes every step
of a draw for all of their tokens at one position before it takes the next step.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.lanes import (
    LANES,
    count_at_most,
    fetch,
    load,
    padded,
    padded_zeros,
    running_sums,
    splat,
    store,
    total,
)
from ....runtime.primitives import uniform
from .state import CountTable, ShardArrays, SweepConstants, pack_move
from .tasks import TaskQueue, ThreadMoves, finish_task, next_task

SEATS = 8
"""Documents that a thread has open."""
_AHEAD = 2
"""A document's tokens by which fetching a word's counts runs ahead."""
_MAX_DENOMINATOR = 16
"""Of λ as a fraction. With more, the longest document's weights would overflow int32."""
_INVERSE, _INVERSE_WITHOUT, _ALPHA, _FLOOR = range(4)
_SEAT = np.dtype(
    [
        ("next", np.int64),  # The place of the token that is being drawn.
        ("stop", np.int64),  # The document's end.
        ("lane", np.int64),  # That of the topic drawn.
        ("unit", np.float32),  # The worth of a unit of `weights`.
        ("held", np.float32),  # What `priors` had for the token's present topic.
        ("number", np.float32),  # The token's random number.
        ("rest", np.float32),  # How far into the other topics' mass its draw falls.
    ]
)
_step = kernel(_nrt=False, forceinline=True)


class DenseScratch(NamedTuple):
    """One thread's working rows, padded to whole lanes.

    Attributes:
        counts: the table's.
        in_document, in_window: what a token adds to `weights`, by being in each.
        weights: int32 (seats, topics), n_dk + λ m_k in units of 1 / `in_document`, and so exact.
        priors: float32 (seats, topics), (n_dk + λ m_k + α_k) / (n_k + Vη).
        factors: float32 rows of 1 / (n_k + Vη), the same with one token fewer, α_k, and the prior
            of a topic that has no weight.
        sums: float32 (seats, topics), each lane's running sum of p(k).
        lane_sums: float32 (seats, 2 · LANES), zeros and then the running sum over the lanes.
        leaving: uint32 (seats,), the seats whose tokens leave their topics.
    """

    counts: np.ndarray
    in_document: int
    in_window: int
    weights: np.ndarray
    priors: np.ndarray
    factors: np.ndarray
    sums: np.ndarray
    lane_sums: np.ndarray
    seats: np.ndarray
    leaving: np.ndarray

    @classmethod
    def make(cls, sweep: SweepConstants, table: CountTable, ordered: bool) -> "DenseScratch":
        strength = Fraction(sweep.strength).limit_denominator(_MAX_DENOMINATOR)
        inverse = 1 / (np.maximum(sweep.sizes - [[0], [1]], 0) + len(table.counts) * sweep.eta)
        return cls(
            table.counts,
            strength.denominator,
            strength.numerator if ordered else 0,
            padded_zeros(SEATS, len(sweep.alpha), np.int32),
            padded_zeros(SEATS, len(sweep.alpha)),
            padded(np.vstack([inverse, sweep.alpha, sweep.alpha * inverse[0]])),
            padded_zeros(SEATS, len(sweep.alpha)),
            padded_zeros(SEATS, 2 * LANES),
            np.zeros(SEATS, _SEAT),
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
    """Do the queue's tasks until none is ready. A task's documents come longest first."""
    seats = scratch.seats
    while True:
        ticket, first, stop = next_task(queue, table, own)
        if ticket < 0:
            return
        moved = 0
        for place in range(first, stop, SEATS):
            taken = min(SEATS, stop - place)
            for seat in range(taken):
                _open(seat, queue.documents[place + seat], shard, sweep, scratch)
            for position in range(seats[0].stop - seats[0].next - 1):
                while seats[taken - 1].next + 1 == seats[taken - 1].stop:
                    taken -= 1
                for seat in range(taken):
                    _lift(seat, shard, sweep, scratch)
                for seat in range(taken):
                    _weigh(seat, shard, sweep, scratch)
                for seat in range(taken):
                    _decide(seat, position, shard, sweep, scratch)
                leaving = 0
                for seat in range(taken):
                    # Listing them needs no branch, whose wrong guesses would undo others' work.
                    scratch.leaving[np.uint64(leaving)] = seat
                    leaving += seats[seat].rest >= 0
                for index in range(leaving):
                    _find_lane(scratch.leaving[index], scratch)
                for index in range(leaving):
                    moved += _move(scratch.leaving[index], shard, sweep, scratch, own.buffer, moved)
        finish_task(queue, ticket, own.buffer[:moved])


@_step
def _open(
    seat: int, document: int, shard: ShardArrays, sweep: SweepConstants, scratch: DenseScratch
) -> None:
    state, weights, factors = scratch.seats[seat], scratch.weights, scratch.factors
    start, stop = shard.offsets[document], shard.offsets[document + 1]
    state.next, state.stop = start - 1, stop
    # A bag's window is a sample of the rest of its document.
    sampled = 0.0 if shard.ordered else min(1.0, 2 * sweep.window / max(stop - start - 1, 1))
    state.unit = (1 + sweep.strength * sampled) / scratch.in_document
    for i in range(start, min(start + _AHEAD, stop)):
        _fetch_row(shard.tokens[i], scratch)
    for k in range(weights.shape[1]):
        weights[seat, k] = 0
    for i in range(start, stop):
        in_window = scratch.in_window * (i <= start + sweep.window)
        weights[seat, shard.assignments[np.uint64(i)]] += scratch.in_document + in_window
    for k in range(0, weights.shape[1], LANES):
        prior = load(weights, seat, k) * (splat(state.unit) * load(factors, _INVERSE, k))
        store(scratch.priors, seat, k, prior + load(factors, _FLOOR, k))


@_step
def _fetch_row(word: int, scratch: DenseScratch) -> None:
    column = 0
    while column < scratch.counts.shape[1]:
        fetch(scratch.counts, word, column)
        column += _stride(scratch)


@_step
def _add_weight(seat: int, topic: int, amount: int, scratch: DenseScratch) -> None:
    weight = scratch.weights[seat, topic] = np.int32(scratch.weights[seat, topic] + amount)
    slope = scratch.seats[seat].unit * scratch.factors[_INVERSE, topic]
    scratch.priors[seat, topic] = np.float32(weight) * slope + scratch.factors[_FLOOR, topic]


@_step
def _lift(seat: int, shard: ShardArrays, sweep: SweepConstants, scratch: DenseScratch) -> None:
    """Take the seat's next token, weigh its present topic, and take that out of `priors`."""
    state, factors, eta = scratch.seats[seat], scratch.factors, np.float32(sweep.eta)
    i = state.next = state.next + 1
    word, old = np.uint32(shard.tokens[np.uint64(i)]), shard.assignments[np.uint64(i)]
    state.held, scratch.priors[seat, old] = scratch.priors[seat, old], 0
    weight = scratch.weights[seat, old] - (scratch.in_document + scratch.in_window)
    stay = np.float32(weight) * state.unit + factors[_ALPHA, old]
    stay *= (np.float32(scratch.counts[word, old] - 1) + eta) * factors[_INVERSE_WITHOUT, old]
    number = state.number = np.float32(uniform(sweep.key, shard.first_token + i))
    state.rest = (np.float32(1) - number) * stay


@_step
def _weigh(seat: int, shard: ShardArrays, sweep: SweepConstants, scratch: DenseScratch) -> None:
    """Sum the other topics' mass."""
    word, eta = shard.tokens[np.uint64(scratch.seats[seat].next)], splat(np.float32(sweep.eta))
    others, column = splat(0), 0
    while column < scratch.counts.shape[1]:
        others += load(scratch.priors, seat, column) * (load(scratch.counts, word, column) + eta)
        store(scratch.sums, seat, column, others)
        column += _stride(scratch)


@_step
def _decide(
    seat: int, position: int, shard: ShardArrays, sweep: SweepConstants, scratch: DenseScratch
) -> None:
    """Set `rest`, which is negative if the token keeps its topic, and slide the window."""
    state, topics = scratch.seats[seat], shard.assignments
    i, others = state.next, load(scratch.sums, seat, scratch.sums.shape[1] - LANES)
    state.rest = state.number * total(others) - state.rest
    scratch.priors[seat, topics[np.uint64(i)]] = state.held
    if i + sweep.window + 1 < state.stop:
        _add_weight(seat, topics[np.uint64(i + sweep.window + 1)], scratch.in_window, scratch)
    if position >= sweep.window:
        _add_weight(seat, topics[np.uint64(i - sweep.window)], -scratch.in_window, scratch)
    _fetch_row(shard.tokens[np.uint64(min(i + _AHEAD, state.stop - 1))], scratch)


@_step
def _find_lane(seat: int, scratch: DenseScratch) -> None:
    through = running_sums(load(scratch.sums, seat, scratch.sums.shape[1] - LANES))
    store(scratch.lane_sums, seat, LANES, through)
    scratch.seats[seat].lane = min(count_at_most(through, scratch.seats[seat].rest), LANES - 1)


@_step
def _move(
    seat: int,
    shard: ShardArrays,
    sweep: SweepConstants,
    scratch: DenseScratch,
    moves: np.ndarray,
    moved: int,
) -> bool:
    """Find the topic that the seat's token drew, and tell whether `moves[moved]` is set."""
    state, topics = scratch.seats[seat], shard.assignments
    i, lane = np.uint64(state.next), state.lane
    # Topics lie lane by lane: 0, 16, ..., 1, 17, ...
    rest = state.rest - scratch.lane_sums[seat, np.uint64(LANES - 1 + lane)]
    passed, column = 0, lane
    while column < scratch.sums.shape[1]:
        passed += scratch.sums[seat, np.uint64(column)] <= rest
        column += _stride(scratch)
    old, new = topics[i], np.uint32(lane + LANES * passed)
    if new >= len(sweep.alpha) or new == old:  # Rounding carried the draw past the end.
        return False
    topics[i] = new
    moves[np.uint64(moved)] = pack_move(shard.tokens[i], old, new)
    _add_weight(seat, old, -(scratch.in_document + scratch.in_window), scratch)
    _add_weight(seat, new, scratch.in_document + scratch.in_window, scratch)
    return True


@_step
def _stride(scratch: DenseScratch) -> int:
    """LANES, where the compiler cannot see it and unroll loops that are too short to gain."""
    return scratch.lane_sums.shape[1] >> 1
