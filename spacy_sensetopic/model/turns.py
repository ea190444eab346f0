"""Lets the threads that change one model take turns."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    """Brief changes wait for each other. During a long one they are refused, and so never lost."""

    def __init__(self) -> None:
        # Both go by process, since a forked child has none of its parent's other threads.
        self._locks: dict[int, threading.RLock] = {}
        self._busy: int | None = None

    @contextmanager
    def brief(self) -> Iterator[None]:
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            if self._busy == os.getpid():
                raise RuntimeError(
                    "This model is learning from texts, and the result would replace this change. "
                    "Make it again when the fit has ended."
                )
            yield

    @contextmanager
    def long(self) -> Iterator[None]:
        with self.brief():
            self._busy = os.getpid()
        try:
            yield
        finally:
            self._busy = None
