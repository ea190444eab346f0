"""Everything that the report shows. Its statistics are worked out here, and only added up there."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ext.storage.bundle import StrPath

from ..analysis.contrast_statistics import Shares
from ..edits.overlay import Overlay
from ..model import SenseTopicModel
from ..model.fit import Fit
from ..text import MISSING
from ..themes.map import layout
from ..writers import atomic_file, check_output_file
from .comparisons import GroupComparison, comparisons
from .page import COLOURS, numbers, pack, page, static, to_json, unit_square
from .quotations import Quotations
from .words import PACK, main_shares, word_packs, word_rows

_BUDGET = 14_500_000  # Bytes. With the page's own code, the file stays under 15 MB.
_WORDS = 30  # For a topic. Those that lead a merge are among its members'.
_CURVE_POINTS = 200
CURVES = {
    "likelihood": ("HCT: log-likelihood", "How well the topics fit. It should rise and level off."),
    "loss": ("JTW: loss", "The cost of rebuilding a word and its context. Lower is better."),
    "kl": ("JTW: KL divergence", "What a vector says about its word. Near zero, it has collapsed."),
}


def write_report(
    pipe: Any, path: StrPath, *, title: str = "Topics and senses", examples: bool = True
) -> Quotations:
    """Write the report on a fitted model or component. The file appears whole or not at all.

    Without `examples`, it holds no sentence and no document id from the training text. The result
    counts the `documents` and `words` that it quotes.
    """
    check_output_file(Path(path))
    quotes = Quotations(pipe.current, examples)
    content = _content(pipe, quotes)
    if not quotes.words:
        content["unquoted"] = MISSING if examples else "This report quotes none of the text."
    with atomic_file(Path(path)) as file:
        file.write(page("main", title, static("report.html"), content))
    return quotes


def _content(model: SenseTopicModel, quotes: Quotations) -> dict[str, Any]:
    fit, (columns, unit, sense_unit) = model.current, comparisons(model)
    index, ambiguous = word_rows(fit, quotes)
    fitted = [row.pop("fitted") for row in index]
    details = {
        "shares": {by: _shares(found, index[:ambiguous]) for by, found in columns.items()},
        "quotes": quotes.content(columns),
        "map": theme_points(fit) if fit.themes else {},
        "curves": [chart for name in CURVES if (chart := curve(fit, name))],
    }
    content = {
        "model": fit.id,
        # The browser keeps a reader's changes under this key, until the model itself has them.
        "key": f"{fit.id}-{zlib.crc32(to_json(model.edits).encode(errors='replace')):x}",
        "colours": COLOURS,
        "documents": fit.summary.documents,
        "words": index,
        "packSize": PACK,
        "ambiguous": ambiguous,
        "littleText": fit.inventory.too_little_text,
        "topics": _topics(fit, quotes),
        "themes": _themes(fit, quotes) if fit.themes else [],
        "codes": _codes(fit, quotes),
        "columns": {by: found.axis() for by, found in columns.items()},
        "unit": unit,
        "senseUnit": sense_unit,
        "details": pack(details),
    }
    return content | {"wordPacks": word_packs(fitted, _BUDGET - len(to_json(content)))}


def _items(view: Overlay, names: list[str], fitted: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The shown and the hidden, each with the `fitted` ones that it is made of."""
    return [
        {"id": one, "name": view.names.get(one, names[one]), "named": one in view.names}
        | {"hidden": one in view.hidden, "members": view.members(one)}
        | {"fitted": [fitted[member] for member in view.members(one)]}
        for one in view.ids + view.hidden
    ]


