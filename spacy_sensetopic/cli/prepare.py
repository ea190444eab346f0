"""`sensetopic prepare`."""

from pathlib import Path
from typing import Annotated

import typer

from ..evaluation.demo_text import wikipedia_sample
from ..readers import ReadOptions, Record
from ..writers import check_output_file, output_format, write_table
from .destination import check_output
from .options import AsJson
from .output import count, print_json, say
from .reading import Documents

SAMPLE = "sample:wikipedia"
_FIELDS = ("id", "label", "date", "text")
_OWN_START = r'\A(id,label,date,text$|\{"id": .*, "label": .*, "date": .*, "text": )'


def prepare(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help=f"Any input of `train`, or {SAMPLE}."),
    ],
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .jsonl or .parquet file.")
    ],
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Gather any input into one clean file of id, label, date and text.

    The input sample:wikipedia stands for the Wikipedia articles that come with Gensim, one
    document a section.

    Examples:
      sensetopic prepare sample:wikipedia --output corpus.jsonl
      sensetopic prepare 'exports/*.xlsx' --text-column Comment --output corpus.jsonl
    """
    if output_format(output) not in ("jsonl", "parquet"):
        raise ValueError(f"The output is named {output.name!r}; expected .jsonl or .parquet.")
    documents: Documents | list[Record]
    check_output(output, _OWN_START)
    if inputs == [SAMPLE]:
        documents = list(wikipedia_sample())
    else:
        documents = Documents(inputs, reading, leave_out=output if output.is_file() else None)
        documents.require_text()
        check_output_file(output, documents.reader.paths)
    rows = ({name: getattr(record, name) for name in _FIELDS} for record in documents)
    write_table(rows, output)
    if str(output) == "-":
        return
    if as_json:
        print_json({"output": str(output), "documents": len(documents)})
    else:
        say(f"Wrote {count(len(documents), 'document')} to {output}")
