"""The one way in: any inputs to a stream of records."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.scratch import ScratchFolder

from .columns import BrokenRow, Columns
from .files import InputFile
from .formats import UnsupportedFile, open_table
from .records import InputError, ReadOptions, Record, Row, Table
from .sources import find_sources

logger = logging.getLogger(__name__)

_MAX_WARNINGS = 5  # of one kind, since a folder may hold thousands of files
_MAX_PROBLEMS = 100


def read_rows(path: Path, options: ReadOptions) -> list[Row]:
    """The rows of one small table that holds no documents, with their cells by column name."""
    return list(open_table(InputFile(path, str(path)), options)())


class Reader:
    """The documents of files, folders, glob patterns and "-" (standard input), in order.

    Each iteration streams the inputs again. What had to be guessed is logged as a warning, once.
    A broken row raises `InputError`, unless `options.skip_bad_rows` is set: then `skipped` counts
    such rows, and `problems` describes the first hundred.

    `keep` names the columns that each record's `columns` is to hold, as text; True keeps all the
    other columns, and leaves numbers as numbers. `column_names` says which columns gave the text,
    id, label and date. `leave_out` is a file that is not read if it lies in an input folder.
    """

    def __init__(
        self,
        inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        options: ReadOptions | None = None,
        *,
        keep: Sequence[str] | bool = False,
        leave_out: Path | None = None,
    ) -> None:
        self.options, self.keep = options or ReadOptions(), keep
        self.skipped = 0
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.column_names: dict[str, str] = {}
        given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        self._sources = [
            source
            for source in find_sources(given, lambda: self._scratch.path)
            if not (leave_out and source.within and leave_out.samefile(source.path))
        ]
        self._opened: dict[Path, tuple[Table, Columns] | None] = {}
        self._warned: Counter[str | tuple[str, str]] = Counter()

    @property
    def paths(self) -> list[Path]:
        """The files, without those that a pass has left out."""
        return [source.path for source in self._sources if self._opened.get(source.path, True)]

    def explain(self) -> dict[str, dict[str, str]]:
        """For each file read so far: how it is read and why, by subject."""
        return {source.name: source.notes for source in self._sources if source.notes}

    def __iter__(self) -> Iterator[Record]:
        self.skipped, self.problems = 0, []
        for source in self._sources:
            if source.path not in self._opened:
                self._opened[source.path] = self._open(source)
            self._pass_on_warnings(source)
            if opened := self._opened[source.path]:
                yield from self._records(source, *opened)
            self._pass_on_warnings(source)

    def _open(self, source: InputFile) -> tuple[Table, Columns] | None:
        try:
            table = open_table(source, self.options)
        except UnsupportedFile as error:
            if source.within is None:
                raise
            source.notes = {"format": "not one that holds documents, so the file is left out"}
            source.warnings = {"unsupported": f"left out. {error}".replace(f"{source.name}: ", "")}
            return None
        columns = Columns(table, source, self.options, self.keep)
        if source.kind != "text":
            self.column_names = columns.names | self.column_names
        return table, columns

    def _records(self, source: InputFile, table: Table, columns: Columns) -> Iterator[Record]:
        for row in table():
            try:
                yield columns.record(row)
            except BrokenRow as error:
                problem = f"{source.name}, {source.place(row.line)}: {error}."
                if not self.options.skip_bad_rows:
                    raise InputError(
                        f"{problem}\nCorrect it, or pass --skip-bad-rows to leave such rows out."
                    ) from None
                self.skipped += 1
                self.problems += [problem] * (len(self.problems) < _MAX_PROBLEMS)

    def _pass_on_warnings(self, source: InputFile) -> None:
        for subject, message in source.warnings.items():
            if not self._warned[source.name, subject]:
                self._warned.update([subject, (source.name, subject)])
                if self._warned[subject] == _MAX_WARNINGS:
                    message += " (Further warnings like this are not shown.)"
                if self._warned[subject] <= _MAX_WARNINGS:
                    self.warnings.append(f"{source.name}: {message}")
                    logger.warning("%s", self.warnings[-1])

    @cached
    def _scratch(self) -> ScratchFolder:
        return ScratchFolder()
