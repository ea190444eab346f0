"""Count changes as they travel: one entry for each (word, topic) cell whose count differs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...runtime.compiled import frozen, kernel

_SLICE_CELLS = 1024
"""Slices take runs of so many cells in turn, so that each gets its share of the frequent words."""
_CROWDED_SHARE = 1 / 8
"""Once this share of the cells is touched, reading the table in order beats visiting them."""


class Changes(NamedTuple):
    """Distinct cells, `word * topics + topic`, and their differences, none of them 0.

    Each array has the narrowest integer type that holds it, so an entry is usually 5 or 6 bytes.
    """

    cells: np.ndarray
    differences: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes + self.differences.nbytes

    def rows(self, num_topics: int) -> np.ndarray:
        """Return the int32 rows (word, topic, difference) that `Sampler.apply` takes."""
        rows = np.empty((len(self.cells), 3), np.int32)
        rows[:, 0], rows[:, 1] = np.divmod(self.cells, num_topics)
        rows[:, 2] = self.differences
        return rows

    def split(self, slices: int) -> list["Changes"]:
        """Return the changes to each of so many slices of the table, the same for every actor."""
        owners = (self.cells // _SLICE_CELLS % slices).astype(np.uint16)
        order = np.argsort(owners, kind="stable")
        bounds = np.cumsum(np.bincount(owners, minlength=slices))[:-1]
        return list(map(Changes, *(np.split(array[order], bounds) for array in self)))


class ChangeNetter:
    """Nets changes in time proportional to their number, in a table that is zero between calls."""

    def __init__(self, num_terms: int, num_topics: int) -> None:
        self._num_topics = num_topics
        self._balance = np.zeros(num_terms * num_topics, np.int32)
        self._cell_type = np.uint32 if len(self._balance) <= 2**32 else np.int64

    def net_moves(self, moves: np.ndarray) -> Changes:
        """Net int32 rows (word, old topic, new topic)."""
        _post_moves(frozen(moves), self._num_topics, self._balance)
        if 2 * len(moves) > _CROWDED_SHARE * len(self._balance):
            return self._settle(np.arange(len(self._balance), dtype=self._cell_type))
        rows = moves[:, :1].astype(np.int64) * self._num_topics
        return self._settle((rows + moves[:, 1:]).astype(self._cell_type).ravel())

    def merge(self, parts: Sequence[Changes]) -> Changes:
        """Net several actors' changes."""
        for part in parts:
            self._balance[part.cells] += part.differences
        return self._settle(np.concatenate([part.cells for part in parts]))

    def _settle(self, cells: np.ndarray) -> Changes:
        differences = np.empty(len(cells), np.int32)
        used = _drain(self._balance, cells, differences)
        largest = int(np.abs(differences[:used]).max(initial=0))
        narrow = differences[:used].astype(np.min_scalar_type(-largest - 1))
        return Changes(cells[:used].copy(), narrow)


@kernel
def _post_moves(moves: np.ndarray, num_topics: int, balance: np.ndarray) -> None:
    for i in range(len(moves)):
        row = np.int64(moves[i, 0]) * num_topics
        balance[row + moves[i, 1]] -= 1
        balance[row + moves[i, 2]] += 1


@kernel
def _drain(balance: np.ndarray, cells: np.ndarray, differences: np.ndarray) -> int:
    """Move the cells that have a balance to the front, once each, and clear their balance."""
    used = 0
    for i in range(len(cells)):
        cell = cells[i]
        cells[used], differences[used] = cell, balance[cell]
        used += balance[cell] != 0
        balance[cell] = 0
    return used
