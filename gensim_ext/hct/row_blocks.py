"""NumPy work on whole (words, topics) tables, in blocks that stay in the cache, on threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..runtime.compiled import thread_runner

_BLOCK_CELLS = 1 << 17
"""Half a megabyte of float32. With fewer, the threads mostly wait for Python's lock."""


def map_rows(function: Callable[[slice], Any], table: np.ndarray, workers: int) -> list[Any]:
    """Return `function(rows)` for each block of rows. The blocks do not depend on `workers`."""
    step = 1 + _BLOCK_CELLS // table.shape[1]
    blocks = [
        (slice(start, min(start + step, len(table))),) for start in range(0, len(table), step)
    ]
    with thread_runner(max(1, min(workers, len(blocks)))) as run:
        return run(function, blocks)


def topic_sums(table: np.ndarray, workers: int) -> np.ndarray:
    """Return the sum of each column, float64 (topics,)."""
    sums = map_rows(lambda rows: table[rows].sum(0, np.float64), table, workers)
    return sum(sums, np.zeros(table.shape[1]))


@contextmanager
def keeping_topic_sizes(table: np.ndarray, workers: int) -> Iterator[None]:
    """After the block has reweighted the float32 `table`, scale each column to its former sum."""
    sizes = topic_sums(table, workers)
    yield
    scale = (sizes / np.maximum(topic_sums(table, workers), 1e-30)).astype(np.float32)
    map_rows(lambda rows: np.multiply(table[rows], scale, out=table[rows]), table, workers)
