"""A disk cache of bounded size for a front end's output, safe to share between processes."""

import logging
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache

logger = logging.getLogger(__name__)

_FOLDER = "encoders"
# Smaller entries stay in the database, where a crash cannot leave one half written.
_OWN_FILE_BYTES = 1 << 29


def default_folder() -> Path:
    """Return $SENSETOPIC_CACHE, or else our folder in the user's cache."""
    if chosen := os.environ.get("SENSETOPIC_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "spacy-sensetopic"


class _BytesOnly(diskcache.Disk):
    """Never unpickles, since other users may write to a shared cache."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode == diskcache.core.MODE_PICKLE:
            raise OSError("The entry is a pickle.")  # diskcache takes this for a miss.
        return super().fetch(mode, filename, value, read)


class VectorCache:
    """The bytes of arrays, by key. Past `max_bytes`, the oldest entries go.

    A cache that cannot be used costs time only: it logs a warning and then misses every key.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.path, self.max_bytes = folder / _FOLDER, max_bytes

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "max_bytes": self.max_bytes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # In format 1's pickles, the path names a file in the same folder.
        self.path, self.max_bytes = state["path"].with_name(_FOLDER), state["max_bytes"]

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the entries of those `keys` that are stored."""
        if self.max_bytes:
            with self._tolerant():
                return {key: data for key in keys if (data := self._store.get(key)) is not None}
        return {}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        """Store the entries, except any that would push most of the others out."""
        with self._tolerant():
            for key, data in entries.items():
                if len(data) < self.max_bytes // 2:
                    self._store.set(key, data)

    @cached_property
    def _store(self) -> diskcache.Cache:
        # diskcache expands "~", and reconnects in each thread and after a fork.
        sizes = {"size_limit": self.max_bytes, "disk_min_file_size": _OWN_FILE_BYTES}
        return diskcache.Cache(self.path, disk=_BytesOnly, **sizes)

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            logger.warning(
                "The encoder cache %s cannot be used (%s), so vectors are computed each time. "
                "Remove that folder, or set cache_dir to a writable one.",
                *(self.path, error),
            )
            self.max_bytes = 0
