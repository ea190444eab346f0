"""`sensetopic search`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

from ..readers import ReadOptions
from .indexing import SaveIndex, TextsOrIndex, open_index
from .options import AsJson, Component, ModelDir
from .output import note, one_line, print_json, say


def search(
    folder: ModelDir,
    source: TextsOrIndex,
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="Any text.")] = None,
    *,
    document: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Like the Nth document, from 0.")
    ] = None,
    topic: Annotated[int | None, typer.Option(metavar="N", min=0, help="On this topic.")] = None,
    theme: Annotated[int | None, typer.Option(metavar="N", min=0, help="In this theme.")] = None,
    sense: Annotated[str | None, typer.Option(metavar="LABEL", help="With this sense.")] = None,
    top: Annotated[int, typer.Option("--top", "-n", metavar="N", min=1, help="How many.")] = 10,
    save_index: SaveIndex = None,
    component: Component = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Find the documents that match a query, a document, a topic, a theme or a sense.

    A query matches by meaning and by its very words. To search a large input more than once, save
    its index, and give that folder as INPUT.

    Examples:
      sensetopic search model reviews.xlsx "wifi keeps dropping"
      sensetopic search model reviews.xlsx --save-index reviews.index
      sensetopic search model reviews.index --theme 3 --top 50 --json
    """
    asked = sum(one is not None for one in (query, document, topic, theme, sense))
    if asked > 1 or not (asked or save_index):
        raise typer.BadParameter("Give one of QUERY, --document, --topic, --theme and --sense.")
    index, places = open_index(folder, component, source, reading, save_index)
    if not asked:
        return
    hits = index.search(query, top, document=document, topic=topic, theme=theme, sense=sense)
    if as_json:
        found = places({hit.document for hit in hits})
        print_json({"hits": [asdict(hit) | found.get(hit.document, {}) for hit in hits]})
    elif not hits:
        note("No document matches.")
    else:
        say("document  score  text")
        for hit in hits:
            say(f"{hit.document:>8}  {hit.score:.3f}  {one_line(hit.text)}")
