"""Everything that the page shows, as JSON. All statistics are worked out here, and none there.

The lists are plain. Shares, excerpts and each word's senses are packed, which keeps the file small.
"""

import zlib
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis.contrast_records import WordDifference
from ..analysis.shares import OTHER
from ..corpus.metadata import MAX_PERIODS, UNITS, choose_unit, period_number, usable_units
from .comparisons import LABEL, GroupComparison, ItemShares, compare
from .packs import encoded, pack
from .style import COLOURS, numbers
from .topic_figures import CURVES, curve_points
from .topics import Topics, theme_numbers, unit_square
from .word_content import main_shares, word_content

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics

_BUDGET = 14_500_000  # Bytes. With the page's own code, the file stays under 15 MB.
_DETAILS_PART = 0.6  # Of the budget. Past this, the excerpts go without their longer passages.
_WORDS = 30  # For a topic; more than are shown, since a merge mixes them.
_THEME_TOPICS = 20  # Enough for each topic to find the themes that have 5% of it.
_MOST_PERIODS = 400  # A year of days; in a chart, each is then two pixels wide.
_PERIOD_VALUES = 100_000  # Periods × topics for one unit, which take about 0.7 MB.
_SENSE_PERIODS = 16  # The most over which a word's senses are compared.
_CLEAR = 0.05  # The q-value below which a word's senses are listed as differing.
_WORD_FINDINGS = 100  # The most words that are listed so.
_NAME_LENGTH = 100  # Characters of a label or an id.


def build_content(pipe: "SenseTopics", examples: bool) -> dict[str, Any]:
    summary, topics = pipe.summary, Topics.of(pipe, _WORDS)
    unit = choose_unit(summary.sample.dates.sizes)
    columns = _columns(pipe)
    sense_unit = _sense_unit(columns, unit)
    comparisons = {
        by: compare(pipe, topics, by, senses=by in (LABEL, sense_unit)) for by in columns
    }
    details: dict[str, Any] = {
        "shares": {by: _shares(found, pipe) for by, found in comparisons.items()},
        "excerpts": _excerpts(pipe, comparisons.get(LABEL)) if examples else [],
        "map": _document_map(pipe, examples),
        "curves": {
            curve: numbers(points)
            for curve in CURVES
            if (points := curve_points(pipe.hct, pipe.jtw, curve))
        },
    }
    packed = pack(details)
    if len(packed) > _DETAILS_PART * _BUDGET:
        brief = [excerpt | {"expanded": ""} for excerpt in details["excerpts"]]
        packed = pack(details | {"excerpts": brief})
    content = {
        "model": pipe.model_id,
        # The browser keeps a reader's changes under this key, until the model itself has them.
        "key": f"{pipe.model_id}-{zlib.crc32(encoded(pipe.edits)):x}",
        "colours": COLOURS,
        "documents": summary.documents,
        "vocabulary": len(pipe.inventory.words),
        "coverage": _coverage(pipe),
        "limits": _limits(pipe),
        "copies": summary.copies,
        "littleText": pipe.inventory.too_little_text,
        "numbered": {"topics": summary.num_topics, "themes": len(pipe.theme_view.numbers)},
        "topics": _topics(pipe, topics),
        "themes": _themes(pipe, examples),
        "columns": {by: _column(found, by) for by, found in comparisons.items()},
        "unit": unit,
        "senseUnit": sense_unit,
        "details": packed,
    }
    return content | word_content(pipe, examples, _BUDGET - len(encoded(content)))


