"""`sensetopic annotate`."""

from pathlib import Path
from typing import Annotated

import typer

from ..readers import ReadOptions
from ..writers import check_output_file, output_format, write_rows
from .cluster import Cluster
from .kept_columns import KeptColumns
from .options import Inputs, option, output_option
from .output import count, print_json, say
from .pipelines import SavedModel, use_device
from .reading import Documents


def annotate(
    saved: SavedModel,
    inputs: Inputs,
    *,
    output: Annotated[
        Path, output_option("FILE", ".jsonl, .csv, .xlsx, .parquet, .spacy, or - to print.")
    ],
    kind: Annotated[
        str | None, option("FORMAT", "jsonl, csv, xlsx, parquet or docbin.", "--output-format")
    ] = None,
    text: Annotated[bool, typer.Option(help="Repeat each document's text in its row.")] = True,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Repeat the input's other columns too.")
    ] = False,
    vectors: Annotated[
        bool, typer.Option("--vectors", help="Add each document's sense and context vectors.")
    ] = False,
    device: Annotated[str, option("auto|cpu|cuda", "Where to run the models.")] = "cpu",
    cluster: Cluster,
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
    cluster.connect()
    kept = KeptColumns(numbers=kind == "xlsx")
    documents = Documents(inputs, reading, kept.add, keep=keep_columns)
    check_output_file(output, documents.reader.paths, own="topic_share|sense_topics:")

    from gensim_ext import progress

    from ..writers.docbin import write_docbin
    from .annotator import Annotator, Task, batched

    use_device(here := "cpu" if cluster.ray else device)
    nlp, pipe = saved.load(here, text=False)
    task = Task(component=pipe.name, docbin=kind == "docbin", text=text, vectors=vectors)
    records = kept.aligned(documents.records())
    with progress(records, total=len(documents), description="Annotating", unit="doc") as bar:
        if cluster.ray:
            from .ray_annotation import annotate_on_ray

            results = annotate_on_ray(nlp, task, batched(bar), cluster.actors, device)
        else:
            results = map(Annotator(nlp, task), batched(bar))
        if task.docbin:
            write_docbin(results, output)
        else:
            write_rows(results, output, kind)
    written = {"output": str(output), "format": kind, "documents": len(documents)}
    print_json(written | {"skipped": documents.skipped})
    say(f"Wrote {count(len(documents), 'document')} to {output}")
