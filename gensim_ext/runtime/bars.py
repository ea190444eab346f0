"""Progress bars for long work."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, Self


class _NoBar:
    """Stands in for a bar where tqdm is missing, as when the GPU checks run from a checkout."""

    disable, n = True, 0

    def __init__(self, iterable: Iterable[Any] | None) -> None:
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        return iter(() if self._iterable is None else self._iterable)

    def __enter__(self) -> Self:
        return self

    def _ignore(self, *_: object, **__: object) -> None:
        """There is nothing to show."""

    __exit__ = close = set_postfix = update = _ignore


def progress(
    iterable: Iterable[Any] | None = None,
    *,
    total: int | None = None,
    description: str = "",
    unit: str = "it",
    **options: Any,
) -> Any:
    """Return a tqdm bar that appears after a second, on a terminal or in a notebook only."""
    try:
        from tqdm.auto import tqdm
    except ModuleNotFoundError:
        return _NoBar(iterable)
    # tqdm's monitor thread could hold its lock at the moment of a fork.
    tqdm.monitor_interval = 0
    options = {"disable": False if "ipykernel" in sys.modules else None, "delay": 1.0, **options}
    return tqdm(iterable, total=total, desc=description, unit=unit, **options)
