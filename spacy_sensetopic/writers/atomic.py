"""Output paths: checked before any long work, and written whole or not at all."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gensim_ext.storage.atomic import replacing


def check_output_file(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written or that is an input, before any long work."""
    if str(path) == "-":
        return
    if path.is_dir():
        raise IsADirectoryError(f"The output {path} is a folder; expected the name of a file.")
    if path.exists() and not path.is_file():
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
        raise OSError(
            f"Cannot write {path} in {folder}: {error.strerror}. Choose another output."
        ) from None


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes replace `path` if the block succeeds. "-" is standard output."""
    if str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        yield stream
