"""All that the models make of a few uses of one word."""

from typing import NamedTuple

import numpy as np

from gensim_ext import EncodedCorpus

from .evidence import KeptText
from .features import Space
from .sampling import documents_of
from .source import ModelView

_KEPT_USES = 200  # They put a share within about seven points of the whole text's.


class Uses(NamedTuple):
    """float32, with a row for each use.

    Attributes:
        points: (n, W), in the space in which senses are assigned.
        weights: (n,), HCT's local sense weight μ.
        topics, context_topics: (n, K), under HCT and under JTW.
        vectors: (n, D), the contextual vectors.
    """

    points: np.ndarray
    weights: np.ndarray
    topics: np.ndarray
    context_topics: np.ndarray
    vectors: np.ndarray

    @classmethod
    def read(cls, view: ModelView, space: Space, rows: np.ndarray) -> "Uses":
        analysis, known = view.hct.analyze(view.known), np.searchsorted(view.places, rows)
        fields = (
            space.points(view, rows),
            analysis.sense_weights[known],
            analysis.token_topics[known],
            view.encoded(rows, "topics"),
            view.encoded(rows, "mean"),
        )
        return cls(*(np.array(field, np.float32) for field in fields))

    @classmethod
    def join(cls, parts: list["Uses"]) -> "Uses":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def kept_passages(
    kept: KeptText, word_id: int, num_words: int
) -> tuple[EncodedCorpus, np.ndarray, np.ndarray | None]:
    """Return the passages with a sample of a word's uses, its rows, and any encoder's vectors."""
    text = kept.text_for(num_words)
    uses = np.flatnonzero(text.tokens == word_id)
    uses = uses[:: max(1, -(-len(uses) // _KEPT_USES))]
    chosen, sizes = np.zeros(len(text), bool), np.diff(text.offsets)
    chosen[documents_of(text, uses)] = True
    rows = np.flatnonzero(np.repeat(chosen, sizes))
    batch = EncodedCorpus(text.tokens[rows], np.concatenate([[0], np.cumsum(sizes[chosen])]))
    inputs = kept.codes[rows] * kept.scales[rows, None] if kept.codes.shape[1] else None
    return batch, np.searchsorted(rows, uses), inputs
