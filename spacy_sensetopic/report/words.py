"""What the page shows of each word and its senses."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..edits.overlay import Overlay
from ..model.fit import Fit
from ..senses import Sense
from .page import numbers, pack, unit_square
from .quotations import Quotations

PACK = 100  # Words. The page opens a pack in a few milliseconds.
_LEAST_SHARE = 0.005  # A topic with less than this would be shown as 0%.
_COMMON = 10  # Uses. What is like a rarer word may be what stands beside it in one text.


def word_rows(fit: Fit, quotes: Quotations) -> tuple[list[dict[str, Any]], int]:
    """A row for each word, and how many lead because they were split. The rest go by frequency."""
    rows: dict[str, Any] = {}
    split = dict(fit.senses.unedited.ambiguous_words())
    for word in fit.vocabulary.words:
        senses = fit.senses.unedited.senses(word, num_examples=0)
        view = fit.overlays.senses.get(word) or Overlay("sense", range(len(senses)))
        portrait = fit.senses.unedited.portrait(word) if word in split else None
        fitted = dict(zip(view.numbers, _fitted(fit, senses, portrait, quotes), strict=True))
        rows[word] = {"text": word, "uses": sum(one.count for one in senses), "fitted": fitted}
        if view.names or len(senses) > 1:
            rows[word]["senses"] = [
                {"number": one.number, "name": one.name, "named": one.number in view.names}
                | {"members": view.members(one.number)}
                for one in fit.senses.senses(word, num_examples=0)
            ]
    leading = [rows.pop(word) for word in split]
    return leading + sorted(rows.values(), key=lambda row: (-row["uses"], row["text"])), len(split)


def word_packs(fitted: list[Any], room: int) -> list[str]:
    """The words' details in order, PACK to a pack, as far as they fit in `room` bytes."""
    packs = [pack(fitted[first : first + PACK]) for first in range(0, len(fitted), PACK)]
    return packs[: np.searchsorted(np.cumsum(list(map(len, packs))), room)]


def _fitted(fit: Fit, senses: list[Sense], portrait: Any, quotes: Quotations) -> Iterator[Any]:
    """The details of each of a word's senses before any merge."""
    for at, sense in enumerate(senses):
        # Collocations come from several documents each, so they give none away.
        telling = bool(quotes.words) or sense.count >= _COMMON
        near = [[one.word, round(one.score, 3)] for one in sense.collocations]
        own: dict[str, Any] = {
            "size": sense.count,
            "substitutes": sense.substitutes * telling,
            "near": near or [[one] for one in sense.context_words] * bool(quotes.words),
            "quotes": quotes.of("sense", sense.word, at),
        }
        if portrait is None:
            counts = fit.topics.word_topic_counts[fit.vocabulary.token2id[sense.word]]
            yield own | {"topics": main_shares(counts / max(counts.sum(), 1))}
            continue
        uses = portrait.point_senses == at
        points = np.column_stack([unit_square(portrait.points), portrait.point_weights])
        own |= {"topics": main_shares(portrait.topics[at]), "points": numbers(points[uses], 2)}
        if portrait.point_confidences is not None and uses.any():
            own["confidence"] = float(portrait.point_confidences[uses].mean())
        yield own | {"zeta": main_shares(portrait.context_topics[at])}


def main_shares(shares: np.ndarray) -> dict[int, float]:
    """By number, the shares that are large enough to show."""
    shown = np.flatnonzero(shares >= _LEAST_SHARE)
    return dict(zip(shown.tolist(), shares[shown].astype(float).round(4).tolist(), strict=True))
