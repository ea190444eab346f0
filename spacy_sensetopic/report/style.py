"""What the figures share. Each is a plain Plotly spec. The page has the same colours."""

from collections.abc import Sequence
from html import escape
from typing import Any, TypeAlias

import numpy as np

Spec: TypeAlias = dict[str, Any]

# Neighbours in this order stay apart under the common kinds of colour blindness.
COLOURS = (
    "#2b6cb0",
    "#dd6b20",
    "#1b8a6b",
    "#b83280",
    "#6b46c1",
    "#a8860b",
    "#0e9bb5",
    "#c53030",
    "#5f8f1f",
    "#7b5440",
)
INK, MUTED, GRID, NEUTRAL = "#1a2433", "#5a6779", "#e9edf2", "#b4bdca"
FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif'
HIDDEN = {"visible": False}


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def literal(text: str, limit: int = 80) -> str:
    """Text that Plotly shows as it is. It reads tags and entities, and TeX between dollars."""
    text = " ".join(text.split())
    if len(text) > limit:
        text = text[: limit - 1].rstrip(", ") + "…"
    return escape(text, quote=False).replace("$", "&#36;")


def numbers(values: Any, digits: int = 4) -> list[Any]:
    """Short JSON numbers, with null for NaN."""
    rounded = np.asarray(values, np.float64).round(digits)
    return np.where(np.isfinite(rounded), rounded.astype(object), np.array(None)).tolist()


def axis(title: str = "", **more: Any) -> Spec:
    title_spec = {"text": title, "standoff": 8, "font": {"size": 12}}
    return {"title": title_spec, "gridcolor": GRID, "zeroline": False, "automargin": True} | more


def share_axis(title: str) -> Spec:
    return axis(title, tickformat=".2~%", rangemode="tozero", tickangle=0)


def rows_axis(names: Sequence[str], limit: int = 26) -> Spec:
    """Rows 0, 1, ... from the top. As categories, names that look alike would be merged."""
    return axis(
        tickvals=list(range(len(names))),
        ticktext=[literal(name, limit) for name in names],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
        ticks="",
        ticklabelstandoff=6,
        tickfont={"color": INK},
    )


def figure(traces: list[Spec], height: int, xaxis: Spec, yaxis: Spec, **more: Any) -> Spec:
    layout = {
        "height": height,
        "xaxis": xaxis,
        "yaxis": yaxis,
        "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "hoverlabel": {"bgcolor": "white", "bordercolor": NEUTRAL, "font": {"color": INK}},
        "hovermode": "closest",
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    return {"data": traces, "layout": layout | more}


def ranked_bars(names: Sequence[str], values: Any, title: str, notes: Sequence[str]) -> Spec:
    """One horizontal bar a share. `notes` are plain text, shown on hover."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": numbers(values, 5),
        "y": list(range(len(names))),
        "hovertext": [literal(note) for note in notes],
        "hovertemplate": "%{hovertext}: %{x:.2%}<extra></extra>",
        "marker": {"color": COLOURS[0]},
    }
    return figure([trace], 56 + 21 * len(names), share_axis(title), rows_axis(names), bargap=0.3)
