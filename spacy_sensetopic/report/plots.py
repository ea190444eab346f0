"""Plots like the report's, as Plotly figures, which a notebook shows and `write_html` saves.

Each function takes a fitted `sense_topics` component.
"""

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from gensim_ext import check_choice

from ..analysis.sample import Grouping
from ..corpus.metadata import UNITS, choose_unit
from . import sense_figures, topic_figures
from .comparisons import LABEL, compare
from .style import Spec
from .topics import Topics, theme_numbers

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics
    from ..senses import Sense
    from ..senses.records import Portrait


def plot_topic_map(pipe: "SenseTopics") -> go.Figure:
    """Topics with similar words lie close together. A bubble's area is the topic's size."""
    topics = Topics.of(pipe)
    return _draw(topic_figures.topic_map(topics, *topics.bubbles(pipe.hct)))


def plot_theme_map(pipe: "SenseTopics") -> go.Figure:
    """A sample of the training documents, coloured by theme. Similar ones lie close together."""
    names = {theme.id: theme.name for theme in pipe.themes}
    found = pipe.theme_model.map
    themes = theme_numbers(pipe, found.subthemes)
    return _draw(topic_figures.theme_map(names, themes, found.points, [""] * len(themes)))


def plot_topic_words(pipe: "SenseTopics", topic: int) -> go.Figure:
    """The probabilities of a topic's top words."""
    topics = Topics.of(pipe)
    return _draw(topic_figures.topic_words(topics.shown[topics.place(topic)]))


def plot_shares_by_label(pipe: "SenseTopics", topic: int | None = None) -> go.Figure:
    """A heat map of topics against labels; or the labels that have most of one topic."""
    _require(pipe.summary.sample.labels, "label")
    topics = Topics.of(pipe)
    labels = compare(pipe, topics, LABEL)
    if topic is None:
        return _draw(topic_figures.by_label(topics, labels))
    return _draw(topic_figures.topic_by_label(labels, topics.place(topic)))


def plot_shares_over_time(
    pipe: "SenseTopics", topic: int | None = None, *, period: str | None = None
) -> go.Figure:
    """The topics whose shares vary most over time; or one topic, with its 95% intervals.

    `period` is "day", "week", "month", "quarter", "year" or "decade". By default it suits the
    typical number of documents, which a point's area shows.
    """
    dates = pipe.summary.sample.dates
    _require(dates, "date")
    if period is not None:
        check_choice("period", period, [unit for unit in UNITS if dates.by_period(unit).names])
    topics = Topics.of(pipe)
    periods = compare(pipe, topics, period or choose_unit(dates.sizes))
    place = None if topic is None else topics.place(topic)
    return _draw(topic_figures.over_time(topics, periods, place))


def plot_training(pipe: "SenseTopics", curve: str = "likelihood") -> go.Figure:
    """HCT's "likelihood", or JTW's "loss" or "kl"."""
    check_choice("curve", curve, topic_figures.CURVES)
    points = topic_figures.curve_points(pipe.hct, pipe.jtw, curve)
    if not points:
        raise ValueError(
            f"The curve {curve!r} is empty, because that model took no training steps. Fit with "
            "hct.iterations and jtw.epochs above 0."
        )
    return _draw(topic_figures.training(points, curve))


def plot_senses(pipe: "SenseTopics", word: str) -> go.Figure:
    """A sample of an ambiguous word's occurrences, coloured by sense (HCT's Figure 3, a-f)."""
    return _draw(sense_figures.scatter(*_ambiguous(pipe, word)), height=400)


def plot_sense_weights(pipe: "SenseTopics", word: str) -> go.Figure:
    """The spread of μ in each sense of an ambiguous word (HCT's Figure 3, g-l)."""
    return _draw(sense_figures.weights(*_ambiguous(pipe, word)))


def plot_sense_topics(pipe: "SenseTopics", word: str, *, model: str = "jtw") -> go.Figure:
    """The topics of any word and of each of its senses (JTW's Figure 3), by "jtw" or "hct"."""
    check_choice("model", model, sense_figures.MODELS)
    senses = _senses(pipe, word)
    if portrait := pipe.inventory.portrait(senses[0].word):
        whole, parts = sense_figures.topic_rows(portrait, model)
    else:
        table = pipe.jtw.word_topics if model == "jtw" else pipe.hct.global_vectors
        whole, parts = table[pipe.hct.id2word.token2id[senses[0].word]], table[:0]
    whole, parts = map(pipe.topic_view.pool, (whole, parts))
    return _draw(sense_figures.topic_bars(senses, whole, parts, Topics.of(pipe)))


def _draw(spec: Spec, **layout: int) -> go.Figure:
    # The specs set their own look, which the Python package's theme would alter.
    return go.Figure(spec["data"], spec["layout"] | layout | {"template": {"layout": {}}})


def _require(groups: Grouping, column: str) -> None:
    if not groups.names:
        raise ValueError(
            f"The training texts had no {column}s. Fit with metadata=[(id, label, date), ...], or "
            f"with `sensetopic train --{column}-column NAME`."
        )


def _senses(pipe: "SenseTopics", word: str) -> list["Sense"]:
    if senses := pipe.senses(word):
        return senses
    raise ValueError(
        f"{word!r} is not in the vocabulary: it is rare, a stop word or absent from the text. "
        "Choose a word from pipe.inventory.words."
    )


def _ambiguous(pipe: "SenseTopics", word: str) -> tuple[list["Sense"], "Portrait"]:
    senses = _senses(pipe, word)
    portrait = pipe.inventory.portrait(senses[0].word)
    if portrait is None:
        raise ValueError(
            f"{word!r} has one sense, and occurrences are kept only for words with several. "
            "Choose a word from pipe.inventory.ambiguous_words()."
        )
    return senses, portrait
