"""A cache of bounded size for an encoder's output, which threads and processes may share."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

_USED = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DROP_OLDEST = "DELETE FROM vectors WHERE rowid = (SELECT min(rowid) FROM vectors)"


class VectorCache(NamedTuple):
    """The bytes of arrays by key, in a file that only its owner can read. The oldest go first."""

    folder: Path
    max_bytes: int

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the entries of those `keys` that are stored."""
        with self._opened() as database:
            found = (database.execute("SELECT * FROM vectors WHERE key = ?", [k]) for k in keys)
            return dict(entry for entries in found for entry in entries)

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        """Store the entries, except any that would push most of the others out."""
        small = [entry for entry in entries.items() if len(entry[1]) < self.max_bytes // 2]
        with self._opened() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", small)
            while database.execute(_USED).fetchone()[0] > self.max_bytes:
                if not database.execute(_DROP_OLDEST).rowcount:
                    break

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A connection that was kept would not survive a fork."""
        path = self.folder / "vectors.sqlite"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, data BLOB)")
            yield database
