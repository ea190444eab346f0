"""`sensetopic search`."""

from typing import Annotated, Any

import typer

from ..readers import ReadOptions
from .indexing import IndexOptions, Source, Top
from .options import ModelDir
from .output import one_line, say

_FIELDS = "document score text copies"


def search(
    folder: ModelDir,
    source: Source,
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="Any text.")] = None,
    *,
    document: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Like the Nth document, from 0.")
    ] = None,
    topic: Annotated[int | None, typer.Option(metavar="N", min=0, help="On this topic.")] = None,
    theme: Annotated[int | None, typer.Option(metavar="N", min=0, help="In this theme.")] = None,
    sense: Annotated[str | None, typer.Option(metavar="LABEL", help="With this sense.")] = None,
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
    index, kept = flags.open(folder, source, reading, _FIELDS)
    if not asked:
        return
    kinds: dict[str, Any] = {"document": document, "topic": topic, "theme": theme, "sense": sense}
    hits = index.search(query, top, where=kept, **kinds)
    if not flags.export("hits", index.table(hits), _FIELDS):
        say("document  score  text")
        for hit in hits:
            copies = f"  ({hit.copies:,} times)" * (hit.copies > 1)
            say(f"{hit.document:>8}  {hit.score:.3f}  {one_line(hit.text)}{copies}")
