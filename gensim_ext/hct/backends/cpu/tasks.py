"""The queue from which threads take the tasks of several rounds, without leaving their kernel.

A round takes about two milliseconds on a small corpus, and waking a Python thread a tenth of one.
So each thread calls its kernel once, and takes numbered tickets. A round has two phases, with a
ticket for each of its tasks: sampling the task's documents, and applying its moves. No ticket is
handed out until all those of the earlier phases are done.
"""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel
from ....runtime.lanes import LANES
from .bits import BLOCK_TOPICS, bit_of
from .primitives import atomic_add, atomic_load, atomic_or, claim, prefetch, prefetch_to_write
from .state import CountTable, ShardArrays

TAKEN, DONE = 0, 16
"""The places of the two counters in `TaskQueue.progress`, a cache line apart."""
_SPINS = 200_000
"""Checks, about 0.1 ms of them, after which a waiting thread returns to Python and sleeps."""
_AHEAD = 16
"""Moves by which fetching runs ahead, about as many as a core can wait for at once."""
_FETCHED_TOKENS = 128
"""Beyond so many, the processor sees by itself that a document is being read in order."""


class TaskQueue(NamedTuple):
    """The tickets from `progress[TAKEN]` up to `end`.

    Attributes:
        tasks: int64 (rounds, tasks, 3), rows (first document, end of the documents, first row of
            `moves`). A task has every `rounds`th document.
        moves: int32 rows (word, old topic, new topic), with room for a round's tokens.
        moved: int64 (tasks,), the rows that each task of the round has filled.
        progress: int64, how many tickets are taken and done.
        shared: whether several threads work, so that counts must be changed atomically.
    """

    tasks: np.ndarray
    moves: np.ndarray
    moved: np.ndarray
    progress: np.ndarray
    end: int
    shared: bool


# Without `_nrt=False`, each call would count references to its arrays, atomically, and the threads
# would fight over those counters.
@kernel(_nrt=False)
def next_task(queue: TaskQueue, table: CountTable, growth: np.ndarray) -> tuple[int, int, int, int]:
    """Return (task, first document, end of the documents, first move) of the next sampling task.

    Any moves that are due are applied first, and the changes in the topics' sizes are added to
    `growth`. The task is -1 if there is none, or none yet.
    """
    tasks, spins = queue.tasks.shape[1], 0
    while spins < _SPINS:
        ticket = atomic_load(queue.progress, TAKEN)
        if ticket >= queue.end:
            break
        phase, task = ticket // tasks, ticket % tasks
        while spins < _SPINS and atomic_load(queue.progress, DONE) < phase * tasks:
            spins += 1
        if spins < _SPINS and claim(queue.progress, TAKEN, ticket):
            first, stop, row = queue.tasks[phase // 2, task]
            if phase % 2 == 0:
                return task, first, stop, row
            _apply_moves(queue.moves[row : row + queue.moved[task]], table, growth, queue.shared)
            atomic_add(queue.progress, DONE, 1)
            spins = 0
    return -1, 0, 0, 0


@kernel(_nrt=False, forceinline=True)
def fetch_document(shard: ShardArrays, document: int) -> None:
    """Fetch the start of the document that comes next, which is too far on to be foreseen."""
    if document + 1 < len(shard.offsets):
        start, stop = shard.offsets[document], shard.offsets[document + 1]
        for token in range(start, min(stop, start + _FETCHED_TOKENS), LANES):
            prefetch(shard.tokens, token)
            prefetch(shard.assignments, token)


@kernel(_nrt=False)
def finish_task(queue: TaskQueue, task: int, moved: int) -> None:
    """Record that a sampling task is done, and has written `moved` rows."""
    queue.moved[task] = moved
    atomic_add(queue.progress, DONE, 1)


@kernel(_nrt=False)
def _apply_moves(moves: np.ndarray, table: CountTable, growth: np.ndarray, shared: bool) -> None:
    counts, word_mass, word_topics = table.counts, table.word_mass, table.word_topics
    width, blocks, indexed = counts.shape[1], word_topics.shape[1], len(word_mass) > 0
    for i in range(-_AHEAD, len(moves)):
        if i + _AHEAD < len(moves):
            word, old, new = _move(moves, i + _AHEAD)
            prefetch_to_write(counts, word * width + old)
            prefetch_to_write(counts, word * width + new)
            if indexed:
                prefetch_to_write(word_mass, word)
                prefetch_to_write(word_topics, word * blocks + new // BLOCK_TOPICS)
        if i < 0:
            continue
        word, old, new = _move(moves, i)
        growth[old] -= 1
        growth[new] += 1
        if shared:
            atomic_add(counts, word * width + old, -1)
            atomic_add(counts, word * width + new, 1)
        else:
            counts[word, old] -= 1
            counts[word, new] += 1
        if indexed:
            gain, block = table.shares[new] - table.shares[old], new // BLOCK_TOPICS
            if shared:
                atomic_add(word_mass, word, gain)
                atomic_or(word_topics, word * blocks + block, bit_of(new))
            else:
                word_mass[word] += gain
                word_topics[word, block] |= bit_of(new)


@kernel(_nrt=False, forceinline=True)
def _move(moves: np.ndarray, row: int) -> tuple[np.uint32, np.uint32, np.uint32]:
    """As unsigned numbers, which index an array without a test for the sign."""
    return np.uint32(moves[row, 0]), np.uint32(moves[row, 1]), np.uint32(moves[row, 2])
