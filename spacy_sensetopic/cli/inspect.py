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


def inspect(inputs: Inputs, *, reading: ReadOptions, as_json: AsJson = False) -> None:
    """Show what would be read from the input, and why.

    Reads every row, so it also finds the broken ones.

    Examples:
      sensetopic inspect reviews.xlsx
      sensetopic inspect export.csv --text-column Comment --date-format dmy
      sensetopic inspect letters/ --split paragraph --json
    """
    survey = _Survey()
    documents = Documents(inputs, reading, survey.add)
    files = documents.reader.explain()
    result = {
        "documents": documents.total,
        "sample": [record.text for record in survey.sample],
        "sample_metadata": [
            {name: getattr(record, name) for name in ("id", "label", "date", "source", "line")}
            for record in survey.sample
        ],
        "empty": documents.empty,
        "characters": documents.characters,
        "labels": dict(survey.labels.most_common()),
        "dates": survey.dates and {"first": survey.dates[0], "last": survey.dates[1]},
        "files": [
            {"file": name, "documents": survey.by_file[name], "reading": notes}
            for name, notes in files.items()
        ],
        "skipped": documents.skipped,
        "problems": documents.reader.problems,
        "warnings": documents.reader.warnings,
    }
    if documents.empty * 2 > documents.total:
        note("Warning: most documents are empty. Is the text in another column?")
    if as_json:
        print_json(result)
    else:
        _show(result, survey)


class _Survey:
    def __init__(self) -> None:
        self.sample: list[Record] = []
        self.by_file: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()
        self.dates: tuple[str, str] | None = None

    def add(self, record: Record) -> None:
        if len(self.sample) < _SAMPLE:
            self.sample.append(record)
        self.by_file[record.source] += 1
        if record.label and (record.label in self.labels or len(self.labels) < _COUNTED_LABELS):
            self.labels[record.label] += 1
        if record.date:
            first, last = self.dates or (record.date, record.date)
            self.dates = min(first, record.date), max(last, record.date)


def _show(result: dict[str, Any], survey: _Survey) -> None:
    files = result["files"]
    for file in files[:_SHOWN_FILES]:
        say(f"{file['file']}: {count(file['documents'], 'document')}")
        for subject, text in file["reading"].items():
            say(f"  {subject + ':':<14}{one_line(text, 300)}")
    if len(files) > _SHOWN_FILES:
        say(f"... and {count(len(files) - _SHOWN_FILES, 'more file')} (--json lists them all)")
    total = result["documents"]
    say(
        f"\n{count(total, 'document')}, {result['characters'] // total:,} characters on average"
        + (f", {result['empty']:,} empty" if result["empty"] else "")
    )
    if labels := survey.labels:
        shown = [f"{one_line(label, 30)} ({number:,})" for label, number in labels.most_common(8)]
        say("Labels: " + ", ".join(shown) + ", ..." * (len(labels) > len(shown)))
    if survey.dates:
        say(f"Dates: {survey.dates[0]} to {survey.dates[1]}")
    say("\nThe first documents:")
    for number, record in enumerate(survey.sample, 1):
        known = [(name, getattr(record, name)) for name in ("id", "label", "date")]
        about = ", ".join(f"{name} {one_line(value, 40)}" for name, value in known if value)
        say(f"  {number}. {f'[{about}] ' if about else ''}{one_line(record.text) or '(empty)'}")