def _columns(pipe: "SenseTopics") -> dict[str, int]:
    """The label and the units of time, shortest first, with their numbers of groups above one."""
    sample = pipe.summary.sample
    limit = min(max(_PERIOD_VALUES // pipe.summary.num_topics, MAX_PERIODS), _MOST_PERIODS)
    units = {*usable_units(sample.dates.sizes, limit), choose_unit(sample.dates.sizes)}
    sizes = {unit: len(sample.dates.by_period(unit).names) for unit in units}
    sizes = {LABEL: len(sample.labels.names)} | dict(sorted(sizes.items(), key=lambda p: -p[1]))
    return {by: size for by, size in sizes.items() if size > 1}


def _sense_unit(columns: dict[str, int], unit: str) -> str:
    """The unit of time for senses. Few documents use any one word, so it needs long periods."""
    longer = [one for one in UNITS[UNITS.index(unit) :] if one in columns] or [unit]
    return next((one for one in longer if columns.get(one, 0) <= _SENSE_PERIODS), longer[-1])


def _topics(pipe: "SenseTopics", topics: Topics) -> list[dict[str, Any]]:
    coherence = numbers(pipe.summary.coherence)
    places = numbers(unit_square(topics.bubbles(pipe.hct)[0]), 3)
    return [
        {
            "id": topic.id,
            "name": topic.name,
            "named": topic.id in pipe.topic_view.names,
            "members": topic.members,
            "share": round(topic.share, 6),
            "coherence": coherence[topic.id] if len(topic.members) == 1 else None,
            "words": topic.words,
            "weights": numbers(topic.probabilities, 5),
            "place": place,
        }
        for topic, place in zip(topics.shown, places, strict=True)
    ]


def _themes(pipe: "SenseTopics", examples: bool) -> list[dict[str, Any]]:
    if not pipe.theme_view.numbers:
        return []
    model, view = pipe.theme_model, pipe.theme_view
    sizes = np.array([theme.share for theme in model.themes]) + 1e-9

    def mix(members: list[int]) -> np.ndarray:
        return np.average(model.topic_shares[members], axis=0, weights=sizes[members])

    return [
        {
            "id": theme.id,
            "name": theme.name,
            "named": theme.id in view.names,
            "members": view.members(theme.id),
            "share": round(theme.share, 6),
            "words": theme.words,
            "topics": main_shares(mix(view.members(theme.id)), _THEME_TOPICS),
            "examples": theme.examples if examples else [],
        }
        for theme in pipe.themes
    ]


def _document_map(pipe: "SenseTopics", examples: bool) -> dict[str, Any] | None:
    if not pipe.theme_view.numbers:
        return None
    found = pipe.theme_model.map
    xs, ys = numbers(unit_square(found.points).T, 3)
    members, texts = theme_numbers(pipe, found.subthemes).tolist(), [""] * len(xs)
    return {"xs": xs, "ys": ys, "members": members, "texts": texts if examples else [""] * len(xs)}


def _excerpts(pipe: "SenseTopics", labels: GroupComparison | None) -> list[dict[str, Any]]:
    """Those of all topics, best first."""
    summary = pipe.summary
    pairs = [(topic, one) for topic, own in enumerate(summary.excerpts) for one in own]
    pairs.sort(key=lambda pair: -pair[1].score)
    themes = theme_numbers(pipe, np.array([one.subtheme for _, one in pairs], np.int64)).tolist()
    keys, name = set(labels.keys if labels else ()), summary.label_name or LABEL
    return [
        {
            "topic": topic,
            "theme": theme,
            "text": one.text,
            "expanded": one.expanded,
            "share": round(one.share, 3),
            "label": one.label and (one.label if one.label in keys else OTHER)[:_NAME_LENGTH],
            "source": [
                (one.id or f"Document {one.number + 1:,}")[:_NAME_LENGTH],
                one.label and f"{name}: {one.label[:_NAME_LENGTH]}",
                one.date,
            ],
        }
        for (topic, one), theme in zip(pairs, themes, strict=True)
    ]


def _column(found: GroupComparison, by: str) -> dict[str, Any]:
    column: dict[str, Any] = {
        name: [text[:_NAME_LENGTH] for text in getattr(found, name)]
        for name in ("keys", "names", "titles")
    }
    column |= {"name": found.name, "ordered": found.ordered, "documents": found.documents.tolist()}
    if by != LABEL:
        column |= {"unit": by, "numbers": list(map(period_number, found.keys))}
    return column


def _shares(found: GroupComparison, pipe: "SenseTopics") -> dict[str, Any]:
    shares: dict[str, Any] = {"topics": _series(found.topics)}
    if found.themes:
        shares["themes"] = _series(found.themes)
    if found.contrast and (words := found.contrast.senses):
        clear = [word for word in words if word.q_value < _CLEAR][:_WORD_FINDINGS]
        named = {edit.get("rename_sense") for edit in pipe.edits}
        shares["senses"] = [_word_finding(word, found.keys, named) for word in clear]
        shares["testedWords"] = len(words)
    return shares


def _series(shares: ItemShares) -> dict[int, Any]:
    means, low, high = (numbers(values.T) for values in (shares.means, shares.low, shares.high))
    overall, effects = numbers(shares.overall), numbers(shares.effects)
    q_values = numbers(shares.q_values, 6)
    return {
        number: {"shares": means[at], "overall": overall[at]}
        | {"low": low[at], "high": high[at], "effect": effects[at], "q": q_values[at]}
        for at, number in enumerate(shares.ids)
    }


def _word_finding(word: WordDifference, keys: list[str], named: set[Any]) -> dict[str, Any]:
    senses = []
    for sense in word.senses:
        low, high = numbers(
            np.transpose([sense.intervals.get(key) or [np.nan] * 2 for key in keys])
        )
        senses.append(
            {"id": sense.label, "number": int(sense.label.rpartition("#")[2])}
            | {"name": sense.name, "named": sense.label in named, "low": low, "high": high}
            | {"shares": numbers([sense.shares.get(key) for key in keys])}
        )
    documents = [word.counts.get(key, 0) for key in keys]
    found = {"word": word.word, "lead": word.label, "q": round(word.q_value, 6)}
    return found | {"documents": documents, "senses": senses}


def _coverage(pipe: "SenseTopics") -> str:
    summary = pipe.summary
    text = (
        f"The documents hold {summary.tokens:,} words and punctuation marks, of which "
        f"{summary.known_tokens:,} are counted towards topics. "
    )
    if summary.scored_tokens < summary.known_tokens:
        text += f"Coherence comes from a sample of {summary.scored_tokens:,} of those. "
    return text + _limits(pipe)


def _limits(pipe: "SenseTopics") -> str:
    """What the shares by label and date rest on."""
    sample = pipe.summary.sample
    if sample.pooled.any():
        return (
            "This model was saved with each group's mean alone. Fit it again for intervals, tests "
            "and more periods."
        )
    text = (
        "Every document counts once, whatever its length, and even if it has no known word. Copies "
        "or parts of one text make a difference look surer than it is."
    )
    if (sample.weights > 1).any():
        text += f" Shares are estimated from a sample of {len(sample):,} documents."
    return text * (len(sample) > 0)
