"""`sensetopic concordance`."""

from __future__ import annotations

import re
from dataclasses import asdict
from typing import Annotated

import typer

from ..readers import ReadOptions
from .indexing import SaveIndex, TextsOrIndex, open_index
from .options import AsJson, Component, ModelDir
from .output import note, print_json, say


def concordance(
    folder: ModelDir,
    source: TextsOrIndex,
    word: Annotated[
        str, typer.Argument(metavar="WORD", help="A word, a phrase, or a sense such as court#3.")
    ],
    *,
    width: Annotated[int, typer.Option(metavar="N", min=0, help="Characters on each side.")] = 40,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Stop after N.")] = None,
    save_index: SaveIndex = None,
    component: Component = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """List the uses of a word or a sense, each in its context.

    Examples:
      sensetopic concordance model reviews.xlsx battery
      sensetopic concordance model cases/ 'court#3' --limit 20 --json
    """
    index, places = open_index(folder, component, source, reading, save_index)
    rows = index.concordance(word, width=width, limit=limit)
    if as_json:
        found = places({row.document for row in rows})
        print_json({"uses": [asdict(row) | found.get(row.document, {}) for row in rows]})
        return
    if not rows:
        note(f"The text has no use of {word!r}.")
    for row in rows:
        line = (
            f"{row.document:>8}  {row.left:>{width}}[{row.text}]{row.right:<{width}}  {row.sense}"
        )
        say(re.sub(r"\s", " ", line).rstrip())
