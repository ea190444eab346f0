"""Output paths: checked before any long work, and written whole or not at all."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gensim_ext.storage.atomic import DISK_FULL, naming_a_full_disk, replacing
from gensim_ext.storage.scratch import ScratchFolder


def check_output_file(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written or that is an input, before any long work."""
    if str(path) != "-" and path.is_dir():
        raise IsADirectoryError(f"The output {path} is a folder; expected the name of a file.")
    if _is_stream(path):
        return
    if path.exists() and any(path.samefile(other) for other in inputs):
        raise FileExistsError(f"The output {path} is also an input. Choose another name.")
    check_writable(path)


def check_writable(path: Path) -> None:
    """Refuse unless `path` can be made or replaced. Creates nothing."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno in DISK_FULL:
            raise
        raise OSError(
            f"Cannot write {path} in {folder}: {error.strerror}. Choose another output."
        ) from None


def scratch_beside(path: Path) -> ScratchFolder:
    """Beside the output, since the system's temporary folder may be small or held in memory."""
    if _is_stream(path):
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
        elif _is_stream(path):
            with path.open("wb") as stream:
                yield stream
        else:
            with scratch_beside(path) as folder, replacing(path.resolve(), folder) as stream:
                yield stream


def _is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which must not be replaced."""
    return str(path) == "-" or (path.exists() and not path.is_file())
