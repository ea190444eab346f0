"""`sensetopic topics`, `coherence` and `compare`: topics, and how well their words go together."""

import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..readers import ReadOptions
from ..writers import atomic_file, check_output_file
from .building import ModelOptions, build
from .options import Inputs, TopWords, option
from .output import count, print_json, say
from .pipelines import SavedModel
from .reading import Corpus

_IMAGES = ("png", "svg", "pdf")

Measure = Annotated[
    Literal["c_npmi", "c_v", "c_uci", "u_mass"], typer.Option(help="Higher is better.")
]
MaxTokens = Annotated[int | None, option("N", "Score on a sample of this many words.", min=1)]


def topics(saved: SavedModel, *, words: TopWords = 10) -> None:
    """List a model's topics, largest first.

    The score is the coherence of a topic's ten top words on the training text; higher is better.

    Examples:
      sensetopic topics model
      sensetopic topics model --words 20 --json
    """
    model = saved.open(text=False)
    scores = model.summary.coherence.tolist()
    described = [
        {
            "topic": topic.id,
            "share": round(topic.share, 6),
            "words": topic.words,
            "probabilities": [round(value, 6) for value in topic.probabilities],
            # The score of a merged topic's words was never counted.
            "coherence": round(scores[topic.id], 4)
            if len(topic.members) == 1 and math.isfinite(scores[topic.id])
            else None,
            "name": topic.name,
            "members": topic.members,
        }
        for topic in model.topics(words)
    ]
    print_json({"topics": described})
    _show_topics(described, "c_npmi")


def coherence(
    saved: SavedModel,
    inputs: Inputs,
    *,
    measure: Measure = "c_npmi",
    words: TopWords = 10,
    max_tokens: MaxTokens = None,
    reading: ReadOptions,
) -> None:
    """Score topics by how often their top words occur together.

    The text may be the training text or any other. Top words that it lacks are named, and the
    topic is scored on the rest.

    Examples:
      sensetopic coherence model reviews.xlsx
      sensetopic coherence model reference/ --measure c_v --json
    """
    corpus, model = Corpus(inputs, reading), saved.open(text=False)
    with corpus.naming_the_place():
        result = model.coherence(corpus, measure, words=words, max_tokens=max_tokens)
    print_json(result)
    _show_topics(topics := result["topics"], measure)
    sampled = result["scored_tokens"] < result["tokens"]
    scored = sum(topic["coherence"] is not None for topic in topics)
    say(
        f"\nMean {measure} {_score(result['coherence'])} over {count(scored, 'topic')}, diversity "
        f"{result['diversity']:.2f}, on {'a sample of ' * sampled}"
        f"{count(result['scored_tokens'], 'word')}"
    )
    if any(topic["missing"] for topic in topics):
        say(f"\nTop words missing from the {'sample' if sampled else 'text'}, and so not scored:")
    for topic in topics:
        if topic["missing"]:
            say(f"{topic['topic']:>5}  {', '.join(topic['missing'])}")


def compare(
    inputs: Inputs,
    *,
    topics: Annotated[
        str, option("N,N,...", "The topic counts to try.", "--topics", "-k")
    ] = "10,20,50,100",
    plot: Annotated[
        Path | None, option("FILE", "A .png, .svg or .pdf.", "--plot", "--output", "-o")
    ] = None,
    measure: Measure = "c_npmi",
    words: TopWords = 10,
    max_tokens: MaxTokens = None,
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
    counts, corpus = map(int, re.findall(r"\d+", topics)), Corpus(inputs, reading)
    if plot is not None:
        check_output_file(plot, corpus.reader.paths)
    _, pipe = build(model)
    options: dict[str, Any] = {"words": words, "max_tokens": max_tokens, "store": model.store}
    with corpus.naming_the_place():
        rows = pipe.compare_topic_counts(corpus, counts, measure, **options)
    print_json({"measure": measure, "results": rows, "plot": plot and str(plot)})
    say(f"topics  {measure:>7}  diversity")
    for row in rows:
        say(f"{row['topics']:>6}  {_score(row['coherence']):>7}  {row['diversity']:>9.3f}")
    say("\nHigher is better for both. Take the largest count before either falls off.")
    if missing := sorted({word for row in rows for word in row["missing"]}):
        say(f"Top words missing from the scored sample, and so left out: {', '.join(missing)}")
    if plot is not None:
        _draw(rows, measure, plot)
        say(f"\nWrote {plot}")


def _show_topics(described: list[dict[str, Any]], measure: str) -> None:
    say(f"topic  share  {measure:>7}  name: words")
    for topic in sorted(described, key=lambda topic: -topic["share"]):
        score, words = _score(topic["coherence"]), ", ".join(topic["words"])
        say(f"{topic['topic']:>5}  {topic['share']:>5.1%}  {score:>7}  {topic['name']}: {words}")


def _score(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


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
