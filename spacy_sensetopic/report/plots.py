"""The report's plots as Plotly figures, which show in a notebook and save with `write_html`.

Each function takes a fitted `sense_topics` component.
"""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from gensim_ext import check_choice, check_int

from ..summary.shares import Shares
from . import sense_figures, topic_figures
from .style import Spec
from .topics import Topics, map_positions

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics
    from ..senses import Sense
    from ..senses.records import Portrait


def plot_topic_map(pipe: "SenseTopics") -> go.Figure:
    """Topics with similar words lie close together. A bubble's area is the topic's size."""
    return _draw(topic_figures.topic_map(Topics.of(pipe.hct), map_positions(pipe.hct)), height=480)


def plot_topic_words(pipe: "SenseTopics", topic: int) -> go.Figure:
    """The probabilities of a topic's top words."""
    return _draw(topic_figures.topic_words(Topics.of(pipe.hct), _topic(pipe, topic)))


def plot_shares_by_label(pipe: "SenseTopics", topic: int | None = None) -> go.Figure:
    """A heat map of topics against labels; or the labels that have most of one topic."""
    labels = _groups(pipe.summary.labels, "labels")
    if topic is None:
        return _draw(topic_figures.by_label(Topics.of(pipe.hct), labels))
    return _draw(topic_figures.topic_by_label(labels, _topic(pipe, topic)))


def plot_shares_over_time(pipe: "SenseTopics", topic: int | None = None) -> go.Figure:
    """The topics whose shares vary most over time; or one topic."""
    periods = _groups(pipe.summary.periods, "dates")
    topic = None if topic is None else _topic(pipe, topic)
    return _draw(topic_figures.over_time(Topics.of(pipe.hct), periods, topic))


def plot_training(pipe: "SenseTopics", curve: str = "likelihood") -> go.Figure:
    """HCT's "likelihood", or JTW's "loss" or "kl"."""
    check_choice("curve", curve, topic_figures.CURVES)
    spec = topic_figures.training(pipe.hct, pipe.jtw, curve)
    if spec is None:
        raise ValueError(
            f"The curve {curve!r} is empty, because that model took no training steps. Fit with "
            "hct.iterations and jtw.epochs above 0."
        )
    return _draw(spec)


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
        whole, parts = table[pipe.hct.id2word.token2id[senses[0].word]], np.empty(0)
    return _draw(sense_figures.topic_bars(senses, whole, parts, Topics.of(pipe.hct)))


def _draw(spec: Spec, **layout: int) -> go.Figure:
    # The page has Plotly's bare defaults too, and not the Python package's theme.
    return go.Figure(spec["data"], spec["layout"] | layout | {"template": {"layout": {}}})


def _topic(pipe: "SenseTopics", topic: int) -> int:
    return check_int("topic", topic, 0, pipe.hct.num_topics - 1)


def _groups(groups: Shares, column: str) -> Shares:
    if not groups.names:
        raise ValueError(
            f"The training texts had no {column}. Fit with metadata=[(id, label, date), ...], or "
            f"with `sensetopic train --{column[:-1]}-column NAME`."
        )
    return groups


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
