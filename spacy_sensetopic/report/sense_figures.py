"""Figures of one word's senses."""

import numpy as np

from ..senses import Sense
from ..senses.records import Portrait
from .style import (
    HIDDEN,
    NEUTRAL,
    Spec,
    axis,
    colour,
    figure,
    literal,
    numbers,
    rows_axis,
    share_axis,
)
from .topics import Topics

MODELS = ("jtw", "hct")
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "triangle-down", "x")
_BAR_TOPICS, _VISIBLE_SHARE = 6, 0.02


def scatter(senses: list[Sense], portrait: Portrait) -> Spec:
    """HCT's Figure 3 (a-f): a point for each sampled occurrence."""
    points = portrait.points / max(np.abs(portrait.points).max(initial=0), 1e-9)
    traces = []
    for sense in senses:
        x, y = numbers(points[portrait.point_senses == sense.number].T, 2)
        marker = {
            "color": colour(sense.number),
            "symbol": _SYMBOLS[sense.number % len(_SYMBOLS)],
            "size": 8,
            "opacity": 0.75,
            "line": {"color": "white", "width": 0.5},
        }
        traces.append(
            {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
            | {
                "name": _name(sense),
                "hovertext": literal(sense.name),
                "hoverinfo": "text",
            }
        )
    return figure(traces, 270, HIDDEN, HIDDEN, showlegend=True)


def weights(senses: list[Sense], portrait: Portrait) -> Spec:
    """HCT's Figure 3 (g-l): the local sense weight μ of the same occurrences."""
    traces = [
        {
            "type": "box",
            "name": _name(sense),
            "x0": f"#{sense.number}",
            "y": numbers(portrait.point_weights[portrait.point_senses == sense.number], 3),
            "boxpoints": "all",
            "pointpos": 0,
            "jitter": 0.6,
            "hoveron": "points",
            "hovertemplate": "μ = %{y}<extra></extra>",
            "line": {"width": 1.5},
            "marker": {"color": colour(sense.number), "size": 4, "opacity": 0.55},
        }
        for sense in senses
    ]
    return figure(traces, 270, axis(type="category"), axis("μ", rangemode="tozero"))


def topic_bars(senses: list[Sense], whole: np.ndarray, parts: np.ndarray, topics: Topics) -> Spec:
    """JTW's Figure 3: the M shown topics of a word, (M,), and of each of its senses, (S, M)."""
    rows = [whole, *parts]
    # Every sense's leading topic is shown, however rare the sense.
    leading, peaks = np.argmax(rows, axis=1).tolist(), np.max(rows, axis=0)
    rest = np.argsort(-peaks, kind="stable")[: (peaks >= _VISIBLE_SHARE).sum()].tolist()
    shown = list(dict.fromkeys(leading + rest))[: max(_BAR_TOPICS, len(set(leading)))]
    shown.sort(key=lambda topic: -whole[topic])
    series = [("All uses", NEUTRAL)] + [(_name(sense), colour(sense.number)) for sense in senses]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": numbers(row[shown], 3),
            "y": list(range(len(shown))),
            "hovertemplate": "%{fullData.name}: %{x:.1%}<extra></extra>",
            "marker": {"color": fill},
        }
        for row, (name, fill) in zip(rows, series, strict=False)
    ]
    names = rows_axis([topics.titles[topic] for topic in shown], 30)
    height = 90 + len(shown) * (14 + 8 * len(rows))
    return figure(traces, height, share_axis("Mean probability"), names, showlegend=True)


def topic_rows(portrait: Portrait, model: str) -> tuple[np.ndarray, np.ndarray]:
    """The `whole` and `parts` of `topic_bars`, by one of MODELS."""
    if model == "hct":
        return portrait.word_topics, portrait.topics
    return portrait.word_context_topics, portrait.context_topics


def _name(sense: Sense) -> str:
    return f"{literal(sense.word, 24)}#{sense.number}"
