"""An experiment's figures, as Markdown and as plots."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..writers import atomic_file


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


def to_markdown(title: str, tables: list[Table], notes: list[str]) -> str:
    return "\n\n".join([f"## {title}", *map(Table.markdown, tables), *map(_text, notes)]) + "\n"


def plot(tables: list[Table], path: Path) -> None:
    """Draw the tables side by side into a PNG file, with a line for each row."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.2 * len(tables), 3.6), layout="constrained")
    for axes, table in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True):
        for name, row in table.rows.items():
            axes.plot(
                list(row), [np.array(one, float).mean() for one in row.values()], "o-", label=name
            )
        axes.set(title=table.title, xlabel=table.axis)
        axes.legend(frameon=False, fontsize=8)
    with atomic_file(path) as file:
        figure.savefig(file, format="png", dpi=110)


def _cell(values: list[float | None]) -> str:
    """The mean, with the sample standard deviation if there are several seeds."""
    if not values or None in values:
        return "undefined" if values else ""
    scores = np.array(values)
    return f"{scores.mean():.3f}" + (f" ± {scores.std(ddof=1):.3f}" if values[1:] else "")


def _text(text: str) -> str:
    """Words from a user's file stay text."""
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", " ".join(text.split()))
