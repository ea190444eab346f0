"""Figures of topics, themes and training."""

from typing import Any

import numpy as np

from ..corpus.metadata import first_day, period_number
from ..edits.topics import ShownTopic
from .comparisons import GroupComparison
from .style import (
    COLOURS,
    HIDDEN,
    INK,
    MUTED,
    NEUTRAL,
    Spec,
    axis,
    colour,
    figure,
    literal,
    numbers,
    ranked_bars,
    rows_axis,
    share_axis,
)
from .topics import Topics

CURVES = ("likelihood", "loss", "kl")
_HEATMAP_TOPICS = 60  # Rows; the largest topics get them.
_HEATMAP_LABELS = 40  # Columns; the commonest labels get them.
_NUMBERED_TOPICS = 120  # With more, the bubbles are too small for their numbers.
_TRENDS = 8  # More lines than this cannot be told apart.
_TOPIC_LABELS = 8
_TIME_TICKS = 6


def topic_map(topics: Topics, positions: np.ndarray, sizes: np.ndarray) -> Spec:
    hover = [
        f"<b>{literal(title)}</b> · {topic.share:.1%}<br>{literal(', '.join(topic.words[:5]))}"
        for title, topic in zip(topics.titles, topics.shown, strict=True)
    ]
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": numbers(positions[:, 0], 1),
        "y": numbers(positions[:, 1], 1),
        "text": [str(topic) * (len(sizes) <= _NUMBERED_TOPICS) for topic in topics.ids],
        "textfont": {"size": 10, "color": INK},
        "hovertext": hover,
        "hoverinfo": "text",
        "marker": {
            "size": numbers(sizes, 1),
            "color": "#b9d3ee",
            "opacity": 0.8,
            "line": {"color": "white", "width": 1},
        },
    }
    return figure([trace], 480, HIDDEN, HIDDEN)


def theme_map(
    names: dict[int, str], themes: np.ndarray, points: np.ndarray, texts: list[str]
) -> Spec:
    """Documents at `points`, with a trace for each of the named `themes`."""
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": literal(name, 36),
            "x": numbers(points[themes == theme, 0], 3),
            "y": numbers(points[themes == theme, 1], 3),
            "hovertext": [literal(texts[row]) for row in np.flatnonzero(themes == theme)],
            "hovertemplate": "<b>%{fullData.name}</b><br>%{hovertext}<extra></extra>",
            "marker": {"size": 5, "color": NEUTRAL if theme < 0 else colour(theme)},
        }
        for theme, name in ({-1: "No theme"} | names).items()
    ]
    return figure(traces, 560, HIDDEN, HIDDEN, showlegend=True, legend={})


def topic_words(topic: ShownTopic) -> Spec:
    return ranked_bars(topic.words, topic.probabilities, "Probability in the topic", topic.words)


def by_label(topics: Topics, labels: GroupComparison) -> Spec:
    """Each topic lies beside the label that has most of it, which gives a diagonal."""
    order = np.sort(np.argsort(-labels.documents, kind="stable")[:_HEATMAP_LABELS])
    means = labels.topics.means[order]
    rows = np.argsort(-topics.shares, kind="stable")[:_HEATMAP_TOPICS]
    peaks = np.nan_to_num(means[:, rows])
    rows = rows[np.lexsort((-peaks.max(axis=0), peaks.argmax(axis=0)))]
    names, notes = [topics.titles[row] for row in rows], _group_notes(labels)
    trace = {
        "type": "heatmap",
        "z": numbers(means[:, rows].T),
        "text": [[f"{literal(name)}<br>{literal(notes[g])}" for g in order] for name in names],
        "hovertemplate": "%{text}: %{z:.1%}<extra></extra>",
        "hoverongaps": False,
        "colorscale": [[0, "#f6f8fb"], [0.25, "#9dc1e6"], [0.6, COLOURS[0]], [1, "#12305a"]],
        "zmin": 0,
        "xgap": 1,
        "ygap": 1,
        "colorbar": {"tickformat": ".0%", "thickness": 10, "outlinewidth": 0, "ticks": ""},
    }
    columns = rows_axis([labels.names[group] for group in order])
    columns |= {"range": [-0.5, len(order) - 0.5], "side": "top"}
    columns |= {"tickangle": -45} if len(order) > 5 else {}
    return figure([trace], 150 + 18 * len(rows), columns, rows_axis(names, 36))


