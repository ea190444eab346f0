"""What the page shows of each word and its senses."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..senses import Sense
from .packs import encoded, pack
from .style import numbers
from .topics import unit_square

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics

_PACK = 100  # Words. The page opens a pack in a few milliseconds.
_LEAST_SHARE = 0.005  # A topic with less of a word's uses would be shown as 0%.
_TOPICS = 8  # For a sense; a few more than are shown, since merges add them up.
_INDEX_PART = 0.5  # Of the room, at most, for the list in which words are looked up.


def word_content(pipe: "SenseTopics", examples: bool, room: int) -> dict[str, Any]:
    """The ambiguous words, clearest first, then the others by frequency, in `room` bytes.

    All can be looked up, up to some 300,000. Their details follow in order while there is room.
    """
    inventory = pipe.inventory
    scores = dict(inventory.ambiguous_words())
    senses = {word: inventory.senses(word) for word in inventory.words}
    counts = {word: sum(sense.count for sense in own) for word, own in senses.items()}
    words = [*scores, *sorted(counts.keys() - scores, key=lambda word: (-counts[word], word))]
    named = {edit.get("rename_sense") for edit in pipe.edits}
    index: list[list[Any]] = [[word, counts[word]] for word in words]
    for row in index:
        own = senses[row[0]]
        if len(own) > 1 or own[0].label in named:
            row.append([[sense.number, sense.name, sense.label in named] for sense in own])
    sizes = np.cumsum([len(encoded(row)) + 1 for row in index])
    listed = max(int(np.searchsorted(sizes, room * _INDEX_PART)), 1)
    room -= sizes[listed - 1]

    packs = []
    for first in range(0, listed, _PACK):
        chosen = words[first : first + _PACK]
        packed = pack([_details(pipe, senses[word], named, examples) for word in chosen])
        room -= len(packed) + 3
        if room < 0:
            break
        packs.append(packed)
    return {
        "words": index[:listed],
        "ambiguous": len(scores),
        "wordPacks": packs,
        "packSize": _PACK,
    }


def _details(
    pipe: "SenseTopics", senses: list[Sense], named: set[Any], examples: bool
) -> list[dict[str, Any]]:
    details: list[dict[str, Any]] = [
        {
            "number": sense.number,
            "name": sense.name,
            "named": sense.label in named,
            "count": sense.count,
            "substitutes": sense.substitutes,
            "context": sense.context_words,
            # Cut here, because JavaScript counts characters differently.
            "examples": [
                [text[:start], text[start:end], text[end:]]
                for text, (start, end) in zip(sense.examples, sense.spans, strict=True)
                if examples
            ],
        }
        for sense in senses
    ]
    portrait = pipe.inventory.portrait(senses[0].word)
    if portrait is None:
        counts = pipe.hct.word_topic_counts[pipe.hct.id2word.token2id[senses[0].word]]
        details[0]["wordTopics"] = main_shares(counts / max(counts.sum(), 1))
        return details
    points = np.column_stack([unit_square(portrait.points), portrait.point_weights])
    for row, (own, sense) in enumerate(zip(details, senses, strict=True)):
        own["topics"] = main_shares(portrait.topics[row])
        own["zeta"] = main_shares(portrait.context_topics[row])
        uses = portrait.point_senses == sense.number
        own["points"] = numbers(points[uses], 2)
        if portrait.point_confidences is not None and uses.any():
            own["confidence"] = round(float(portrait.point_confidences[uses].mean()), 2)
    return details


def main_shares(shares: np.ndarray, limit: int = _TOPICS) -> list[tuple[int, float]]:
    """The number and the share of the largest few."""
    order = np.argsort(-shares, kind="stable")[:limit].tolist()
    return [(at, round(float(shares[at]), 3)) for at in order if shares[at] >= _LEAST_SHARE]
