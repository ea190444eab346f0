"""From what the user typed to files: folders, patterns, standard input and compression."""

from __future__ import annotations

import bz2
import glob
import gzip
import io
import logging
import lzma
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from .records import InputError

logger = logging.getLogger(__name__)

STDIN = "standard input"
_COMPRESSIONS: list[tuple[str, bytes, Callable[..., Any]]] = [
    ("gzip", rb"\x1f\x8b", gzip.open),
    ("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    ("xz", rb"\xfd7zXZ\x00", lzma.open),
]
_COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".bzip2", ".xz")
_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|thumbs\.db$|desktop\.ini$|_SUCCESS$", re.IGNORECASE)


@dataclass
class InputFile:
    """One file. `within` is its path inside a folder that the user named.

    `notes` says how the file is read and why, by subject; `warnings` holds what was guessed.
    """

    path: Path
    name: str
    within: Path | None = None
    notes: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    encoding: str | None = None
    _raw: IO[bytes] | None = field(default=None, repr=False)

    @property
    def suffix(self) -> str:
        """The lower-case extension under any compression's."""
        path = Path(self.name.lower())
        return (path.with_suffix("") if path.suffix in _COMPRESSED_SUFFIXES else path).suffix

    @property
    def position(self) -> int:
        """How many bytes of the stored file the current pass has read."""
        return self._raw.tell() if self._raw is not None and not self._raw.closed else 0

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes. Compression is told by content, since browsers rename files."""
        with self.path.open("rb") as raw:
            self._raw = raw
            head = raw.read(10)
            raw.seek(0)
            for name, magic, opener in _COMPRESSIONS:
                if re.match(magic, head):
                    self.notes["compression"] = name
                    try:
                        with opener(raw) as stream:
                            yield stream
                    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                        raise InputError(
                            f"{self.name} is a damaged or incomplete {name} file ({error}). "
                            "Copy or compress it again."
                        ) from None
                    return
            yield raw

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Lines ending in \\n. Undecodable bytes become lone surrogates: see `encoding.damage`."""
        with (
            self.open() as stream,
            io.TextIOWrapper(stream, self.encoding, errors="surrogateescape") as text,
        ):
            try:
                yield text
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is not valid {self.encoding} ({error}). The file may be cut "
                    "short; if not, name its encoding with --encoding."
                ) from None


def find_sources(
    inputs: Iterable[str | os.PathLike[str]], scratch: Callable[[], Path]
) -> list[InputFile]:
    """Expand `inputs`, in their order. Pipes are copied to `scratch()`, to be read again."""
    paths: list[Path | None] = []
    for given in (os.fspath(item) for item in inputs):
        paths += [None] if given == "-" else _matches(given)
    several = sum(path is not None and path.is_dir() for path in paths) > 1
    sources: list[InputFile] = []
    for path in paths:
        if path is None:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("'-' reads standard input, but nothing is piped into it.")
            sources.append(_spool(sys.stdin.buffer, STDIN, scratch() / str(len(sources))))
        elif path.is_dir():
            # Given "good/ bad/", the folders' own names are the labels, and keep the ids apart.
            sources += _folder(path, path.parent if several else path)
        elif path.is_file():
            sources.append(InputFile(path, _printable(path)))
        else:
            with path.open("rb") as pipe:
                sources.append(_spool(pipe, str(path), scratch() / str(len(sources))))
    unique: dict[str, InputFile] = {}
    for source in sources:
        if unique.setdefault(os.path.abspath(source.path), source) is not source:
            logger.warning("%s is named more than once, and is read once.", source.name)
    return list(unique.values())


def _matches(given: str) -> list[Path]:
    expanded = given if os.path.exists(given) else os.path.expanduser(given)
    if os.path.exists(expanded):
        return [Path(expanded)]
    if "://" in given:
        raise InputError(f"{given} is an address; expected a file. Download it first.")
    if not re.search(r"[*?[]", given):
        raise InputError(f"{given!r} does not exist (looked from {Path.cwd()}).")
    paths = [Path(name) for name in sorted(glob.glob(expanded, recursive=True), key=_natural)]
    # "**" lists each folder and also its files.
    paths = [path for path in paths if path.is_file() or "**" not in given]
    if not paths:
        raise InputError(f"No file matches the pattern {given!r} (looked from {Path.cwd()}).")
    return paths


def _folder(folder: Path, base: Path) -> list[InputFile]:
    def fail(error: OSError) -> None:
        raise error

    paths, seen = [], set()
    for root, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(root)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _CLUTTER.match(name))
        if "config.cfg" in files and "meta.json" in files:
            logger.warning("%s is a spaCy pipeline, not text, and is left out.", root)
            folders.clear()
            continue
        paths += [Path(root, name) for name in files if not _CLUTTER.match(name)]
    if not paths:
        raise InputError(f"The folder {folder} holds no files to read.")
    paths.sort(key=lambda path: _natural(path.as_posix()))
    return [
        InputFile(path, _printable(path), Path(_printable(path.relative_to(base))))
        for path in paths
    ]


def _natural(name: str) -> tuple[list[Any], str]:
    """A sort key that puts part2 before part10."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def _printable(path: Path) -> str:
    return os.fsencode(path).decode("utf-8", "replace")


def _spool(stream: IO[bytes], name: str, path: Path) -> InputFile:
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return InputFile(path, name)
