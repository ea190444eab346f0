"""`sensetopic annotate`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..readers import ReadOptions, Record
from ..writers import output_format, write_rows
from .cluster import Actors, RayAddress, join_cluster
from .destination import check_output
from .kept_columns import KeptColumns
from .options import AsJson, Component, Inputs, ModelDir
from .output import count, print_json, say
from .pipelines import load_model, use_device
from .reading import Documents
from .results import Annotator, batched

if TYPE_CHECKING:
    from spacy.tokens import Doc

_OWN_OUTPUT = r"topic_share|sense_topics:"


def annotate(
    folder: ModelDir,
    inputs: Inputs,
    *,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".jsonl, .csv, .xlsx, .parquet, .spacy, or - to print.",
        ),
    ],
    kind: Annotated[
        str | None,
        typer.Option(
            "--output-format", metavar="FORMAT", help="jsonl, csv, xlsx, parquet or docbin."
        ),
    ] = None,
    text: Annotated[bool, typer.Option(help="Repeat each document's text in its row.")] = True,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Repeat the input's other columns too.")
    ] = False,
    vectors: Annotated[
        bool, typer.Option("--vectors", help="Add each document's sense and context vectors.")
    ] = False,
    device: Annotated[
        str, typer.Option(metavar="auto|cpu|cuda", help="Where to run the models.")
    ] = "cpu",
    component: Component = None,
    ray: RayAddress = None,
    actors: Actors = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Give each document its topics and senses.

    Writes one result for each document, in the input's order and in constant memory. The output
    appears only when it is complete.

    Examples:
      sensetopic annotate model reviews.xlsx --output topics.csv
      sensetopic annotate model reviews.xlsx --keep-columns --output results.xlsx
      sensetopic annotate model 'logs/*.jsonl.gz' --vectors --no-text --output topics.parquet
      echo "Apollo 11 landed on the Moon." | sensetopic annotate model - --output -
    """
    kind = output_format(output, kind)
    on_ray = join_cluster(ray, actors)
    kept = KeptColumns(numbers=kind == "xlsx")
    documents = Documents(inputs, reading, kept.add, keep=keep_columns)
    records = kept.aligned(documents)
    check_output(output, _OWN_OUTPUT, documents.reader.paths)
    use_device("cpu" if on_ray else device)
    nlp, pipe = load_model(folder, component, "cpu" if on_ray else device, text=False)
    if on_ray:
        from .ray_annotation import Task, write_on_ray

        task = Task(component=pipe.name, kind=kind, text=text, vectors=vectors, device=device)
        write_on_ray(nlp, records, task, actors, output)
    else:
        _write(
            Annotator(nlp, pipe, text=text, vectors=vectors), records, len(documents), output, kind
        )
    if str(output) == "-":
        return
    if as_json:
        result = {"output": str(output), "format": kind, "documents": len(documents)}
        print_json({**result, "skipped": documents.skipped})
    else:
        say(f"Wrote {count(len(documents), 'document')} to {output}")


def _write(
    annotator: Annotator, given: Iterable[Record], total: int, output: Path, kind: str
) -> None:
    from gensim_ext import progress

    with progress(given, total=total, description="Annotating", unit="doc") as records:
        if kind == "docbin":
            from ..writers.docbin import write_docbin

            write_docbin(_docs(annotator, records), output)
        else:
            write_rows(map(annotator.rows, batched(records)), output, kind)


def _docs(annotator: Annotator, records: Iterable[Record]) -> Iterator[list[Doc]]:
    for batch in batched(records):
        with annotator.zone():  # It lasts until the writer asks for the next batch.
            yield annotator.docs(batch)
