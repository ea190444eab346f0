"""The report's charts one by one, for a notebook or a file of their own.

Each function takes a fitted model or `sense_topics` component, and follows its edits.
"""

import sys
import tempfile
import webbrowser
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ext import check_choice, check_int
from gensim_ext.storage.bundle import StrPath

from ..corpus.metadata import UNITS, choose_unit
from ..senses import Portrait, Sense
from ..writers import atomic_file
from .comparisons import LABEL, GroupComparison
from .content import CURVES, series, theme_points, topic_places
from .content import curve as curve_chart
from .page import colour, numbers, page, unit_square

_MAP_HEIGHT = 440
_TRENDS = 8  # More lines than this cannot be told apart.
_SENSE_TOPICS = 8


@dataclass(frozen=True)
class Figure:
    """A `chart` ("bars", "heatmap", "lines" or "scatter") of plain `data`. A notebook shows it."""

    title: str
    chart: str
    data: dict[str, Any]

    def to_html(self) -> str:
        """A whole page, which works offline."""
        body = '<main class="card figure"><h2>$title</h2></main>'
        return page("figure", self.title, body, {"chart": self.chart, "data": self.data}).decode()

    def write_html(self, path: StrPath) -> None:
        with atomic_file(Path(path)) as file:
            file.write(self.to_html().encode())

    def show(self) -> None:
        """Show it in the notebook, or else in a browser."""
        if "ipykernel" in sys.modules:
            from IPython.display import display

            display(self)
            return
        with tempfile.NamedTemporaryFile(suffix=".html", delete=False) as file:
            file.write(self.to_html().encode())
        webbrowser.open(Path(file.name).as_uri())

    def _repr_html_(self) -> str:
        rows = len(self.data.get("rows", ()))
        height = 130 + (min(26 * rows, 700) if rows else self.data.get("height", 300))
        frame = f'sandbox="allow-scripts" style="width: 100%; height: {height}px; border: 0"'
        return f'<iframe {frame} srcdoc="{escape(self.to_html())}"></iframe>'


def plot_topic_map(pipe: Any) -> Figure:
    """Topics with similar words lie close together. A circle's area is the topic's size."""
    places = topic_places(pipe.current)
    bubbles = [{"name": t.name, "points": [places[t.id]], "share": t.share} for t in pipe.topics()]
    return _map("Map of topics", bubbles)


def plot_theme_map(pipe: Any) -> Figure:
    """The training documents, coloured by theme. Similar ones lie close together."""
    points, members = theme_points(pipe.current), pipe.theme_view.members
    groups = [
        {"name": theme.name, "colour": colour(theme.id)}
        | {"points": [point for one in members(theme.id) for point in points[one]]}
        for theme in pipe.themes
    ]
    return _map("Map of documents", groups)


def plot_topic_words(pipe: Any, topic: int) -> Figure:
    """The probabilities of a topic's top words."""
    found = _topics(pipe, topic)[0]
    pairs = zip(found.words, found.probabilities, strict=True)
    return Figure(found.name, "bars", {"rows": [{"name": word, "value": p} for word, p in pairs]})


def plot_shares_by_label(pipe: Any, topic: int | None = None) -> Figure:
    """A heat map of topics against labels; or one topic's shares, with their 95% intervals."""
    found, own = _compared(pipe, LABEL, topic)
    if topic is not None:
        rows = zip(found.names, own[0]["values"], own[0]["low"], own[0]["high"], strict=True)
        bars = [dict(zip(("name", "value", "low", "high"), row, strict=True)) for row in rows]
        return Figure(f"{own[0]['name']}, by {found.name}", "bars", {"rows": bars})
    cells = [one | {"cells": [{"value": value} for value in one["values"]]} for one in own]
    data = {"corner": "Topic", "columns": [{"name": name} for name in found.names], "rows": cells}
    return Figure(f"Topics by {found.name}", "heatmap", data)


def plot_shares_over_time(
    pipe: Any, topic: int | None = None, *, period: str | None = None
) -> Figure:
    """The topics whose shares vary most over time; or one topic, with its 95% intervals.

    `period` is "day", "week", "month", "quarter", "year" or "decade". By default it suits the
    typical number of documents, which a point's area shows.
    """
    sample = pipe.summary.sample
    period = choose_unit(sample.dates.tally(sample.weights)) if period is None else period
    check_choice("period", period, UNITS)
    found, own = _compared(pipe, period, topic)
    own.sort(key=lambda one: -one["variance"])
    bounds = {"low": None, "high": None} if topic is None else {}
    lines = [one | bounds | {"colour": colour(at)} for at, one in enumerate(own[:_TRENDS])]
    title = f"{'Topics' if topic is None else own[0]['name']}, by {period}"
    data = {"label": title, "axis": found.axis(), "documents": list(found.documents.values())}
    return Figure(title, "lines", data | {"series": lines})