def _topics(fit: Fit, quotes: Quotations) -> list[dict[str, Any]]:
    rows, words = fit.topics.get_topics(), fit.vocabulary.words
    sizes = fit.topics.word_topic_counts.sum(axis=0, dtype=np.float64)
    leading = np.unique(np.argsort(-rows, axis=1, kind="stable")[:, :_WORDS])
    fitted = []
    for topic, (row, place) in enumerate(zip(rows, topic_places(fit), strict=True)):
        own = leading[np.argsort(-row[leading], kind="stable")]
        own = own[: max(np.sum(row[leading] > row.min() + 1e-5), _WORDS)].tolist()
        weights = list(zip([words[at] for at in own], numbers(row[own]), strict=True))
        fitted.append(
            {"size": sizes[topic] / sizes.sum(), "weights": weights, "floor": float(row.min())}
            | {"place": place, "quotes": quotes.of("topic", topic)}
        )
    items, coherence = _items(fit.overlays.topics, fit.topic_names, fitted), fit.summary.coherence
    for item in items:
        item["quality"] = numbers(coherence[item["id"]]) if len(item["members"]) == 1 else None
    return items


def _themes(fit: Fit, quotes: Quotations) -> list[dict[str, Any]]:
    themes = fit.theme_model
    fitted = [
        {"size": theme.share, "topics": main_shares(shares), "quotes": quotes.of("theme", theme.id)}
        for theme, shares in zip(themes.themes, themes.topic_shares, strict=True)
    ]
    items = _items(fit.overlays.themes, themes.names, fitted)
    for item in items:
        theme = themes.describe(item["members"])
        item |= {"words": theme.words, "quality": theme.stability, "base": themes.contents.total}
    return items


def _codes(fit: Fit, quotes: Quotations) -> list[dict[str, Any]]:
    codes, sample = fit.codebook.codes if fit.codebook else [], fit.summary.sample
    coded = sample.codes.shape[1] == len(codes)
    weights = sample.weights * (sample.codes >= 0).all(axis=1) * coded
    sizes = numbers(weights @ sample.codes / weights.sum()) if weights.any() else [0] * len(codes)
    fitted = [{"size": size, "quotes": quotes.of("code", at)} for at, size in enumerate(sizes)]
    items = _items(Overlay("code", range(len(codes))), [code.name for code in codes], fitted)
    for item, code in zip(items, codes, strict=True):
        item |= {"words": code.keywords, "quality": code.f1, "base": float(weights.sum())}
    return items


def topic_places(fit: Fit) -> list[list[float]]:
    """Each fitted topic's place on a map, by the Hellinger distances between them."""
    roots = np.sqrt(fit.topics.get_topics())
    return numbers(unit_square(layout(roots - roots.mean(axis=0))), 3)


def theme_points(fit: Fit) -> dict[int, list[list[float]]]:
    """By fitted theme, the places of its documents on a map."""
    themes, found = fit.theme_model, fit.theme_model.map
    points, owners = unit_square(found.points), themes.theme_of[found.subthemes]
    return {theme: numbers(points[owners == theme], 3) for theme in range(len(themes.names))}


def curve(fit: Fit, name: str) -> dict[str, Any] | None:
    """The chart of one of CURVES, or None if that model took no steps."""
    across, points = "sweep" if name == "likelihood" else "step", fit.curve(name)
    if not points:
        return None
    steps, values = zip(*points[:: -(-len(points) // _CURVE_POINTS)], strict=True)
    names = [f"{step:,}" for step in steps]
    axis = {"names": names, "titles": [f"{across} {one}" for one in names]}
    label, text = CURVES[name]
    return {"label": label, "text": text, "axis": axis, "series": [{"values": numbers(values, 4)}]}


def series(shares: Shares) -> dict[str, Any]:
    """The documents in each group, and by number each item's figures for those groups."""
    values, low, high = (numbers(table.T) for table in (shares.means, shares.low, shares.high))
    items = {
        number: {"values": values[at], "low": low[at], "high": high[at]}
        | {"q": numbers(shares.q_values[at])}
        | {"counts": None if shares.counts is None else shares.counts[:, at].tolist()}
        for at, number in enumerate(shares.ids)
    }
    return {"documents": shares.documents.tolist(), "items": items}


def _shares(found: GroupComparison, index: list[dict[str, Any]]) -> dict[str, Any]:
    shares = {kind: series(own) for kind, own in found.items.items()}
    compared = [(at, row["text"]) for at, row in enumerate(index) if row["text"] in found.words]
    words = {at: series(found.words[word]) for at, word in compared}
    return shares | ({"senses": words} if words else {})
