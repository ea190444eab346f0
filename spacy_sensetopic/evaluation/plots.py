"""A table whose columns are numbers, as a line for each row."""

from pathlib import Path

from matplotlib.figure import Figure

from ..writers import atomic_file
from .results import Table, mean_of


def plot(tables: list[Table], path: Path) -> None:
    """Draw the tables side by side into a PNG file."""
    figure = Figure(figsize=(5.2 * len(tables), 3.6), layout="constrained")
    for axes, table in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True):
        ticks = sorted({int(column) for row in table.rows.values() for column in row})
        for name, row in table.rows.items():
            points = sorted((int(column), mean_of(values)) for column, values in row.items())
            axes.plot(*zip(*points, strict=True), marker="o", label=name)
        axes.set_xscale("log")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.set_title(table.title, fontsize=10)
        axes.set_xlabel(table.axis or "")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize=8)
    with atomic_file(path) as file:
        figure.savefig(file, format="png", dpi=110)
