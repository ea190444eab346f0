"""Checks of settings and of memory, with errors that name the remedy."""

import math
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from typing import Any

MAX_WORKERS = 1024


def check_int(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int in [low, high], or raise a ValueError that names the setting."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < low or (high is not None and value > high):
        expected = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} is {value!r}. Set it to a whole number {expected}.")
    return int(value)


def check_float(
    name: str, value: Any, low: float, high: float = math.inf, *, exclusive: bool = False
) -> float:
    """Return `value` as a finite float in [low, high], or in (low, high] if `exclusive`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (exclusive and number == low):
        expected = f"above {low:g}" if exclusive else f"of at least {low:g}"
        if high < math.inf:
            expected += f" and at most {high:g}"
        raise ValueError(f"{name} is {value!r}. Set it to a finite number {expected}.")
    return number


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}. Set it to one of {', '.join(map(repr, choices))}.")
    return value


def check_flag(name: str, value: Any) -> bool:
    """Return `value` as a bool, if it is true or false."""
    if value not in (True, False):
        raise ValueError(f"{name} is {value!r}. Set it to true or false.")
    return bool(value)


def resolve_workers(workers: int | None) -> int:
    """Return the thread count; None means every core that this process may use."""
    if workers is not None:
        return check_int("workers", workers, 1, MAX_WORKERS)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quota = _container("cpu.max") or _container("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min(cores, -(-quota[0] // quota[1])) if quota else cores


def _container(*names: str) -> list[int]:
    """The numbers in these files of Linux's control group, or none if they set no limit."""
    with suppress(OSError, ValueError):
        texts = [Path("/sys/fs/cgroup", name).read_text() for name in names]
        numbers = list(map(int, " ".join(texts).split()))
        return numbers if min(numbers) > 0 else []
    return []


def _usable_memory() -> int:
    """Bytes that are free, or on macOS installed. Windows refuses an allocation by itself."""
    limits = [sys.maxsize, *_container("memory.max"), *_container("memory/memory.limit_in_bytes")]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        free = re.findall(r"MemAvailable:\s*(\d+) kB", Path("/proc/meminfo").read_text())
        limits += [1024 * int(size) for size in free]
    return min(limits)


def require_memory(size: int, what: str, remedy: str) -> None:
    """Refuse work that needs `size` bytes before the system kills the process for it."""
    if size < 1 << 26:  # Asking the system costs more than so small an allocation.
        return
    usable = _usable_memory()
    if size > usable:
        raise MemoryError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and "
            f"{usable / 1e9:,.1f} GB is free. {remedy}"
        )


def seed_of(random_state: Any) -> Any:
    """A seed from any `random_state` of Gensim or scikit-learn. None draws from NumPy's own."""
    import numpy as np  # The readers use this module, and start without NumPy.

    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or random_state is np.random:
        return int(np.random.randint(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return random_state
