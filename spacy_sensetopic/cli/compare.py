"""`sensetopic compare`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from ..readers import ReadOptions
from ..writers import atomic_file, check_output_file
from .options import AsJson, Inputs, MaxTokens, Measure, ModelOptions, TopWords
from .output import print_json, say, shown
from .pipelines import build
from .reading import Documents, Texts

_IMAGES = ("png", "svg", "pdf")


def compare(
    inputs: Inputs,
    *,
    topics: Annotated[
        str, typer.Option("--topics", "-k", metavar="N,N,...", help="The topic counts to try.")
    ] = "10,20,50,100",
    plot: Annotated[
        Path | None,
        typer.Option("--plot", "--output", "-o", metavar="FILE", help="A .png, .svg or .pdf."),
    ] = None,
    measure: Measure = "c_npmi",
    words: TopWords = 10,
    max_tokens: MaxTokens = None,
    as_json: AsJson = False,
    model: ModelOptions,
    reading: ReadOptions,
) -> None:
    """Compare topic counts by coherence and diversity.

    Each count gets the topics that `train` would find with the same options. No senses or vectors
    are trained, and no model is saved.

    Examples:
      sensetopic compare reviews.xlsx --plot counts.png
      sensetopic compare reviews.xlsx --topics 5,10,15,25 --measure c_v --json
    """
    if not re.fullmatch(r"\s*[1-9]\d*([,\s]+[1-9]\d*)*[,\s]*", topics):
        raise typer.BadParameter(f"--topics is {topics!r}; expected counts such as 10,20,50.")
    if plot is not None and plot.suffix.lower()[1:] not in _IMAGES:
        raise typer.BadParameter(f"--plot is {plot.name!r}; expected a .png, .svg or .pdf file.")
    counts = map(int, re.findall(r"\d+", topics))
    documents = Documents(inputs, reading)
    documents.require_text()
    if plot is not None:
        check_output_file(plot, documents.reader.paths)
    _, pipe = build(model)
    options: dict[str, Any] = {"words": words, "max_tokens": max_tokens, "store": model.store}
    with documents.naming_the_place():
        rows = pipe.compare_topic_counts(Texts(documents), counts, measure, **options)
    if as_json:
        print_json({"measure": measure, "results": rows, "plot": plot and str(plot)})
    else:
        _show(rows, measure)
    if plot is not None:
        _draw(rows, measure, plot)
        if not as_json:
            say(f"\nWrote {plot}")


def _show(rows: list[dict[str, Any]], measure: str) -> None:
    say(f"topics  {measure:>7}  diversity")
    for row in rows:
        say(f"{row['topics']:>6}  {shown(row['coherence']):>7}  {row['diversity']:>9.3f}")
    say("\nHigher is better for both. Take the largest count before either falls off.")
    if missing := sorted({word for row in rows for word in row["missing"]}):
        say(f"Top words missing from the scored sample, and so left out: {', '.join(missing)}")


def _draw(rows: list[dict[str, Any]], measure: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    titles = {"coherence": f"Coherence ({measure})", "diversity": "Diversity of top words"}
    for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        points = [(row["topics"], row[name]) for row in rows if row[name] is not None]
        axes.plot([x for x, _ in points], [y for _, y in points], marker="o")
        counts = [row["topics"] for row in rows]
        axes.set_xscale("log" if counts[-1] >= 8 * counts[0] else "linear")
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
        axes.set(title=title, xlabel="Number of topics")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    with atomic_file(path) as file:
        figure.savefig(file, format=path.suffix.lower()[1:], dpi=150)
