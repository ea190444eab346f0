"""`sensetopic inspect` and `prepare`, which read the input and need no model."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..readers import ReadOptions, Record
from ..writers import check_output_file, output_format, write_table
from .options import Inputs, output_option
from .output import count, note, one_line, print_json, say
from .reading import Documents, about

_SAMPLE = 5
_SHOWN_FILES = 5
_COUNTED_LABELS = 1000
_WIKIPEDIA = "sample:wikipedia"
_FIELDS = ("id", "label", "date", "text")
_PREPARED = r'\A(id,label,date,text$|\{"id": .*, "label": .*, "date": .*, "text": )'


def inspect(inputs: Inputs, *, reading: ReadOptions) -> None:
    """Show what would be read from the input, and why.

    Reads every row, so it also finds the broken ones.

    Examples:
      sensetopic inspect reviews.xlsx
      sensetopic inspect export.csv --text-column Comment --date-format dmy
      sensetopic inspect letters/ --split paragraph --json
    """
    sample, by_file, labels, dates = list[Record](), Counter[str](), Counter[str](), list[str]()

    def add(record: Record) -> None:
        sample.extend([record] * (len(sample) < _SAMPLE))
        by_file[record.source] += 1
        if record.label and (record.label in labels or len(labels) < _COUNTED_LABELS):
            labels[record.label] += 1
        if record.date:
            dates[:] = min([record.date, *dates]), max([record.date, *dates])

    documents = Documents(inputs, reading, add)
    result = {
        "documents": documents.total,
        "sample": [record.text for record in sample],
        "sample_metadata": list(map(about, sample)),
        "empty": documents.empty,
        "characters": documents.characters,
        "labels": dict(labels.most_common()),
        "dates": {"first": dates[0], "last": dates[1]} if dates else None,
        "files": [
            {"file": name, "documents": by_file[name], "reading": notes}
            for name, notes in documents.reader.explain().items()
        ],
        "skipped": documents.skipped,
        "problems": documents.reader.problems,
        "warnings": documents.reader.warnings,
    }
    if documents.empty * 2 > documents.total:
        note("Warning: most documents are empty. Is the text in another column?")
    print_json(result)
    _show(result)


def _show(result: dict[str, Any]) -> None:
    files, total = result["files"], result["documents"]
    for file in files[:_SHOWN_FILES]:
        say(f"{file['file']}: {count(file['documents'], 'document')}")
        for subject, text in file["reading"].items():
            say(f"  {subject + ':':<14}{one_line(text, 300)}")
    if len(files) > _SHOWN_FILES:
        say(f"... and {count(len(files) - _SHOWN_FILES, 'more file')} (--json lists them all)")
    say(
        f"\n{count(total, 'document')}, {result['characters'] // total:,} characters on average"
        + (f", {result['empty']:,} empty" if result["empty"] else "")
    )
    if labels := [f"{one_line(label, 30)} ({n:,})" for label, n in result["labels"].items()]:
        say("Labels: " + ", ".join(labels[:8]) + ", ..." * (len(labels) > 8))
    if result["dates"]:
        say("Dates: {first} to {last}".format(**result["dates"]))
    say("\nThe first documents:")
    for number, (text, own) in enumerate(
        zip(result["sample"], result["sample_metadata"], strict=True), 1
    ):
        known = ", ".join(f"{name} {one_line(own[name], 40)}" for name in _FIELDS[:3] if own[name])
        say(f"  {number}. {f'[{known}] ' if known else ''}{one_line(text) or '(empty)'}")


def prepare(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help=f"Any input of `train`, or {_WIKIPEDIA}.")
    ],
    *,
    output: Annotated[Path, output_option("FILE", "A .jsonl or .parquet file.")],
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
    check_output_file(output, own=_PREPARED)
    records: Iterable[Record]
    if inputs == [_WIKIPEDIA]:
        from ..evaluation.demo_text import wikipedia_sample

        records = list(wikipedia_sample())
        total = len(records)
    else:
        documents = Documents(inputs, reading, leave_out=output if output.is_file() else None)
        documents.require_text()
        check_output_file(output, documents.reader.paths)
        records, total = documents.records(), len(documents)
    write_table(({name: getattr(record, name) for name in _FIELDS} for record in records), output)
    print_json({"output": str(output), "documents": total})
    say(f"Wrote {count(total, 'document')} to {output}")
