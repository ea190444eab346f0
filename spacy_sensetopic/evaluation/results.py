"""An experiment's figures, as JSON and as Markdown."""

import math
import re
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Table:
    """`rows[row][column]` holds one figure for each seed, or None where a score is undefined.

    A table with an `axis` has numbers for columns, and is plotted against them.
    """

    title: str
    note: str = ""
    axis: str | None = None
    rows: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)

    def add(self, row: str, scores: Mapping[str, float]) -> None:
        """Append one seed's scores to a row."""
        for column, score in scores.items():
            value = round(float(score), 5) if math.isfinite(score) else None
            self.rows.setdefault(row, {}).setdefault(column, []).append(value)

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        lines = [["", *map(_text, columns)], ["---", *["--:"] * len(columns)]]
        lines += [
            [_text(name), *(_cell(row.get(column, [])) for column in columns)]
            for name, row in self.rows.items()
        ]
        body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join(filter(None, [f"### {_text(self.title)}", body, _text(self.note)]))


@dataclass
class Result:
    """All of one experiment, with what is needed to repeat it."""

    experiment: str
    tables: list[Table]
    notes: list[str]
    protocol: dict[str, Any]
    versions: dict[str, str]

    def markdown(self) -> str:
        title = f"## {self.experiment}{' (tuning split)' * (self.protocol['split'] == 'tune')}"
        parts = [title, *(table.markdown() for table in self.tables), *map(_text, self.notes)]
        return "\n\n".join(parts) + "\n"


def mean_of(values: list[float | None]) -> float:
    """Return a cell's mean, or NaN if any seed's score is undefined."""
    numbers = [value for value in values if value is not None]
    return statistics.fmean(numbers) if numbers and len(numbers) == len(values) else math.nan


def _cell(values: list[float | None]) -> str:
    """The mean, with the sample standard deviation if there are several seeds."""
    mean = mean_of(values)
    if math.isnan(mean):
        return "undefined" if values else ""
    if len(values) == 1:
        return f"{mean:.3f}"
    return f"{mean:.3f} ± {statistics.stdev(value or 0.0 for value in values):.3f}"


def _text(text: str) -> str:
    """Words from a user's file stay text."""
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", " ".join(text.split()))
