"""The queue from which threads take the tasks of several rounds, without leaving their kernel.

A round takes about two milliseconds on a small corpus, and waking a Python thread a tenth of one.
So each thread calls its kernel once, and takes numbered tickets. A round has a ticket for sampling
each run of documents, and then one for applying the moves of each group of words, so that no two
threads write to one row of the counts. Each kind waits until all the tickets before it are done.
"""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.primitives import atomic_add, atomic_load, claim, prefetch_to_write
from .bits import BLOCK_TOPICS, bit_of
from .state import CountTable, unpack_move

TAKEN, DONE = 0, 16
"""The places of the two counters in `TaskQueue.progress`, in different cache lines."""
_SPINS = 500_000
"""Checks, about 0.3 ms of them, after which a waiting thread returns to Python and sleeps."""
_AHEAD = 16
"""Moves by which fetching runs ahead, about as many as a core can wait for at once."""


class TaskQueue(NamedTuple):
    """The tickets from `progress[TAKEN]` up to `end`.

    Attributes:
        documents: int64, the shard's documents, round by round.
        tasks: int64 (rounds, tasks, 3), rows (first place in `documents`, the end there, first
            place in `moves`).
        moves: int64, packed moves, with room for a round's tokens.
        bounds: int64 (tasks, groups + 1), where each task's moves of each group of words lie. The
            number of groups is a power of two.
        progress: int64, how many tickets are taken and done.
    """

    documents: np.ndarray
    tasks: np.ndarray
    moves: np.ndarray
    bounds: np.ndarray
    progress: np.ndarray
    end: int


class ThreadMoves(NamedTuple):
    """One thread's room for the longest task's packed moves, and its changes to each n_k."""

    buffer: np.ndarray
    growth: np.ndarray


# Without `_nrt=False`, each call would count references to its arrays, atomically, and the threads
# would fight over those counters.
@kernel(_nrt=False)
def next_task(queue: TaskQueue, table: CountTable, own: ThreadMoves) -> tuple[int, int, int]:
    """Return the ticket of the next sampling task, and its range of `queue.documents`.

    Any moves that are due are applied first. The ticket is -1 if there is none, or none yet.
    """
    tasks, spins = queue.tasks.shape[1], 0
    while spins < _SPINS:
        ticket = atomic_load(queue.progress, TAKEN)
        if ticket >= queue.end:
            break
        number, task = divmod(ticket, tasks + queue.bounds.shape[1] - 1)
        awaited = ticket - task + (tasks if task >= tasks else 0)
        while spins < _SPINS and atomic_load(queue.progress, DONE) < awaited:
            spins += 1
        if spins < _SPINS and claim(queue.progress, TAKEN, ticket):
            if task < tasks:
                return ticket, queue.tasks[number, task, 0], queue.tasks[number, task, 1]
            for bounds in queue.bounds:
                moves = queue.moves[bounds[task - tasks] : bounds[task - tasks + 1]]
                _apply_moves(moves, table, own.growth)
            atomic_add(queue.progress, DONE, 1)
            spins = 0
    return -1, 0, 0


@kernel(_nrt=False)
def finish_task(queue: TaskQueue, ticket: int, moves: np.ndarray) -> None:
    """Hand in a sampling task's `moves`, sorted into their groups of words."""
    groups = queue.bounds.shape[1] - 1
    number, task = divmod(ticket, queue.tasks.shape[1] + groups)
    bounds = queue.bounds[task]
    bounds[:] = 0
    for move in moves:
        bounds[_group(move, groups)] += 1
    bounds[0] += queue.tasks[number, task, 2]
    for group in range(groups):
        bounds[group + 1] += bounds[group]
    for move in moves:  # Each group is filled from its end, which leaves its bound at its start.
        place = bounds[_group(move, groups)] = bounds[_group(move, groups)] - 1
        queue.moves[np.uint64(place)] = move
    atomic_add(queue.progress, DONE, 1)


@kernel(_nrt=False, forceinline=True)
def _group(move: int, groups: int) -> np.uint32:
    """Eight neighbouring words share a cache line of `word_mass`, and so a group."""
    return np.uint32((unpack_move(move)[0] >> 3) & (groups - 1))


@kernel(_nrt=False)
def _apply_moves(moves: np.ndarray, table: CountTable, growth: np.ndarray) -> None:
    counts, word_mass, word_topics = table.counts, table.word_mass, table.word_topics
    width, blocks, indexed = counts.shape[1], word_topics.shape[1], len(word_mass) > 0
    for i in range(len(moves)):
        word, old, new = unpack_move(moves[np.uint64(min(i + _AHEAD, len(moves) - 1))])
        prefetch_to_write(counts, word * width + old)
        prefetch_to_write(counts, word * width + new)
        if indexed:
            prefetch_to_write(word_mass, word)
            prefetch_to_write(word_topics, word * blocks + new // BLOCK_TOPICS)
        word, old, new = unpack_move(moves[i])
        counts[word, old] -= 1
        counts[word, new] += 1
        growth[old] -= 1
        growth[new] += 1
        if indexed:
            word_mass[word] += table.shares[new] - table.shares[old]
            word_topics[word, new // BLOCK_TOPICS] |= bit_of(new)
