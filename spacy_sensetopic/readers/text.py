"""Plain text: a document a line, a paragraph or a file."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice

from .files import InputFile
from .limits import MAX_DOCUMENT_CHARACTERS
from .records import ReadOptions, Row, Table


def open_text(source: InputFile, options: ReadOptions) -> Table:
    split = options.split or ("file" if source.within else "line")
    source.note("document", f"each {split}", "--split", options.split)
    lines = [] if options.split else [line.strip() for line in islice(source.lines(), 100)]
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
    def document(item: tuple[int, str]) -> int:
        """A number that the lines of one document share; 0 between documents."""
        return bool(item[1].strip().strip("\ufeff\x1a")) * (item[0] if split == "line" else 1)

    cells, within = {}, source.within
    if split == "file":
        cells["id"] = within.as_posix() if within else source.name
    if within and within.parent.name:
        cells["label"] = within.parent.as_posix()
    lines = enumerate(source.lines(), 1)
    for filled, group in [(1, lines)] if split == "file" else groupby(lines, document):
        start, text = 0, ""
        for number, line in group if filled else ():
            start, text = start or number, text + line
            if len(text) > MAX_DOCUMENT_CHARACTERS:
                break  # That is enough to be refused.
        if filled:
            yield Row(start or 1, {"text": text, **cells})
