"""Progress bars for long work."""

import os
import sys
import threading
from collections.abc import Iterable
from functools import cache
from typing import Any


def progress(
    iterable: Iterable[Any] | None = None,
    *,
    total: int | None = None,
    description: str = "",
    unit: str = "it",
    **options: Any,
) -> Any:
    """Return a tqdm bar that appears after a second, on a terminal or in a notebook only."""
    options = {"disable": False if "ipykernel" in sys.modules else None, "delay": 1.0, **options}
    return _bar_class(os.getpid())(iterable, total=total, desc=description, unit=unit, **options)


@cache
def _bar_class(process: int) -> Any:
    """tqdm's class, without its monitor thread and with a lock for this process alone.

    Its own lock is shared with forked children, one of which may be killed while holding it. Making
    that lock also fixes multiprocessing's start method.
    """
    from tqdm.auto import tqdm

    return type("Bar", (tqdm,), {"monitor_interval": 0, "_lock": threading.RLock()})
