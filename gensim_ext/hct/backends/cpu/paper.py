"""The dense Gibbs kernel of `context="paper"`: Equations 4 to 8 in their count forms."""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.primitives import uniform
from .state import CountTable, ShardArrays, SweepConstants, pack_move
from .tasks import TaskQueue, ThreadMoves, finish_task, next_task


class PaperScratch(NamedTuple):
    """One thread's working arrays, each (topics,).

    Attributes:
        word_inverse, context_inverse: 1 / (n_k + Vη) and 1 / (n_k + Vγ).
        in_document: n_dk.
        pooled: the counts of the window's words, the pivot included.
        mass: p(k), up to a factor.
    """

    word_inverse: np.ndarray
    context_inverse: np.ndarray
    in_document: np.ndarray
    pooled: np.ndarray
    mass: np.ndarray

    @classmethod
    def make(cls, sweep: SweepConstants, table: CountTable) -> "PaperScratch":
        return cls(
            1 / (sweep.sizes + len(table.counts) * sweep.eta),
            1 / (sweep.sizes + len(table.counts) * sweep.gamma),
            *(np.zeros(len(sweep.alpha), kind) for kind in (np.int32, np.int64, np.float64)),
        )


@kernel(_nrt=False)
def sample_paper(
    queue: TaskQueue,
    shard: ShardArrays,
    sweep: SweepConstants,
    table: CountTable,
    scratch: PaperScratch,
    own: ThreadMoves,
) -> None:
    """Do the queue's tasks until none is ready."""
    while True:
        ticket, first, stop = next_task(queue, table, own)
        if ticket < 0:
            return
        moves, moved = own.buffer, 0
        for document in queue.documents[first:stop]:
            moved += _sample_document(document, shard, sweep, table.counts, scratch, moves[moved:])
        finish_task(queue, ticket, moves[:moved])


@kernel(_nrt=False)
def _sample_document(
    document: int,
    shard: ShardArrays,
    sweep: SweepConstants,
    counts: np.ndarray,
    scratch: PaperScratch,
    moves: np.ndarray,
) -> int:
    """Resample a document in place, write its moves, and return how many there are.

    Each topic is drawn by Equation 7 with the token's stored μ, and μ is then set by Equation 6.
    """
    word_inverse, context_inverse = scratch.word_inverse, scratch.context_inverse
    in_document, pooled, mass = scratch.in_document, scratch.pooled, scratch.mass
    alpha, totals, eta, gamma = sweep.alpha, sweep.sizes, sweep.eta, sweep.gamma
    num_terms, num_topics, weights = len(counts), len(alpha), shard.weights
    start, stop = shard.offsets[document], shard.offsets[document + 1]
    words, topics = shard.tokens[start:stop], shard.assignments[start:stop]
    length = stop - start
    reach = sweep.window if shard.ordered else length
    in_document[:] = 0
    pooled[:] = 0
    for k in topics:
        in_document[k] += 1
    for word in words[:reach]:
        _pool(pooled, counts[word], 1)
    repeats = moved = 0
    for i in range(length):
        if i + reach < length:
            _pool(pooled, counts[words[i + reach]], 1)
        if i > reach:
            _pool(pooled, counts[words[i - reach - 1]], -1)
        word, old = words[i], topics[i]
        row = counts[word, :num_topics]
        low, high = max(i - reach, 0), min(i + reach + 1, length)
        neighbours = high - low - 1
        # Each copy of the pivot's word in the window also leaves the token itself out.
        if shard.ordered or i == 0 or word != words[i - 1]:
            repeats = -1
            for j in range(low, high):
                repeats += words[j] == word
        mu = np.float64(weights[start + i]) if neighbours else 0.0
        share = 1.0 / max(neighbours, 1)

        in_document[old] -= 1
        for k in range(num_topics):
            phi = (row[k] + eta) * word_inverse[k]  # Equation 4
            pi = ((pooled[k] - row[k]) * share + gamma) * context_inverse[k]  # Equation 5
            mass[k] = (in_document[k] + alpha[k]) * ((1 - mu) * phi + mu * pi)  # 7 and 8
        size = max(totals[old] - 1, 0)
        phi = (row[old] - 1 + eta) / (size + num_terms * eta)
        pi = ((pooled[old] - row[old] - repeats) * share + gamma) / (size + num_terms * gamma)
        mass[old] = (in_document[old] + alpha[old]) * ((1 - mu) * phi + mu * pi)
        new = _draw(mass, uniform(sweep.key, shard.first_token + start + i))
        in_document[new] += 1

        # Equation 6
        word_total = row.sum()
        own = 1 if new == old else 0
        in_global = (row[new] - own + eta) / (word_total - 1 + num_topics * eta)
        in_local = ((pooled[new] - row[new] - own * repeats) * share + gamma) / (
            (pooled.sum() - word_total - repeats) * share + num_topics * gamma
        )
        weights[start + i] = in_local / (in_global + in_local) if neighbours else 0.0
        if new != old:
            topics[i] = new
            moves[np.uint64(moved)] = pack_move(word, old, new)
            moved += 1
    return moved


@kernel(_nrt=False)
def _pool(pooled: np.ndarray, row: np.ndarray, sign: int) -> None:
    for k in range(len(pooled)):
        pooled[k] += sign * row[k]


@kernel(_nrt=False)
def _draw(mass: np.ndarray, number: float) -> int:
    """Return the index at which the cumulative `mass` passes the share `number` of its total."""
    rest = number * mass.sum()
    for k in range(len(mass) - 1):
        rest -= mass[k]
        if rest < 0:
            return k
    return len(mass) - 1
