"""Everything that the page shows, as JSON.

The lists are plain. Each topic's figures, and each word's senses and figures, are gzipped in packs
that the page opens on demand, which keeps the file small and quick to load.
"""

import base64
import gzip
import json
from typing import TYPE_CHECKING, Any

import numpy as np

from ..senses import Sense
from ..summary.excerpts import Excerpt
from . import sense_figures, topic_figures
from .style import COLOURS, numbers
from .topics import Topics, map_positions

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics

_PACK = 50
# With Plotly's own 5 MB, this keeps the file under 15 MB.
_BUDGET = 9_700_000
_WORD_TOPICS = 3


def to_json(value: Any) -> str:
    """JSON that is safe inside a script element, where only "<" can start markup."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def build_content(pipe: "SenseTopics", examples: bool) -> dict[str, Any]:
    summary, topics = pipe.summary, Topics.of(pipe.hct)
    labels, periods = summary.labels, summary.periods
    # One group has nothing to be compared with.
    has_labels, has_dates = len(labels.names) > 1, len(periods.names) > 1
    overview = {
        "map": topic_figures.topic_map(topics, map_positions(pipe.hct)),
        "labels": topic_figures.by_label(topics, labels) if has_labels else None,
        "time": topic_figures.over_time(topics, periods) if has_dates else None,
    } | {curve: topic_figures.training(pipe.hct, pipe.jtw, curve) for curve in topic_figures.CURVES}
    figures = [
        {
            "words": topic_figures.topic_words(topics, topic),
            "labels": topic_figures.topic_by_label(labels, topic) if has_labels else None,
            "time": topic_figures.over_time(topics, periods, topic) if has_dates else None,
        }
        for topic in range(summary.num_topics)
    ]
    content = {
        "colours": COLOURS,
        "packSize": _PACK,
        "documents": summary.documents,
        "tokens": summary.tokens,
        "knownTokens": summary.known_tokens,
        "scoredTokens": summary.scored_tokens,
        "sampledDocuments": summary.sampled_documents,
        "unit": summary.unit,
        "heatmapTopics": topic_figures.HEATMAP_TOPICS,
        "overview": overview,
        "topics": [
            {
                "label": topics.label(topic),
                "share": round(float(topics.shares[topic]), 6),
                "coherence": coherence,
                "words": topics.words[topic],
                "excerpts": list(map(_excerpt, summary.excerpts[topic] if examples else [])),
            }
            for topic, coherence in enumerate(numbers(summary.coherence))
        ],
        "topicPacks": [_pack(figures[at : at + _PACK]) for at in range(0, len(figures), _PACK)],
    }
    return content | _words(pipe, topics, examples, _BUDGET - _size(content))


def _words(pipe: "SenseTopics", topics: Topics, examples: bool, room: int) -> dict[str, Any]:
    """The ambiguous words, clearest first, then the others by frequency.

    All can be looked up. Their senses and plots follow in that order, while there is room.
    """
    inventory = pipe.inventory
    scores = dict(inventory.ambiguous_words())
    senses = {word: inventory.senses(word) for word in inventory.words}
    counts = {word: sum(sense.count for sense in own) for word, own in senses.items()}
    words = [*scores, *sorted(counts.keys() - scores, key=lambda word: (-counts[word], word))]
    ids, vectors = pipe.hct.id2word.token2id, pipe.hct.global_vectors
    index = [
        [
            word,
            counts[word],
            len(senses[word]),
            _main_topics(vectors[ids[word]]),
            _hint(senses[word]),
        ]
        for word in words
    ]
    room -= _size(index)
    packs = []
    for first in range(0, len(words), _PACK):
        chosen = words[first : first + _PACK]
        pack = _pack([_details(pipe, senses[word], topics, examples) for word in chosen])
        room -= len(pack) + 3
        if room < 0:
            break
        packs.append(pack)
    return {"words": index, "ambiguous": len(scores), "wordPacks": packs}


def _hint(senses: list[Sense]) -> str:
    shown = 2 if len(senses) == 2 else 1
    return " | ".join(", ".join(sense.context_words[:shown]) for sense in senses) * (
        len(senses) > 1
    )


def _details(
    pipe: "SenseTopics", senses: list[Sense], topics: Topics, examples: bool
) -> dict[str, Any]:
    # A word too rare to cluster has neither context words nor examples.
    described = len(senses) > 1 or senses[0].context_words or senses[0].examples
    details: dict[str, Any] = {"senses": [_sense(sense, examples) for sense in senses if described]}
    if portrait := pipe.inventory.portrait(senses[0].word):
        details["scatter"] = sense_figures.scatter(senses, portrait)
        details["weights"] = sense_figures.weights(senses, portrait)
        for model in sense_figures.MODELS:
            rows = sense_figures.topic_rows(portrait, model)
            details[model] = sense_figures.topic_bars(senses, *rows, topics)
    return details


def _main_topics(vector: np.ndarray) -> list[int]:
    """Topic, percentage, topic, percentage..., for those that have a tenth of the word or more."""
    top = np.argsort(-vector, kind="stable")[:_WORD_TOPICS].tolist()
    top = top[:1] + [topic for topic in top[1:] if vector[topic] >= 0.1]
    return [value for topic in top for value in (topic, round(100 * float(vector[topic])))]


def _sense(sense: Sense, examples: bool) -> list[Any]:
    # Cut here, because JavaScript counts characters differently.
    sentences = [
        [text[:start], text[start:end], text[end:]]
        for text, (start, end) in zip(sense.examples, sense.spans, strict=True)
    ]
    return [sense.count, sense.context_words, sentences if examples else []]


def _excerpt(excerpt: Excerpt) -> dict[str, Any]:
    name = f"Document {excerpt.number + 1:,}" if excerpt.id is None else excerpt.id
    source = [cell[:100] for cell in (name, excerpt.label, excerpt.date) if cell]
    return {"text": excerpt.text, "share": round(excerpt.share, 3), "source": source}


def _encoded(value: Any) -> bytes:
    return to_json(value).encode(errors="backslashreplace")


def _size(value: Any) -> int:
    return len(_encoded(value))


def _pack(items: list[Any]) -> str:
    return base64.b64encode(gzip.compress(_encoded(items), 6, mtime=0)).decode()
