"""Progress bars for long work."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm


def progress(
    iterable: Iterable[Any] | None = None,
    *,
    total: int | None = None,
    description: str = "",
    unit: str = "it",
    **options: Any,
) -> Any:
    """Return a tqdm bar that appears after a second, on a terminal or in a notebook only."""
    # tqdm's monitor thread could hold its lock at the moment of a fork.
    tqdm.monitor_interval = 0
    options = {"disable": False if "ipykernel" in sys.modules else None, "delay": 1.0, **options}
    return tqdm(iterable, total=total, desc=description, unit=unit, **options)
