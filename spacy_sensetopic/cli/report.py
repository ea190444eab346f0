"""`sensetopic report`."""

from pathlib import Path
from typing import Annotated

import typer

from ..writers import check_output_file
from .options import AsJson, Component, ModelDir
from .output import print_json, say
from .pipelines import load_model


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
    """Write a report on the topics and senses, as one HTML file that works offline.

    It quotes the training text. Before sharing it with people who may not read that text, use
    --no-examples.

    Examples:
      sensetopic report model --output report.html
      sensetopic report model --title "Reviews, 2024" --no-examples --output public.html
    """
    check_output_file(output)
    _check_replaceable(output)
    _, pipe = load_model(folder, component)
    from ..report.page import write_report

    write_report(pipe, output, title=title, examples=examples)
    if str(output) == "-":
        return
    if as_json:
        print_json({"output": str(output), "bytes": output.stat().st_size})
    else:
        say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB). Open it in a browser.")


def _check_replaceable(output: Path) -> None:
    """A slip of the hand must not replace the user's spreadsheet, or a file of the model."""
    if (
        output.suffix.lower() not in (".html", ".htm")
        and output.is_file()
        and output.stat().st_size
    ):
        raise FileExistsError(
            f"The output {output} exists and is not an HTML file. Choose a name that ends in .html."
        )
