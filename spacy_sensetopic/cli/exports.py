"""`sensetopic report` and `vectors`, which write what a model holds to a file."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from ..text import MISSING
from ..writers import check_output_file
from .options import option, output_option
from .output import count, print_json, say
from .pipelines import SavedModel

_REPORT = r"""\A<!doctype html>[\s\S]*"default-src 'none'; script-src 'sha256-"""


def report(
    saved: SavedModel,
    *,
    output: Annotated[Path, output_option("FILE", "The HTML file to write.")],
    title: Annotated[str, option("TEXT", "The heading.")] = "Topics and senses",
    examples: Annotated[
        bool, typer.Option(help="Quote sentences and documents from the training text.")
    ] = True,
) -> None:
    """Write a report on the themes, topics and senses, as one HTML file that works offline.

    It quotes a small part of the training text, with mail addresses and long numbers masked. For
    readers who may see none of that text, use --no-examples.

    Examples:
      sensetopic report model --output report.html
      sensetopic report model --title "Reviews, 2024" --no-examples --output public.html
    """
    from ..report import write_report

    check_output_file(output, own=_REPORT)
    gc.disable()  # The content is many small lists with no cycles, and searching them takes long.
    try:
        model = saved.open()
        quoted = write_report(model, output, title=title, examples=examples)
    finally:
        gc.enable()
    size = 0 if str(output) == "-" else output.stat().st_size
    print_json({"output": str(output), "bytes": size, "quoted_documents": quoted.documents})
    say(f"Wrote {output} ({size / 1e6:.1f} MB). Open it in a browser.")
    share = f"{quoted.documents:,} of the {model.summary.documents:,} documents"
    say(MISSING if examples and not quoted.words else f"It quotes {share}, {quoted.words:,} words.")


def vectors(
    saved: SavedModel,
    *,
    output: Annotated[Path, output_option("FILE", "Text; or binary if named .bin.")],
    senses: Annotated[
        bool, typer.Option("--senses", help="A vector for each sense, such as apollo#1.")
    ] = False,
    binary: Annotated[bool, typer.Option("--binary", help="Binary, whatever the name.")] = False,
) -> None:
    """Export the vectors of words or of senses, in word2vec format.

    Both lie in one space, so a sense can be compared with a word.

    Examples:
      sensetopic vectors model --output words.txt
      sensetopic vectors model --senses --output senses.bin
    """
    from ..writers.word2vec import write_word2vec

    check_output_file(output, own=r"\A\d+ \d+\n")
    model = saved.open(text=False)
    table = model.inventory.keyed_vectors(model.jtw) if senses else model.keyed_vectors()
    binary = binary or ".bin" in [suffix.lower() for suffix in output.suffixes]
    write_word2vec(table.index_to_key, table.vectors, output, binary=binary)
    print_json({"output": str(output), "vectors": len(table), "size": table.vector_size})
    say(f"Wrote {count(len(table), 'vector')} of size {table.vector_size} to {output}")
