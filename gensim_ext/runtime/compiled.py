"""How every CPU kernel is compiled and run."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

import numba
import numpy as np

Runner: TypeAlias = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba, without the GIL and cached on disk. Takes `numba.njit`'s options.

    numba caches beside the source, or else in the user's cache folder. Where it can write to
    neither, the kernel is compiled in each process.
    """
    options = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)

    return decorate if function is None else decorate(function)


def frozen(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that mapped and ordinary arrays share one compiled kernel."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


@contextmanager
def thread_runner(workers: int) -> Iterator[Runner]:
    """Yield `run(function, argument_tuples)`, which returns the calls' results in order.

    The threads end with the block: a pool kept between calls hangs a forked child, and numba's own
    OpenMP pool aborts one.
    """
    if workers == 1:
        yield lambda function, calls: [function(*call) for call in calls]
        return

    with ThreadPoolExecutor(workers - 1) as pool:
        yield partial(_share, pool, workers)


def _share(
    pool: ThreadPoolExecutor,
    workers: int,
    function: Callable[..., Any],
    calls: Sequence[tuple[Any, ...]],
) -> list[Any]:
    """The caller works too: waking it for each result would cost more than a short call does."""
    results: list[Any] = [None] * len(calls)
    waiting = deque(enumerate(calls))

    def work() -> None:
        try:
            while True:
                try:
                    index, call = waiting.popleft()
                except IndexError:
                    return
                results[index] = function(*call)
        finally:
            waiting.clear()  # After an error or Ctrl-C, the other threads stop too.

    others = [pool.submit(work) for _ in range(min(workers, len(calls)) - 1)]
    work()
    for other in others:
        other.result()
    return results
