"""`sensetopic report`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from .destination import check_output
from .options import AsJson, Component, ModelDir
from .output import print_json, say
from .pipelines import open_model

_OWN = r"""\A<!doctype html>[\s\S]*"default-src 'none'; script-src 'sha256-"""


def report(
    folder: ModelDir,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ],
    title: Annotated[str, typer.Option(metavar="TEXT", help="The heading.")] = "Topics and senses",
    examples: Annotated[
        bool, typer.Option(help="Quote sentences and documents from the training text.")
    ] = True,
    component: Component = None,
    as_json: AsJson = False,
) -> None:
    """Write a report on the themes, topics and senses, as one HTML file that works offline.

    It quotes a small part of the training text, with mail addresses and long numbers masked. For
    readers who may see none of that text, use --no-examples.

    Examples:
      sensetopic report model --output report.html
      sensetopic report model --title "Reviews, 2024" --no-examples --output public.html
    """
    from ..report import write_report
    from ..text import MISSING

    check_output(output, _OWN)
    gc.disable()  # The content is many small lists with no cycles, and searching them takes long.
    try:
        model = open_model(folder, component)
        quoted = write_report(model, output, title=title, examples=examples)
    finally:
        gc.enable()
    if str(output) == "-":
        return
    size = output.stat().st_size
    if as_json:
        print_json({"output": str(output), "bytes": size, "quoted_documents": quoted.documents})
        return
    say(f"Wrote {output} ({size / 1e6:.1f} MB). Open it in a browser.")
    share = f"{quoted.documents:,} of the {model.summary.documents:,} documents"
    say(MISSING if examples and not quoted.words else f"It quotes {share}, {quoted.words:,} words.")
