"""`sensetopic inspect`."""

from collections import Counter
from typing import Any

from ..readers import ReadOptions, Record
from .options import AsJson, Inputs
from .output import count, note, one_line, print_json, say
from .reading import Documents

_SAMPLE = 5
_SHOWN_FILES = 5
_COUNTED_LABELS = 1000
_FIELDS = ("id", "label", "date", "source", "line")


def inspect(inputs: Inputs, *, reading: ReadOptions, as_json: AsJson = False) -> None:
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
        "sample_metadata": [{name: getattr(one, name) for name in _FIELDS} for one in sample],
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
    (print_json if as_json else _show)(result)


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
        about = ", ".join(f"{name} {one_line(own[name], 40)}" for name in _FIELDS[:3] if own[name])
        say(f"  {number}. {f'[{about}] ' if about else ''}{one_line(text) or '(empty)'}")
