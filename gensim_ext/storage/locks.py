"""Lets the writers of one folder take turns."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def taking_turns(lock: Path) -> Iterator[None]:
    """Wait for any other holder of the file `lock`, which exists only while it is held.

    The system releases the lock of a process that is killed.
    """
    if sys.platform == "win32":
        from filelock import FileLock  # Only there does it remove its file.

        with FileLock(lock):
            yield
        return
    import fcntl

    while True:
        with lock.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                if os.fstat(file.fileno()).st_nlink:  # Or the last holder has removed this one.
                    try:
                        yield
                    finally:
                        with suppress(FileNotFoundError):
                            lock.unlink()
                    return
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # Closing would leave it to any forked child.
