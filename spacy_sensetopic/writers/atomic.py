"""Files that are written whole or not at all."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gensim_ext.storage.atomic import naming_a_full_disk, replacing
from gensim_ext.storage.scratch import ScratchFolder


def scratch_beside(path: Path) -> ScratchFolder:
    """Beside the output, since the system's temporary folder may be small or held in memory."""
    if is_stream(path):
        return ScratchFolder()
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    return ScratchFolder(path.resolve().parent)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes replace `path` if the block succeeds. "-" is standard output."""
    with naming_a_full_disk(path):
        if str(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif is_stream(path):
            with path.open("wb") as stream:
                yield stream
        else:
            with scratch_beside(path) as folder, replacing(path.resolve(), folder) as stream:
                yield stream


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which must not be replaced."""
    return str(path) == "-" or (path.exists() and not path.is_file() and not path.is_dir())