def plot_training(pipe: Any, curve: str = "likelihood") -> Figure:
    """HCT's "likelihood", or JTW's "loss" or "kl"."""
    check_choice("curve", curve, tuple(CURVES))
    if not (chart := curve_chart(pipe.current, curve)):
        raise ValueError(
            f"The curve {curve!r} is empty, because that model took no training steps. Fit with "
            "hct.iterations and jtw.epochs above 0."
        )
    return Figure(chart["label"], "lines", chart)


def plot_senses(pipe: Any, word: str) -> Figure:
    """A sample of an ambiguous word's uses, coloured by sense (HCT's Figure 3, a-f)."""
    senses, portrait = _ambiguous(pipe, word)
    points = unit_square(portrait.points)
    groups = [
        _named(one) | {"points": numbers(points[portrait.point_senses == one.number], 3)}
        for one in senses
    ]
    return _map(f"Uses of “{word}”", groups)


def plot_sense_weights(pipe: Any, word: str) -> Figure:
    """The median and the middle half of μ in each sense of a word (HCT's Figure 3, g-l)."""
    senses, portrait = _ambiguous(pipe, word)
    rows = []
    for sense in senses:
        if len(weights := portrait.point_weights[portrait.point_senses == sense.number]):
            low, value, high = numbers(np.quantile(weights, [0.25, 0.5, 0.75]))
            rows.append(_named(sense) | {"low": low, "value": value, "high": high})
    return Figure(f"How far the context decides “{word}” (μ)", "bars", {"rows": rows, "top": 1})


def plot_sense_topics(pipe: Any, word: str, *, model: str = "jtw") -> Figure:
    """The topics of any word and of each of its senses (JTW's Figure 3), by "jtw" or "hct"."""
    check_choice("model", model, ("jtw", "hct"))
    senses = _senses(pipe, word)
    if portrait := pipe.inventory.portrait(senses[0].word):
        parts = portrait.context_topics if model == "jtw" else portrait.topics
        table = np.vstack([portrait.shares @ parts, parts])
    else:
        vectors = pipe.jtw.word_topics if model == "jtw" else pipe.hct.global_vectors
        table = vectors[[pipe.vocabulary.token2id[senses[0].word]]]
    table, topics = pipe.topic_view.pool(table), pipe.topics()
    rows = [
        {"name": topics[at].name, "cells": [{"value": value} for value in numbers(table[:, at])]}
        for at in np.argsort(-table.max(axis=0), kind="stable")[:_SENSE_TOPICS]
    ]
    columns = [{"name": "All uses"}, *map(_named, senses)][: len(table)]
    data = {"corner": "Topic", "columns": columns, "rows": rows}
    return Figure(f"Topics of “{word}”", "heatmap", data)


def _map(title: str, groups: list[dict[str, Any]]) -> Figure:
    captioned = [{"caption": group["name"], "colour": "#5b9bdc"} | group for group in groups]
    return Figure(title, "scatter", {"label": title, "height": _MAP_HEIGHT, "groups": captioned})


def _named(sense: Sense) -> dict[str, Any]:
    return {"name": sense.name, "colour": colour(sense.number)}


def _topics(pipe: Any, topic: int | None) -> list[Any]:
    """The shown topics; or else the one that `topic` is, or was merged into."""
    if topic is not None:
        check_int("topic", topic, 0, len(pipe.topic_names) - 1)
    if found := [one for one in pipe.topics(12) if topic is None or topic in one.members]:
        return found
    raise ValueError(f"Topic {topic} is hidden. Show it again, or choose another topic.")


def _compared(pipe: Any, by: str, topic: int | None) -> tuple[GroupComparison, list[Any]]:
    found, kind = GroupComparison(pipe, by), "label" if by == LABEL else "date"
    if (shares := found.items.get("topics")) is None:
        raise ValueError(
            f"The training texts had no {kind}s that tell the {by}. Fit with metadata=[(id, label, "
            f"date), ...], or with `sensetopic train --{kind}-column NAME`."
        )
    items = series(shares)["items"]
    variances = shares.documents @ np.nan_to_num(shares.means - shares.overall) ** 2
    for number, overall, variance in zip(shares.ids, shares.overall, variances, strict=True):
        items[number] |= {"overall": numbers(overall), "variance": variance}
    return found, [items[one.id] | {"name": one.name} for one in _topics(pipe, topic)]


def _senses(pipe: Any, word: str) -> list[Sense]:
    if senses := pipe.senses(word):
        return senses
    raise ValueError(
        f"{word!r} is not in the vocabulary: it is rare, a stop word or absent from the text. "
        "Choose a word from pipe.inventory.words."
    )


def _ambiguous(pipe: Any, word: str) -> tuple[list[Sense], Portrait]:
    senses = _senses(pipe, word)
    portrait = pipe.inventory.portrait(senses[0].word)
    if portrait is None:
        raise ValueError(
            f"{word!r} has one sense, and uses are kept only for words with several. Choose a word "
            "from pipe.inventory.ambiguous_words()."
        )
    return senses, portrait
