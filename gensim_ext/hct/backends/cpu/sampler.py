"""The CPU sampler: numba kernels on threads that own disjoint documents."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ....runtime.compiled import frozen, thread_runner
from ....runtime.lanes import padded, padded_zeros
from ...rule import Rule
from ...schedule import ROUND_TOKENS, Shard
from ..base import Sampler
from . import counts as kernels
from .bits import topic_sets
from .dense import DenseScratch, sample_dense
from .paper import PaperScratch, sample_paper
from .sparse import SparseScratch, sample_sparse
from .state import CountTable, ShardArrays, SweepConstants
from .tasks import DONE, TAKEN, TaskQueue, ThreadMoves

MAX_DENSE_TOPICS = 320
"""Up to here, weighing every topic is faster on 20 Newsgroups than finding those that matter."""
_THREAD_TOKENS = 2_000
"""A thread's least part of a round. Waking it for less costs more than it saves."""
_TASKS_PER_THREAD = 8
"""In a round. They shrink evenly, so that the threads end together, within the last and least."""
_TASK_TOKENS = 500
"""But the mean task is no smaller than this, or taking it would cost more than 1%."""
_PAUSE_SECONDS = 5e-5
"""How long a thread sleeps when a long document, or a busy machine, keeps it waiting."""


class CPUSampler(Sampler):
    """See `Sampler`. It changes the shard's arrays in place."""

    def __init__(
        self, shard: Shard, counts: np.ndarray, rule: Rule, rounds: int, workers: int
    ) -> None:
        self.rounds = rounds
        self._shard, self._rule = shard, rule
        self._num_terms, self._num_topics = counts.shape
        self._workers = max(1, min(workers, len(shard.assignments) // (rounds * _THREAD_TOKENS)))
        self._threads = ExitStack()
        self._run = self._threads.enter_context(thread_runner(self._workers))
        self._sparse = rule.context != "paper" and self._num_topics > MAX_DENSE_TOPICS
        self._kernel: Callable[..., None]
        self._scratch: Callable[..., Any]
        self._kernel, self._scratch = (
            (sample_sparse, SparseScratch.make)
            if self._sparse
            else (sample_paper, PaperScratch.make)
            if rule.context == "paper"
            else (sample_dense, partial(DenseScratch.make, ordered=shard.corpus.ordered))
        )
        indexed = self._num_terms if self._sparse else 0
        self._table = CountTable(
            padded(counts, np.int32),
            np.zeros(self._num_topics, np.int32),
            1.0,
            padded_zeros(1, indexed, np.int64)[0, :indexed],
            topic_sets(indexed, self._num_topics),
        )
        self._sizes = counts.sum(axis=0, dtype=np.int64)
        if self._sparse:
            kernels.mark_topics(self._table.counts, self._table.word_topics)
        self._divide()

    def _divide(self) -> None:
        """Cut each round into tasks, and make room for their moves."""
        shard, offsets = self._shard, self._shard.corpus.offsets
        most = len(shard.assignments) // (self.rounds * _TASK_TOKENS)
        tasks = max(1, min(most, self._workers * _TASKS_PER_THREAD))
        self._tasks = np.empty((self.rounds, tasks, 3), np.int64)
        sizes = np.empty((self.rounds, tasks), np.int64)
        self._documents, first = np.empty(len(shard.corpus), np.int64), 0
        shares = 1 - np.linspace(1, 0, tasks + 1)[:-1] ** 2
        for number in range(self.rounds):
            documents = shard.round_documents(number, self.rounds)
            self._documents[first : first + len(documents)] = documents
            ends = np.concatenate([[0], np.cumsum(offsets[documents + 1] - offsets[documents])])
            bounds = np.append(np.searchsorted(ends, shares * ends[-1]), len(documents))
            places = first + bounds
            self._tasks[number] = np.column_stack([places[:-1], places[1:], ends[bounds[:-1]]])
            sizes[number], first = np.diff(ends[bounds]), places[-1]
        self._moves = np.empty(sizes.sum(axis=1).max(), np.int64)
        self._buffers = np.empty((self._workers, sizes.max()), np.int64)
        # The least power of two that gives each of several threads four groups of words.
        groups = 1 << (4 * self._workers - 1).bit_length() if self._workers > 1 else 1
        self._bounds = np.zeros((tasks, groups + 1), np.int64)
        self._round_tickets = tasks + groups

    def begin_sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        rule, sizes = self._rule, self._sizes.copy()
        self._sweep = SweepConstants(
            np.uint64(key), alpha, sizes, rule.eta, rule.gamma, rule.window, rule.strength
        )
        if not self._sparse:
            return
        shares = alpha / (sizes + self._num_terms * rule.eta)
        unit = float(shares.max()) / 2**30
        table = self._table._replace(
            shares=np.rint(shares / unit).astype(np.int32), share_unit=unit
        )
        bounds = np.linspace(0, self._num_terms, 8 * self._workers + 1).astype(int).tolist()
        self._run(kernels.weigh_words, [(*pair, table) for pair in pairwise(bounds)])
        self._table = table

    def _run_tickets(self, first: int, end: int) -> None:
        """Do these tickets of the sweep's `TaskQueue`."""
        shard, corpus = self._shard, self._shard.corpus
        progress = np.full(DONE + 1, first, np.int64)
        queue = TaskQueue(self._documents, self._tasks, self._moves, self._bounds, progress, end)
        text = frozen(corpus.tokens), frozen(corpus.offsets), corpus.ordered
        arrays = ShardArrays(*text, shard.assignments, shard.weights, shard.first_token)

        def work(buffer: np.ndarray) -> np.ndarray:
            scratch = self._scratch(self._sweep, self._table)
            own = ThreadMoves(buffer, np.zeros_like(self._sizes))
            try:
                while True:
                    self._kernel(queue, arrays, self._sweep, self._table, scratch, own)
                    if progress[TAKEN] >= queue.end:
                        return own.growth
                    time.sleep(_PAUSE_SECONDS)
            finally:
                progress[TAKEN] = queue.end  # After an error or Ctrl-C, the other threads stop too.

        self._sizes += sum(self._run(work, [(buffer,) for buffer in self._buffers]))

    def sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        self.begin_sweep(key, alpha)
        together = max(1, ROUND_TOKENS // max(1, len(self._moves)))
        for first in range(0, self.rounds, together):
            end = min(first + together, self.rounds)
            self._run_tickets(first * self._round_tickets, end * self._round_tickets)

    def sample_round(self, number: int) -> np.ndarray:
        first = number * self._round_tickets
        self._run_tickets(first, first + len(self._bounds))
        rows = np.empty(((self._bounds[:, -1] - self._bounds[:, 0]).sum(), 3), np.int32)
        parts = [self._moves[start:stop] for start, stop in self._bounds[:, [0, -1]]]
        targets = np.split(rows, np.cumsum([len(part) for part in parts[:-1]]))
        self._run(kernels.unpack_moves, list(zip(parts, targets, strict=True)))
        return rows

    def apply(self, changes: np.ndarray) -> None:
        kernels.apply_changes(frozen(changes), self._table, self._sizes)

    def counts(self) -> np.ndarray:
        return self._table.counts[:, : self._num_topics]

    def topic_usage(self) -> np.ndarray:
        calls = [(*part.text[1:], self._num_topics) for part in self._shard.split(self._workers)]
        return np.concatenate(self._run(kernels.topic_usage, calls))

    def sync(self) -> None:
        """The shard's arrays are always up to date."""

    def close(self) -> None:
        self._threads.close()
