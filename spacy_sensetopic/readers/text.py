"""Plain text: a document a line, a paragraph or a file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from .encoding import damage
from .records import ReadOptions, Row
from .sources import InputFile


class TextTable:
    def __init__(self, source: InputFile, options: ReadOptions) -> None:
        self.source = source
        if options.split:
            self.split, reason = options.split, "--split"
        elif source.within:
            self.split, reason = "file", "the default in a folder; --split changes this"
        else:
            self.split, reason = "line", "the default for a named file; --split changes this"
            if self._is_wrapped():
                source.warnings.append(
                    "each line is read as a document, but the lines look like wrapped prose. "
                    "Consider --split paragraph or --split file."
                )
        for role in ("id", "label", "date"):
            if (getattr(options, f"{role}_column") or "none").casefold() != "none":
                source.warn(f"read as plain text, which has no columns: --{role}-column is unused.")
        source.notes["document"] = f"each {self.split} ({reason})"

    def __iter__(self) -> Iterator[Row]:
        cells, within = {}, self.source.within
        if self.split == "file":
            cells["id"] = within.as_posix() if within else self.source.name
        if within and within.parent.name:
            cells["label"] = within.parent.as_posix()
        for start, lines in self._documents():
            broken = ((start + i, damage(line, self.source)) for i, line in enumerate(lines))
            number, problem = next((found for found in broken if found[1]), (start, None))
            # Old DOS programs end a file with Ctrl-Z.
            yield Row(number, {"text": "".join(lines).rstrip("\x1a"), **cells}, problem)

    def _documents(self) -> Iterator[tuple[int, list[str]]]:
        with self.source.open_text() as stream:
            if self.split == "file":
                yield 1, list(stream)
                return
            start, lines = 0, []
            for number, line in enumerate(stream, 1):
                filled = bool(line.strip().strip("\ufeff\x1a"))
                if filled:
                    lines.append(line)
                    start = start or number
                if lines and (self.split == "line" or not filled):
                    yield start, lines
                    start, lines = 0, []
            if lines:
                yield start, lines

    def _is_wrapped(self) -> bool:
        with self.source.open_text() as stream:
            lines = [line.strip() for line in islice(stream, 300)]
        full = [line for line in lines if line]
        unfinished = sum(55 <= len(line) <= 82 and line[-1] not in ".!?" for line in full)
        return len(full) >= 10 and len(full) < len(lines) and unfinished > len(full) / 2
