"""`sensetopic frequencies`."""

from typing import Annotated

import typer

from ..readers import ReadOptions
from .contrast import Cut, Period
from .indexing import IndexOptions, Source, Word, column
from .options import ModelDir
from .output import one_line, say

_FIELDS = "group sense count per_million documents words"


def frequencies(
    folder: ModelDir,
    source: Source,
    word: Word,
    *,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="The groups or dates.")] = None,
    period: Period = None,
    cut: Cut = None,
    flags: IndexOptions,
    reading: ReadOptions,
) -> None:
    """Count a word and each of its senses, by group or period.

    Examples:
      sensetopic frequencies model speeches.csv relief --by date --period decade
      sensetopic frequencies model reviews.xlsx 'return*' --by stars -o returns.xlsx
    """
    if by is None and (period or cut):
        raise typer.BadParameter("--period and --cut divide a column. Name it with --by.")
    index, kept = flags.open(folder, source, reading, _FIELDS)
    cuts = cut and [flag.rpartition("=")[2] for flag in cut]
    groups = None if by is None else column(index, by)
    rows = index.frequencies(word, groups, period=period, cuts=cuts, total=True, where=kept)
    if not flags.export("frequencies", list(map(vars, rows)), _FIELDS):
        say(f"{'sense':<20} {'group':<20}    count  per million  documents")
        for row in rows:
            group = "(none)" if row.group is None else one_line(str(row.group), 20)
            figures = f"{row.count:>8,} {row.per_million:>12,.1f} {row.documents:>10,}"
            say(f"{row.sense or '(none)':<20} {group:<20} {figures}")
