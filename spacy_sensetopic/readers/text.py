"""Plain text: a document a line, a paragraph or a file."""

from collections.abc import Iterator
from functools import partial

from .files import InputFile
from .limits import MAX_DOCUMENT_CHARACTERS
from .records import ReadOptions, Row, Table


def open_text(source: InputFile, options: ReadOptions) -> Table:
    split = options.split or ("file" if source.within else "line")
    source.note("document", f"each {split}", "--split", options.split)
    lines = [] if options.split else [line.strip() for line in source.head()[:100]]
    full = list(filter(None, lines))
    unfinished = sum(55 <= len(line) <= 82 and line[-1] not in ".!?" for line in full)
    if split == "line" and 10 <= len(full) < min(len(lines), 2 * unfinished):
        source.warn(
            "split", "its lines look like wrapped prose. Consider --split paragraph or file."
        )
    elif split == "file" and len(full) == 100 > 2 * unfinished:
        source.warn("split", "it is one document, but may hold one a line. Consider --split line.")
    return partial(_rows, source, split)


def _rows(source: InputFile, split: str) -> Iterator[Row]:
    cells, within = {}, source.within
    if split == "file":
        cells["id"] = within.as_posix() if within else source.name
    if within and within.parent.name:
        cells["label"] = within.parent.as_posix()
    start, text = 0, ""
    for number, line in enumerate(source.lines(), 1):
        filled = split == "file" or line.strip().strip("\ufeff\x1a")
        if filled and len(text) <= MAX_DOCUMENT_CHARACTERS:  # More is not needed to refuse it.
            start, text = start or number, text + line
        if text and (split == "line" or not filled):
            yield Row(start, {"text": text, **cells})
            start, text = 0, ""
    if text or split == "file":
        yield Row(start or 1, {"text": text, **cells})
