"""Figures of topics and of training."""

import re
from typing import Any

import numpy as np

from ..summary.metadata import first_day
from ..summary.shares import OTHER, Shares
from .style import (
    COLOURS,
    HIDDEN,
    INK,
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
HEATMAP_TOPICS, _HEATMAP_LABELS = 60, 40
_MAP_PIXELS, _NUMBERED_TOPICS = (320, 250), 120
_TRENDS, _TOPIC_LABELS, _TIME_TICKS = 8, 8, 4


def topic_map(topics: Topics, positions: np.ndarray) -> Spec:
    count = len(topics.shares)
    sizes = np.maximum(np.sqrt(topics.shares * min(26_000, 2_500 * count)), 5)
    positions = _spread(positions, sizes)
    hover = [
        f"<b>Topic {topic}</b> · {share:.1%}<br>{literal(', '.join(topics.words[topic][:5]))}"
        for topic, share in enumerate(topics.shares)
    ]
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": numbers(positions[:, 0], 1),
        "y": numbers(positions[:, 1], 1),
        "text": [str(topic) * (count <= _NUMBERED_TOPICS) for topic in range(count)],
        "textfont": {"size": 10, "color": INK},
        "hovertext": hover,
        "hoverinfo": "text",
        "marker": {
            "size": numbers(sizes, 1),
            "color": "#b9d3ee",
            "opacity": 0.8,
            "line": {"color": "white", "width": 1},
        },
        "selected": {"marker": {"color": "#f6a35c", "opacity": 1}},
        "unselected": {"marker": {"opacity": 0.8}, "textfont": {"color": INK}},
    }
    return figure([trace], 308, HIDDEN, HIDDEN)


def topic_words(topics: Topics, topic: int) -> Spec:
    words = topics.words[topic]
    return ranked_bars(words, topics.probabilities[topic], "Probability in the topic", words)


def by_label(topics: Topics, labels: Shares) -> Spec:
    """Each topic lies beside the label that has most of it, which gives a diagonal."""
    order = sorted(range(len(labels.names)), key=lambda group: _sort_key(labels.names[group]))
    means = labels.means[order]
    rows = np.argsort(-topics.shares, kind="stable")[:HEATMAP_TOPICS]
    peaks = np.nan_to_num(means[:, rows])
    rows = rows[np.lexsort((-peaks.max(axis=0), peaks.argmax(axis=0)))]
    names, notes = [topics.name(topic) for topic in rows], _group_notes(labels)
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
    columns = rows_axis([_group_name(labels.names[group]) for group in order])
    columns |= {"range": [-0.5, len(order) - 0.5], "side": "top"}
    columns |= {"tickangle": -45} if len(order) > 5 else {}
    return figure([trace], 150 + 18 * len(rows), columns, rows_axis(names, 36))


def topic_by_label(labels: Shares, topic: int) -> Spec:
    means, notes = labels.means[:, topic], _group_notes(labels)
    order = np.argsort(-means, kind="stable")[:_TOPIC_LABELS]
    names = [_group_name(labels.names[group]) for group in order]
    return ranked_bars(names, means[order], "Mean share of a document", [notes[g] for g in order])


def over_time(topics: Topics, periods: Shares, topic: int | None = None) -> Spec:
    """One topic, or else those whose shares vary most."""
    means = periods.means
    if topic is None:
        weights = periods.sums.sum(axis=1) / max(periods.sums.sum(), 1e-12)
        known = np.nan_to_num(means)
        spread = weights @ (known - weights @ known) ** 2
        shown = np.argsort(-spread, kind="stable")[:_TRENDS].tolist()
    else:
        shown = [topic]
    starts = [str(first_day(name)) for name in periods.names]
    notes = [literal(note) for note in _group_notes(periods)]
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": literal(topics.name(number), 36),
            "x": starts,
            "y": numbers(means[:, number]),
            "hovertext": notes,
            "hovertemplate": "%{fullData.name}<br>%{hovertext}: %{y:.1%}<extra></extra>",
            "line": {"color": colour(rank), "width": 2},
            "marker": {"size": 5},
        }
        for rank, number in enumerate(shown)
    ]
    step = -(-len(starts) // (_TIME_TICKS * (2 if topic is None else 1)))
    ticks = [literal(name) for name in periods.names[::step]]
    dates = axis(type="date", tickvals=starts[::step], ticktext=ticks)
    height = 440 if topic is None else 224
    return figure(traces, height, dates, share_axis("Mean share"), showlegend=topic is None)


def training(hct: Any, jtw: Any, curve: str) -> Spec | None:
    """None if that model took no steps."""
    if curve == "likelihood":
        points, across, up = hct.trace, axis("Sweep"), axis("Log-likelihood per token")
    else:
        points = [(record["step"], record[curve]) for record in jtw.history]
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
    return figure([trace], 340, across, up, hovermode="x") if points else None


def _spread(positions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Fit the positions to a plot's pixels, and nudge overlapping bubbles apart."""
    points = (
        (positions - positions.min(axis=0)) / np.ptp(positions, axis=0).clip(1e-9) * _MAP_PIXELS
    )
    wanted = (sizes[:, None] + sizes) / 2 + 3
    for _ in range(40 * (len(sizes) <= _NUMBERED_TOPICS)):
        gaps = points[:, None] - points
        lengths = np.linalg.norm(gaps, axis=2).clip(1e-9)
        points += 0.3 * ((np.maximum(wanted - lengths, 0) / lengths)[:, :, None] * gaps).sum(axis=1)
    return points


def _sort_key(name: str) -> tuple[bool, str]:
    """Ratings and versions go by value, so that 10 follows 9."""
    return name == OTHER, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def _group_name(name: str) -> str:
    return "(all other labels)" if name == OTHER else name


def _group_notes(groups: Shares) -> list[str]:
    return [
        f"{_group_name(name)[:50]} ({count:,} document{'s' * (count != 1)})"
        for name, count in zip(groups.names, groups.documents.tolist(), strict=True)
    ]
