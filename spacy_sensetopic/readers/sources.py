"""From what the user typed to files: folders, patterns and standard input."""

import glob
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from .files import InputFile
from .records import InputError

logger = logging.getLogger(__name__)

_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|thumbs\.db$|desktop\.ini$|_SUCCESS$", re.IGNORECASE)
# What shows that a folder is a pipeline, a saved model, a checkpoint or a token store.
_SAVED = [("config.cfg", "meta.json"), ("model.json", "*.npy"), ("shard-*/model.json",)]
_SAVED += [("run-" + "[0-9a-f]" * 16,)]


def find_sources(
    inputs: Iterable[str | os.PathLike[str]], scratch: Callable[[], Path]
) -> list[InputFile]:
    """Expand `inputs`, in their order. Pipes are copied to `scratch()`, to be read again."""
    paths = [path for given in inputs for path in _matches(os.fspath(given))]
    # Given "good/ bad/", the folders' own names are the labels, and keep the ids apart.
    several = sum(map(os.path.isdir, paths)) > 1
    sources: list[InputFile] = []
    for path in paths:
        if path == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("'-' reads standard input, but nothing is piped into it.")
            sources.append(_spool(sys.stdin.buffer, "standard input", scratch(), len(sources)))
        elif os.path.isdir(path):
            if not (files := sorted(_walk(Path(path), set()), key=_natural)):
                raise InputError(f"The folder {path} holds no files to read.")
            base = Path(path).parent if several else path
            sources += [InputFile(f, _shown(f), Path(_shown(f.relative_to(base)))) for f in files]
        elif os.path.isfile(path):
            sources.append(InputFile(Path(path), _shown(Path(path))))
        else:
            with open(path, "rb") as pipe:
                sources.append(_spool(pipe, path, scratch(), len(sources)))
    unique: dict[str, InputFile] = {}
    for source in sources:
        if unique.setdefault(os.path.abspath(source.path), source) is not source:
            logger.warning("%s is named more than once, and is read once.", source.name)
    return list(unique.values())


def _matches(given: str) -> list[str]:
    name = given if os.path.exists(given) else os.path.expanduser(given)
    if name == "-" or os.path.exists(name):
        return [name]
    if "://" in name:
        raise InputError(f"{given} is an address; expected a file. Download it first.")
    if not re.search(r"[*?[]", name):
        raise InputError(f"{given!r} does not exist (looked from {Path.cwd()}).")
    # "**" lists each folder and also its files.
    paths = [p for p in glob.glob(name, recursive=True) if os.path.isfile(p) or "**" not in name]
    if not paths:
        raise InputError(f"No file matches the pattern {given!r} (looked from {Path.cwd()}).")
    return sorted(paths, key=_natural)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:  # by way of a link
        return
    seen.add(folder.resolve())
    locked = folder.suffix == ".checkpoint" and (folder / "lock").exists()
    if locked or any(all(any(folder.glob(sign)) for sign in signs) for signs in _SAVED):
        logger.warning("%s holds a saved model or its work, not text, and is left out.", folder)
        return
    for path in sorted(folder.iterdir()):
        if not _CLUTTER.match(path.name):
            yield from _walk(path, seen) if path.is_dir() else [path]


def _natural(path: str | Path) -> list[Any]:
    """A sort key that puts part2 before part10."""
    parts = re.split(r"([0-9]+)", Path(path).as_posix())
    return [(int(part), part) if i % 2 else part for i, part in enumerate(parts)]


def _shown(path: Path) -> str:
    return os.fsencode(path).decode("utf-8", "replace")


def _spool(stream: IO[bytes], name: str, folder: Path, number: int) -> InputFile:
    with (folder / str(number)).open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return InputFile(folder / str(number), name)
