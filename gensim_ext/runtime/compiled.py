"""How every CPU kernel is compiled and run. numba loads when the first one is called."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .lazy import cached

Runner: TypeAlias = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]

_undeclared: list[tuple[Any, ...]] = []
"""The operations that numba has not yet been told of."""


class _Kernel:
    """Stands for numba's dispatcher, to Python and to other kernels, and makes it on first use."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options

    @cached
    def _outer(self) -> Any:
        from .native import dispatcher

        return dispatcher(self._function, {**self._options, "cache": True}, _undeclared)

    @cached
    def _numba_type_(self) -> Any:
        """What another kernel calls. Its caller is cached, and it needs no way in from Python."""
        from .native import dispatcher

        options = {**self._options, "no_cpython_wrapper": True}
        self._inner = dispatcher(self._function, options, _undeclared)  # The type's hold is weak.
        return self._inner._numba_type_

    @property
    def awaits_cache(self) -> bool:
        """Whether numba has a folder for this kernel, and has never compiled it there."""
        folder, name = self._outer.stats.cache_path, self._function.__name__
        return folder is not None and not any(Path(folder).glob(f"*.{name}-*"))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._outer(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._outer, name)

    def __reduce__(self) -> str:
        return self._function.__qualname__


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba, without the GIL and cached on disk. Takes `numba.njit`'s options.

    numba caches beside the source, or else in the user's cache folder. Where it can write to
    neither, the kernel is compiled in each process.
    """
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    return partial(_Kernel, options=options) if function is None else _Kernel(function, options)


def operation(result: str, *parameters: str) -> Callable[[Callable[..., Any]], Any]:
    """Let kernels call `emit(builder, *values)`, which writes LLVM code, without the builder.

    A type is the name of one of numba's, or "lanes", "array", "table" (an array that is
    two-dimensional and C-contiguous) or "element" (of the first argument).
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        _undeclared.append((emit, result, parameters))
        return emit

    return decorate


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
