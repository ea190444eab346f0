"""Output paths are checked before any long work, so that no run and no user's file is lost."""

import bz2
import gzip
import re
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gensim_ext.storage.atomic import DISK_FULL

from .atomic import is_stream
from .tables import output_format

_OPENING_BYTES = 1 << 20


def check_output_file(path: Path, inputs: Iterable[Path] = (), *, own: str = "") -> None:
    """Refuse a file that cannot be written, or that is one of the `inputs`.

    With `own`, only an earlier output may be replaced. It is a regular expression that the start
    of such a file matches, such as the name of a column that users' own tables lack.
    """
    if is_stream(path):
        return
    if path.is_dir():
        raise IsADirectoryError(f"The output {path} is a folder; expected the name of a file.")
    if path.exists() and any(path.samefile(other) for other in inputs):
        raise FileExistsError(f"The output {path} is also an input. Choose another name.")
    if own and path.exists() and path.stat().st_size and not re.search(own, _opening(path)):
        raise FileExistsError(
            f"The output {path} exists, and this command did not write it. Choose another name, or "
            "delete the file first."
        )
    check_writable(path)


def check_output_table(path: Path, inputs: Iterable[Path], *, own: str) -> None:
    """The same for a file that `write_table` is to write."""
    if output_format(path) == "docbin":
        raise ValueError(f"The output is named {path}; name a table, such as .xlsx or .csv.")
    check_output_file(path, inputs, own=own)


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


def _opening(path: Path) -> str:
    """A table's column names, or the start of any other file; nothing if it cannot be read."""
    with suppress(Exception):  # Each format's library has errors of its own.
        if path.suffix.lower() == ".xlsx":
            from openpyxl import load_workbook

            with closing(load_workbook(path, read_only=True)) as book:
                return ",".join(map(str, next(book.worksheets[0].values)))
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import read_schema

            return ",".join(read_schema(path).names)
        if path.suffix.lower() == ".spacy":
            return zlib.decompress(path.read_bytes()).decode("latin-1")
        opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix.lower(), open)
        with opener(path, "rb") as file:
            return file.read(_OPENING_BYTES).decode(errors="replace")
    return ""
