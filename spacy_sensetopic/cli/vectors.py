"""`sensetopic vectors`."""

from pathlib import Path
from typing import Annotated

import typer

from .destination import check_output
from .options import AsJson, Component, ModelDir
from .output import count, print_json, say
from .pipelines import open_model


def vectors(
    folder: ModelDir,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Text; or binary if named .bin.")
    ],
    senses: Annotated[
        bool, typer.Option("--senses", help="A vector for each sense, such as apollo#1.")
    ] = False,
    binary: Annotated[bool, typer.Option("--binary", help="Binary, whatever the name.")] = False,
    component: Component = None,
    as_json: AsJson = False,
) -> None:
    """Export the vectors of words or of senses, in word2vec format.

    Both lie in one space, so a sense can be compared with a word.

    Examples:
      sensetopic vectors model --output words.txt
      sensetopic vectors model --senses --output senses.bin
    """
    check_output(output, r"\A\d+ \d+\n")
    model = open_model(folder, component, text=False)
    from ..writers.word2vec import write_word2vec

    table = model.inventory.keyed_vectors(model.jtw) if senses else model.keyed_vectors()
    binary = binary or ".bin" in [suffix.lower() for suffix in output.suffixes]
    write_word2vec(table.index_to_key, table.vectors, output, binary=binary)
    if str(output) == "-":
        return
    if as_json:
        print_json({"output": str(output), "vectors": len(table), "size": table.vector_size})
    else:
        say(f"Wrote {count(len(table), 'vector')} of size {table.vector_size} to {output}")
