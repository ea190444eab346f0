"""What the page shows of each word and its senses."""

from typing import Any

import numpy as np

from ..edits.overlay import Overlay
from ..model.fit import Fit
from .page import numbers, pack, unit_square
from .quotations import Quotations

PACK = 100  # Words. The page opens a pack in a few milliseconds.
_LEAST_SHARE = 0.005  # A topic with less than this would be shown as 0%.
_COMMON = 10  # Uses. What is like a rarer word may be what stands beside it in one text.


def word_index(fit: Fit) -> tuple[list[dict[str, Any]], int]:
    """A row for each word, and how many lead because they were split. The rest go by frequency."""
    rows = {}
    for word in fit.vocabulary.words:
        senses, view = fit.senses.senses(word), fit.overlays.senses.get(word)
        rows[word] = row = {"text": word, "uses": sum(one.count for one in senses)}
        if view or len(senses) > 1:
            view = view or Overlay("sense", range(len(senses)))
            row["senses"] = [
                {"number": one.number, "name": one.name, "named": one.number in view.names}
                | {"members": view.members(one.number)}
                for one in senses
            ]
    split = [rows.pop(word) for word, _ in fit.senses.unedited.ambiguous_words()]
    return split + sorted(rows.values(), key=lambda row: (-row["uses"], row["text"])), len(split)


def word_packs(fit: Fit, words: list[str], quotes: Quotations, room: int) -> list[str]:
    """The words' details in order, PACK to a pack, as far as they fit in `room` bytes."""
    packs = []
    for first in range(0, len(words), PACK):
        packed = pack([_fitted(fit, word, quotes) for word in words[first : first + PACK]])
        if (room := room - len(packed)) < 0:
            break
        packs.append(packed)
    return packs


def _fitted(fit: Fit, word: str, quotes: Quotations) -> dict[int, Any]:
    """By number, the word's senses before any merge."""
    portrait, view, found = fit.senses.unedited.portrait(word), fit.overlays.senses.get(word), {}
    for at, sense in enumerate(fit.senses.unedited.senses(word)):
        # Collocations come from several documents each, so they give none away.
        telling = bool(quotes.words) or sense.count >= _COMMON
        near = [[one.word, round(one.score, 3)] for one in sense.collocations]
        found[view.numbers[at] if view else at] = own = {
            "size": sense.count,
            "substitutes": sense.substitutes * telling,
            "near": near or [[one] for one in sense.context_words] * bool(quotes.words),
            "quotes": quotes.of("sense", word, at),
        }
        if portrait is None:
            counts = fit.topics.word_topic_counts[fit.vocabulary.token2id[word]]
            own["topics"] = main_shares(counts / max(counts.sum(), 1))
            continue
        uses = portrait.point_senses == at
        points = np.column_stack([unit_square(portrait.points), portrait.point_weights])
        own |= {"topics": main_shares(portrait.topics[at]), "points": numbers(points[uses], 2)}
        own["zeta"] = main_shares(portrait.context_topics[at])
        if portrait.point_confidences is not None and uses.any():
            own["confidence"] = float(portrait.point_confidences[uses].mean())
    return found


def main_shares(shares: np.ndarray) -> dict[int, float]:
    """By number, the shares that are large enough to show."""
    return {
        at: round(float(shares[at]), 4) for at in np.flatnonzero(shares >= _LEAST_SHARE).tolist()
    }
