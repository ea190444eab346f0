"""Temporary folders that do not pile up, even when their process is killed."""

import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

_PREFIX = ".sensetopic-scratch-"
_LOCK, _CLAIMED = ".lock", ".claimed"


class ScratchFolder:
    """A private folder in `parent`, by default in the system's temporary folder.

    It is removed by `cleanup`, at the end of a `with` block, when it is collected, or at exit.
    Its owner holds a lock, which the system releases after a kill. So the next one to be made in
    `parent` can tell which of the others are abandoned, and removes those.
    """

    def __init__(self, parent: Path | None = None) -> None:
        from filelock import FileLock

        clear_abandoned(parent)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        lock = FileLock(self.path / _LOCK, thread_local=False)
        self.cleanup = weakref.finalize(self, _remove, self.path, lock, os.getpid())
        lock.acquire()
        (self.path / _CLAIMED).touch()  # Until here, a free lock does not mean a dead owner.

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.cleanup()


def clear_abandoned(parent: Path | None = None) -> None:
    """Remove the scratch folders that killed processes have left in `parent`."""
    for claim in list(Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*/{_CLAIMED}")):
        from filelock import FileLock

        with suppress(OSError):  # It is in use (a Timeout), or another user's.
            lock = FileLock(claim.with_name(_LOCK))
            lock.acquire(timeout=0)
            _remove(claim.parent, lock, os.getpid())


def _remove(folder: Path, lock: Any, pid: int) -> None:
    if os.getpid() == pid:  # A forked child must leave its parent's files alone.
        lock.release(force=True)
        shutil.rmtree(folder, ignore_errors=True)
