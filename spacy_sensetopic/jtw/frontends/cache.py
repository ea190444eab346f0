"""A disk cache of bounded size for a front end's output, safe to share between processes."""

import logging
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

logger = logging.getLogger(__name__)

_FILE = "encoder-v1.sqlite"
_SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE NOT NULL, data BLOB NOT NULL);
"""
_WAIT_SECONDS = 60


def default_folder() -> Path:
    """Return $SENSETOPIC_CACHE, or else our folder in the user's cache."""
    if chosen := os.environ.get("SENSETOPIC_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "spacy-sensetopic"


class VectorCache:
    """Float16 arrays by key, in one SQLite file. Past `max_bytes`, the oldest entries go.

    A cache that cannot be used costs time only: it logs a warning and then misses every key.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.path, self.max_bytes = folder / _FILE, max_bytes

    def get(self, keys: Sequence[bytes]) -> dict[bytes, np.ndarray]:
        """Return the flat arrays of those `keys` that are stored."""
        found = {}
        if self.max_bytes:
            with self._tolerant(), closing(self._connect()) as database:
                for key in keys:
                    for (data,) in database.execute("SELECT data FROM vectors WHERE key=?", (key,)):
                        found[key] = np.frombuffer(data, "<f2")
        return found

    def put(self, entries: Mapping[bytes, np.ndarray]) -> None:
        """Store the arrays, making room first."""
        rows = [(key, array.astype("<f2").tobytes()) for key, array in entries.items()]
        rows = [row for row in rows if len(row[1]) <= self.max_bytes // 2]
        if not rows:
            return
        with self._tolerant(), closing(self._connect()) as database, database:
            database.execute("BEGIN IMMEDIATE")
            for row in rows:
                while _bytes_used(database) + len(row[1]) > self.max_bytes:
                    oldest = "DELETE FROM vectors WHERE rowid = (SELECT min(rowid) FROM vectors)"
                    if not database.execute(oldest).rowcount:
                        break
                database.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", row)

    def _connect(self) -> sqlite3.Connection:
        """A connection lasts one call, because one must not cross a fork or a thread."""
        path = self.path.expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=_WAIT_SECONDS)
        try:
            database.executescript(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, sqlite3.Error) as error:  # RuntimeError: no home folder.
            logger.warning(
                "The encoder cache %s cannot be used (%s), so vectors are computed each time. "
                "Remove the file, or set cache_dir to a writable folder.",
                *(self.path, error),
            )
            self.max_bytes = 0


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
