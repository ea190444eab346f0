"""The one way in: any inputs to a stream of records."""

from __future__ import annotations

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .columns import BrokenRow, Columns
from .formats import UnsupportedFile, open_table
from .names import key
from .records import InputError, ReadOptions, Record, Row, as_string
from .sources import InputFile, find_sources
from .text import TextTable

logger = logging.getLogger(__name__)

_MAX_WARNINGS = 5
_MAX_PROBLEMS = 100


class Reader:
    """The documents of files, folders, glob patterns and "-" (standard input), in order.

    Each iteration streams the inputs again. What had to be guessed is logged as a warning, once.
    A broken row raises `InputError`, unless `options.skip_bad_rows` is set: then `skipped` counts
    such rows, and `problems` describes the first hundred.
    """

    def __init__(
        self,
        inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        options: ReadOptions | None = None,
        *,
        keep: Sequence[str] | bool = False,
    ) -> None:
        self.keep = keep
        self.column_names: dict[str, str] = {}
        self.options = options or ReadOptions()
        self.skipped = 0
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        self._sources = find_sources(given, self._scratch_folder)
        self._sizes = [source.path.stat().st_size for source in self._sources]
        self._opened: dict[int, tuple[Iterable[Row], Columns | None] | None] = {}
        self._kinds: Counter[str] = Counter()
        self._done = 0
        self._current: InputFile | None = None

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self._sources]

    @property
    def size(self) -> int:
        """The inputs' bytes, as stored."""
        return sum(self._sizes)

    @property
    def position(self) -> int:
        """How many of `size` bytes the current iteration has read."""
        return self._done + (self._current.position if self._current else 0)

    def explain(self) -> dict[str, dict[str, str]]:
        """For each file read so far: how it is read and why, by subject."""
        return {source.name: source.notes for source in self._sources if source.notes}

    def __iter__(self) -> Iterator[Record]:
        self.skipped, self.problems, self._done = 0, [], 0
        for index, source in enumerate(self._sources):
            self._current = source
            if index not in self._opened:
                self._opened[index] = self._open(source)
            if opened := self._opened[index]:
                known = len(source.warnings)
                yield from self._records(source, *opened)
                self._pass_on(source.warnings[known:], source)
            self._done += self._sizes[index]
        self._current = None

    def _open(self, source: InputFile) -> tuple[Iterable[Row], Columns | None] | None:
        try:
            table = open_table(source, self.options)
        except UnsupportedFile as error:
            if source.within is None:
                raise
            source.notes = {"format": "not one that holds documents, so the file is left out"}
            self._warn("unsupported", f"Left out: {error}")
            return None
        columns = None if isinstance(table, TextTable) else Columns(table, source, self.options)
        self._pass_on(source.warnings, source)
        for role in ("text", "id", "label", "date"):
            if name := getattr(columns, role, None):
                self.column_names.setdefault(role, name)
        return table, columns

    def _records(
        self, source: InputFile, table: Iterable[Row], columns: Columns | None
    ) -> Iterator[Record]:
        unit = "row" if source.encoding is None else "line"
        for row in table:
            try:
                record = columns.record(row) if columns else self._text_record(row, source)
                yield replace(record, columns=self._kept(record, row, columns))
            except BrokenRow as error:
                problem = f"{source.name}, {unit} {row.line}: {error}."
                if not self.options.skip_bad_rows:
                    raise InputError(
                        f"{problem}\nCorrect it, or pass --skip-bad-rows to leave such rows out."
                    ) from None
                self.skipped += 1
                if len(self.problems) < _MAX_PROBLEMS:
                    self.problems.append(problem)

    def _kept(self, record: Record, row: Row, columns: Columns | None) -> dict[str, Any]:
        if isinstance(self.keep, bool):
            return {}
        cells = {role: getattr(record, role) for role in ("id", "label", "date", "source")}
        cells |= {key(name): as_string(value) or None for name, value in row.cells.items()}
        if columns and columns.date:
            cells[key(columns.date)] = record.date
        if missing := [name for name in self.keep if key(name) not in cells]:
            raise InputError(
                f"{record.source} has no column {missing[0]!r}; it has {', '.join(row.cells)}."
            )
        return {name: cells[key(name)] for name in self.keep}

    def _text_record(self, row: Row, source: InputFile) -> Record:
        if row.problem:
            raise BrokenRow(row.problem)

        def cell(name: str, given: str | None) -> str | None:
            return None if given and given.casefold() == "none" else row.cells.get(name)

        return Record(
            as_string(row.cells["text"]),
            cell("id", self.options.id_column),
            cell("label", self.options.label_column),
            source=source.name,
            line=row.line,
        )

    def _pass_on(self, warnings: list[str], source: InputFile) -> None:
        for warning in warnings:
            self._warn(warning[-20:], f"{source.name}: {warning}")

    def _warn(self, kind: str, message: str) -> None:
        # A folder may hold thousands of files of one kind.
        self._kinds[kind] += 1
        if self._kinds[kind] == _MAX_WARNINGS:
            message += " (Further warnings like this are not shown.)"
        if self._kinds[kind] <= _MAX_WARNINGS:
            self.warnings.append(message)
            logger.warning("%s", message)

    def _scratch_folder(self) -> Path:
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="sensetopic-")
        return Path(self._scratch.name)
