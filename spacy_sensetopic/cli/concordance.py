"""`sensetopic concordance`."""

import re
from typing import Annotated, Literal

import typer

from ..readers import ReadOptions
from .indexing import IndexOptions, Source, Word, column
from .options import ModelDir
from .output import say

_FIELDS = "document start end left text right sense"


def concordance(
    folder: ModelDir,
    source: Source,
    word: Word,
    *,
    sort: Annotated[
        Literal["left", "right", "typical"] | None, typer.Option(help="The order.")
    ] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", min=1, help="N at random.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the sample.")] = 0,
    width: Annotated[int, typer.Option(metavar="N", min=0, help="Characters on each side.")] = 40,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Stop after N.")] = None,
    show: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Print it too.")] = None,
    flags: IndexOptions,
    reading: ReadOptions,
) -> None:
    """List the uses of a word or a sense, each in its context.

    --output and --json give all the input's columns beside each line.

    Examples:
      sensetopic concordance model reviews.xlsx 'batter*' --sort right --show stars
      sensetopic concordance model cases/ 'court#3' --sample 50 -o court.xlsx
    """
    index, kept = flags.open(folder, source, reading, _FIELDS)
    shown = [column(index, name) for name in show or []]
    rows = index.concordance(
        word, sort=sort, sample=sample, seed=seed, width=width, limit=limit, where=kept
    )
    for row in [] if flags.export("uses", index.table(rows), _FIELDS) else rows:
        cells = [str(one[row.document]) for one in shown if one[row.document] is not None]
        line = f"{row.document:>8}  {row.left:>{width}}[{row.text}]{row.right:<{width}}"
        say(re.sub(r"\s", " ", "  ".join([line, row.sense, *cells])).rstrip())
