"""The commands over an index: `search`, `concordance`, `collocations` and `frequencies`."""

import re
from typing import Annotated, Any, Literal

import typer

from ..readers import ReadOptions
from .indexing import IndexOptions, column
from .options import Cut, Period, option
from .output import one_line, say
from .pipelines import SavedModel

Source = Annotated[
    str,
    typer.Argument(metavar="INPUT", help="A file, a folder, a quoted pattern, - or a saved index."),
]
Word = Annotated[
    str, typer.Argument(metavar="WORD", help="A word, a phrase, 'interest*' or a sense: 'court#3'.")
]
Top = Annotated[int, option("N", "How many.", "--top", "-n", min=1)]


def search(
    saved: SavedModel,
    source: Source,
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="Any text.")] = None,
    *,
    document: Annotated[int | None, option("N", "Like the Nth document, from 0.", min=0)] = None,
    topic: Annotated[int | None, option("N", "On this topic.", min=0)] = None,
    theme: Annotated[int | None, option("N", "In this theme.", min=0)] = None,
    sense: Annotated[str | None, option("LABEL", "With this sense.")] = None,
    top: Top = 10,
    flags: IndexOptions,
    reading: ReadOptions,
) -> None:
    """Find the documents that match a query, a document, a topic, a theme or a sense.

    A query matches by meaning and by its very words. To search a large input more than once, save
    its index, and give that folder as INPUT.

    Examples:
      sensetopic search model reviews.xlsx "wifi keeps dropping" --where 'stars<=2'
      sensetopic search model reviews.xlsx --save-index reviews.index
      sensetopic search model reviews.index --theme 3 --top 50 --json
    """
    asked = sum(one is not None for one in (query, document, topic, theme, sense))
    if asked > 1 or not (asked or flags.save_index):
        raise typer.BadParameter("Give one of QUERY, --document, --topic, --theme and --sense.")
    fields = "document score text copies"
    index, kept = flags.open(saved, source, reading, fields)
    if not asked:
        return
    kinds: dict[str, Any] = {"document": document, "topic": topic, "theme": theme, "sense": sense}
    hits = index.search(query, top, where=kept, **kinds)
    if not flags.export("hits", index.table(hits), fields):
        say("document  score  text")
        for hit in hits:
            copies = f"  ({hit.copies:,} times)" * (hit.copies > 1)
            say(f"{hit.document:>8}  {hit.score:.3f}  {one_line(hit.text)}{copies}")


def concordance(
    saved: SavedModel,
    source: Source,
    word: Word,
    *,
    sort: Annotated[
        Literal["left", "right", "typical"] | None, typer.Option(help="The order.")
    ] = None,
    sample: Annotated[int | None, option("N", "N at random.", min=1)] = None,
    seed: Annotated[int, option("N", "Chooses the sample.", min=0)] = 0,
    width: Annotated[int, option("N", "Characters on each side.", min=0)] = 40,
    limit: Annotated[int | None, option("N", "Stop after N.", min=1)] = None,
    show: Annotated[list[str] | None, option("COLUMN", "Print it too.")] = None,
    flags: IndexOptions,
    reading: ReadOptions,
) -> None:
    """List the uses of a word or a sense, each in its context.

    --output and --json give all the input's columns beside each line.

    Examples:
      sensetopic concordance model reviews.xlsx 'batter*' --sort right --show stars
      sensetopic concordance model cases/ 'court#3' --sample 50 -o court.xlsx
    """
    fields = "document start end left text right sense"
    index, kept = flags.open(saved, source, reading, fields)
    shown = [column(index, name) for name in show or []]
    rows = index.concordance(
        word, sort=sort, sample=sample, seed=seed, width=width, limit=limit, where=kept
    )
    for row in [] if flags.export("uses", index.table(rows), fields) else rows:
        cells = [str(one[row.document]) for one in shown if one[row.document] is not None]
        line = f"{row.document:>8}  {row.left:>{width}}[{row.text}]{row.right:<{width}}"
        say(re.sub(r"\s", " ", "  ".join([line, row.sense, *cells])).rstrip())


def collocations(
    saved: SavedModel,
    source: Source,
    word: Word,
    *,
    left: Annotated[int, option("N", "Words to the left.", min=0)] = 5,
    right: Annotated[int, option("N", "Words to the right.", min=0)] = 5,
    min_count: Annotated[int, option("N", "The least count.", min=1)] = 2,
    top: Top = 20,
    flags: IndexOptions,
    reading: ReadOptions,
) -> None:
    """List the words that stand near a word or a sense, by logDice.

    Examples:
      sensetopic collocations model speeches.csv 'relief#1'
      sensetopic collocations model speeches.csv relief --left 1 --right 0 -o before.csv
    """
    fields = "word count score"
    index, kept = flags.open(saved, source, reading, fields)
    rows = index.collocations(word, top, left=left, right=right, min_count=min_count, where=kept)
    if not flags.export("collocations", list(map(vars, rows)), fields):
        say("logDice    count  word")
        for row in rows:
            say(f"{row.score:7.2f}  {row.count:>7,}  {row.word}")


def frequencies(
    saved: SavedModel,
    source: Source,
    word: Word,
    *,
    by: Annotated[str | None, option("COLUMN", "The groups or dates.")] = None,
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
    fields = "group sense count per_million documents words"
    index, kept = flags.open(saved, source, reading, fields)
    cuts = cut and [flag.rpartition("=")[2] for flag in cut]
    groups = None if by is None else column(index, by)
    rows = index.frequencies(word, groups, period=period, cuts=cuts, total=True, where=kept)
    if not flags.export("frequencies", list(map(vars, rows)), fields):
        say(f"{'sense':<20} {'group':<20}    count  per million  documents")
        for row in rows:
            group = "(none)" if row.group is None else one_line(str(row.group), 20)
            figures = f"{row.count:>8,} {row.per_million:>12,.1f} {row.documents:>10,}"
            say(f"{row.sense or '(none)':<20} {group:<20} {figures}")
