"""The CPU sampler: numba kernels on threads that own disjoint documents."""

from contextlib import ExitStack
from itertools import pairwise

import numpy as np

from ....runtime.compiled import frozen, thread_runner
from ...rule import Rule
from ...schedule import Shard, balanced_bounds
from ..base import Sampler
from .counts import apply_changes, apply_moves, topic_usage, weigh_words
from .paper import sample_paper
from .sparse import sample_sparse

_TASK_TOKENS = 2_000
"""Handing fewer tokens than this to a thread costs more than it saves."""


class CPUSampler(Sampler):
    """See `Sampler`. It changes the shard's arrays in place."""

    def __init__(
        self, shard: Shard, counts: np.ndarray, rule: Rule, rounds: int, workers: int
    ) -> None:
        self.rounds = rounds
        self._shard, self._counts, self._rule = shard, counts, rule
        self._workers = max(1, min(workers, len(shard.assignments) // (rounds * _TASK_TOKENS)))
        self._totals = counts.sum(axis=0, dtype=np.int64)
        self._word_mass = np.zeros(len(counts), np.int64)
        self._tasks = [self._divide(number) for number in range(rounds)]
        longest = max(task[2] for tasks in self._tasks for task in tasks)
        self._moves = np.empty((longest, 3), np.int32)
        self._threads = ExitStack()
        self._run = self._threads.enter_context(thread_runner(self._workers))

    def _divide(self, number: int) -> list[tuple[np.ndarray, int, int]]:
        """Return a round's tasks: documents, and the rows of the move buffer that they own."""
        documents = self._shard.round_documents(number, self.rounds)
        offsets = self._shard.corpus.offsets
        ends = np.concatenate([[0], np.cumsum(offsets[documents + 1] - offsets[documents])])
        bounds = balanced_bounds(ends, 1 if self._workers == 1 else 6 * self._workers)
        tasks = [(documents[a:b], int(ends[a]), int(ends[b])) for a, b in pairwise(bounds)]
        # The longest first, so that a long document does not leave the other threads waiting.
        return sorted(tasks, key=lambda task: task[1] - task[2])

    def begin_sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        self._key, self._alpha, self._frozen = np.uint64(key), alpha, self._totals.copy()
        # In fixed point, a word's mass follows the changes exactly, whatever their order.
        shares = alpha / (self._frozen + len(self._counts) * self._rule.eta)
        self._share_unit = float(shares.max()) / 2**31
        self._shares = np.rint(shares / self._share_unit).astype(np.int64)
        if self._rule.context != "paper":
            parts = zip(
                np.array_split(self._counts, self._workers),
                np.array_split(self._word_mass, self._workers),
                strict=True,
            )
            self._run(weigh_words, [(rows, self._shares, mass) for rows, mass in parts])

    def _sample(self, number: int) -> list[np.ndarray]:
        shard, rule, corpus = self._shard, self._rule, self._shard.corpus
        tokens, offsets = frozen(corpus.tokens), frozen(corpus.offsets)
        data = (tokens, offsets, corpus.ordered, shard.assignments, shard.first_token, self._key)
        model = (self._counts, self._frozen, self._alpha, rule.eta, rule.window)
        function, own = (
            (sample_paper, (rule.gamma, shard.weights))
            if rule.context == "paper"
            else (sample_sparse, (rule.strength, self._shares, self._share_unit, self._word_mass))
        )
        calls = [
            (documents, *data, *model, *own, self._moves[start:stop])
            for documents, start, stop in self._tasks[number]
        ]
        used = zip(self._tasks[number], self._run(function, calls), strict=True)
        return [self._moves[start : start + count] for (_, start, _), count in used]

    def sample_round(self, number: int) -> np.ndarray:
        return np.concatenate(self._sample(number))

    def apply(self, changes: np.ndarray) -> None:
        apply_changes(changes, self._counts, self._totals, self._shares, self._word_mass)

    def run_round(self, number: int) -> None:
        for moves in self._sample(number):
            apply_moves(moves, self._counts, self._totals, self._shares, self._word_mass)

    def counts(self) -> np.ndarray:
        return self._counts

    def topic_usage(self) -> np.ndarray:
        calls = [
            (part.corpus.offsets, part.assignments, len(self._totals))
            for part in self._shard.split(self._workers)
        ]
        return np.concatenate(self._run(topic_usage, calls))

    def sync(self) -> None:
        """The shard's arrays are always up to date."""

    def close(self) -> None:
        self._threads.close()
