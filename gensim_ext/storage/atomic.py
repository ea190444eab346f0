"""Files and folders that appear whole or not at all."""

import ctypes
import errno
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def naming_a_full_disk(path: Path) -> Iterator[None]:
    """A failed write says that no space is left, but not where."""
    try:
        yield
    except OSError as error:
        # NumPy, which saves spaCy's vectors, says only how much it has written.
        number = errno.ENOSPC if " requested and " in str(error) else error.errno
        if number in (*DISK_FULL, errno.EFBIG):
            raise OSError(number, os.strerror(number), str(path)) from None
        raise


@contextmanager
def replacing(
    path: Path, scratch: Path | None = None, mode: int | None = None
) -> Iterator[IO[bytes]]:
    """A stream whose bytes replace the file `path` if the block succeeds.

    They wait beside it, or in the folder `scratch`, which must be on the same file system. The
    file gets the permissions `mode`, or else keeps those that it had.
    """
    temporary = (scratch or path.parent) / f".{path.name[:40]}.{uuid.uuid4().hex[:8]}.part"
    try:
        with naming_a_full_disk(path), temporary.open("xb") as stream:
            if mode is not None:
                temporary.chmod(mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if mode is None and path.exists():
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `path` if the block succeeds.

    The caller decides whether `path` may be replaced, and keeps other writers away from it.
    """
    path = path.resolve()
    new, old = (path.with_name(f".{path.name}.sensetopic-{age}") for age in ("new", "old"))
    if old.exists() and not path.exists():  # A kill came between the two renames below.
        old.rename(path)
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    new.mkdir(parents=True)
    try:
        with naming_a_full_disk(path):
            yield new
        for item in [*new.rglob("*"), new]:
            sync(item)
        if not path.exists():
            new.rename(path)
        else:
            shutil.copymode(path, new)
            if not _exchange(new, path):
                path.rename(old)
                try:
                    new.rename(path)
                except BaseException:
                    old.rename(path)
                    raise
        sync(path.parent)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(new, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, where the system and the file system can."""
    if sys.platform not in ("linux", "darwin"):
        return False
    libc, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    swap, from_cwd = 2, -100  # RENAME_EXCHANGE or RENAME_SWAP, and AT_FDCWD
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(from_cwd, first, from_cwd, second, swap) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, swap) == 0


def sync(path: Path) -> None:
    """Make a file, or the renames in a folder, survive a power cut."""
    # Windows cannot open a folder, nor flush a file opened for reading.
    with suppress(PermissionError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            with suppress(OSError if os.name == "nt" or path.is_dir() else PermissionError):
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
