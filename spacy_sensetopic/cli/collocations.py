"""`sensetopic collocations`."""

from typing import Annotated

import typer

from ..readers import ReadOptions
from .indexing import IndexOptions, Source, Top, Word
from .options import ModelDir
from .output import say

_FIELDS = "word count score"


def collocations(
    folder: ModelDir,
    source: Source,
    word: Word,
    *,
    left: Annotated[int, typer.Option(metavar="N", min=0, help="Words to the left.")] = 5,
    right: Annotated[int, typer.Option(metavar="N", min=0, help="Words to the right.")] = 5,
    min_count: Annotated[int, typer.Option(metavar="N", min=1, help="The least count.")] = 2,
    top: Top = 20,
    flags: IndexOptions,
    reading: ReadOptions,
) -> None:
    """List the words that stand near a word or a sense, by logDice.

    Examples:
      sensetopic collocations model speeches.csv 'relief#1'
      sensetopic collocations model speeches.csv relief --left 1 --right 0 -o before.csv
    """
    index, kept = flags.open(folder, source, reading, _FIELDS)
    rows = index.collocations(word, top, left=left, right=right, min_count=min_count, where=kept)
    if not flags.export("collocations", list(map(vars, rows)), _FIELDS):
        say("logDice    count  word")
        for row in rows:
            say(f"{row.score:7.2f}  {row.count:>7,}  {row.word}")