def topic_by_label(labels: GroupComparison, place: int) -> Spec:
    means, notes = labels.topics.means[:, place], _group_notes(labels)
    order = np.argsort(-means, kind="stable")[:_TOPIC_LABELS]
    names = [labels.names[group] for group in order]
    spec = ranked_bars(names, means[order], "Mean share of a document", [notes[g] for g in order])
    spec["data"][0]["error_x"] = _error_bars(labels, order, place)
    return spec


def over_time(topics: Topics, periods: GroupComparison, place: int | None = None) -> Spec:
    """One topic with its intervals, or else those whose shares vary most."""
    shares = periods.topics
    spread = periods.documents @ np.nan_to_num(shares.means - shares.overall) ** 2
    shown = np.argsort(-spread, kind="stable")[:_TRENDS].tolist() if place is None else [place]
    # A row of -1 stands in each gap between periods. It has no value, so the line breaks there.
    gaps = np.flatnonzero(np.diff(list(map(period_number, periods.keys))) > 1) + 1
    rows = np.insert(np.arange(len(periods.keys)), gaps, -1)
    starts = [str(first_day(key)) for key in periods.keys]
    notes = [literal(note) for note in _group_notes(periods)]
    areas = periods.documents / periods.documents.max()
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": literal(topics.titles[column], 36),
            "x": [None if row < 0 else starts[row] for row in rows],
            "y": numbers(np.where(rows < 0, np.nan, shares.means[rows, column])),
            "hovertext": [notes[row] for row in rows],
            "hovertemplate": "%{fullData.name}<br>%{hovertext}: %{y:.1%}<extra></extra>",
            "line": {"color": colour(rank), "width": 2},
            "marker": {"size": numbers(3 + 8 * np.sqrt(areas[rows]), 1)},
        }
        for rank, column in enumerate(shown)
    ]
    if place is not None:
        traces[0]["error_y"] = _error_bars(periods, rows, place)
    step = -(-len(starts) // _TIME_TICKS)
    dates = axis(type="date", tickvals=starts[::step], ticktext=periods.names[::step])
    height = 440 if place is None else 280
    return figure(traces, height, dates, share_axis("Mean share"), showlegend=place is None)


def curve_points(hct: Any, jtw: Any, curve: str) -> list[tuple[int, float]]:
    """The steps and values of one of CURVES; none if that model took no steps."""
    if curve == "likelihood":
        return list(hct.trace)
    return [(record["step"], record[curve]) for record in jtw.history]


def training(points: list[tuple[int, float]], curve: str) -> Spec:
    if curve == "likelihood":
        across, up = axis("Sweep"), axis("Log-likelihood per token")
    else:
        # For the KL, the distance from zero is what matters.
        up = axis("Nats per token", rangemode="tozero" if curve == "kl" else "normal")
        across = axis("Step")
    trace = {
        "type": "scatter",
        "mode": "lines" if len(points) > 12 else "lines+markers",
        "x": [step for step, _ in points],
        "y": numbers([value for _, value in points]),
        "line": {"color": COLOURS[0], "width": 2},
    }
    return figure([trace], 340, across, up, hovermode="x")


def _error_bars(groups: GroupComparison, rows: np.ndarray, place: int) -> Spec:
    shares = groups.topics
    low, mean, high = (values[rows, place] for values in (shares.low, shares.means, shares.high))
    lengths = {"array": numbers(high - mean), "arrayminus": numbers(mean - low)}
    return lengths | {"color": MUTED, "thickness": 1, "width": 0}


def _group_notes(groups: GroupComparison) -> list[str]:
    return [
        f"{title[:50]} ({count:,} document{'s' * (count != 1)})"
        for title, count in zip(groups.titles, groups.documents.tolist(), strict=True)
    ]
