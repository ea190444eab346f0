"""A batch of text, and what the models make of chosen tokens in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_ext import EncodedCorpus
from gensim_ext.runtime.lazy import cached

OUTSIDE = -2
_REACH = 8  # Tokens on each side that count towards a use's amount of context.
_HALF_AMOUNT = 2.0  # With this many topic words among those, a use has half the amount.
_FILLER_WEIGHT = 0.25  # What a stop word or a mark counts for, where a topic word counts 1.
_HCT_REACH = 24  # Topic words on each side of a use that HCT is shown, for its plotted topics.


@dataclass(eq=False)
class ModelView:
    """What is not given is computed when it is needed.

    Attributes:
        text: ids below `num_words` are topic words, and higher ones are JTW's fillers.
    """

    text: EncodedCorpus
    num_words: int
    hct: Any
    jtw: Any
    analysis: Any = None
    encoding: Any = None
    inputs: Any = None
    _latest: tuple[Any, Any] = (None, None)  # Several readers ask for the same rows in turn.

    @cached
    def places(self) -> np.ndarray:
        """The rows of the topic words."""
        return np.flatnonzero((self.text.tokens >= 0) & (self.text.tokens < self.num_words))

    @cached
    def known(self) -> EncodedCorpus:
        """The topic words alone."""
        offsets = np.searchsorted(self.places, self.text.offsets)
        return EncodedCorpus(np.asarray(self.text.tokens[self.places]), offsets)

    def sense_vectors(self, rows: np.ndarray) -> np.ndarray:
        """Return HCT's sense vectors of these topic words."""
        given = getattr(self.analysis, "sense_vectors", None)
        if given is None and self.hct is not None:
            return self._known_vectors[np.searchsorted(self.places, rows)]
        return self._checked(given, "analysis=hct.analyze(batch)")[rows]

    @cached
    def _known_vectors(self) -> np.ndarray:
        return self.hct.analyze(self.known).sense_vectors

    def topics(self, rows: np.ndarray) -> np.ndarray:
        """Return HCT's topics for these topic words, and in a last column their weights μ."""
        known, positions = self.known, np.searchsorted(self.places, rows)
        documents, size = documents_of(known, positions), len(known.tokens) + 1
        low = np.maximum(known.offsets[documents], positions - _HCT_REACH)
        high = np.minimum(known.offsets[documents + 1], positions + _HCT_REACH + 1)
        depth = np.bincount(low, minlength=size) - np.bincount(high, minlength=size)
        near = np.flatnonzero(np.cumsum(depth))
        offsets = np.unique(np.searchsorted(near, known.offsets))
        found = self.hct.analyze(EncodedCorpus(known.tokens[near], offsets))
        own = np.searchsorted(near, positions)
        return np.column_stack([found.token_topics[own], found.sense_weights[own].clip(0, 1)])

    def encoded(self, rows: np.ndarray, field: str) -> np.ndarray:
        """Return a field of JTW's `Encoding` at these rows."""
        if self.encoding is None and self.jtw is not None and self.jtw.input_width is None:
            if self._latest[0] is not rows:
                self._latest = rows, self.jtw.encode_at(self.text, rows)
            return getattr(self._latest[1], field)
        given = self.inputs if field == "inputs" else None
        if given is None and self.encoding is None and self.inputs is not None:
            self.encoding = self.jtw.encode(self.text, np.asarray(self.inputs, np.float32))
        given = getattr(self.encoding, field, None) if given is None else given
        found = self._checked(given, "encoding=jtw.encode(batch, inputs)")[rows]
        return np.asarray(found, np.float32)

    def amounts(self, rows: np.ndarray) -> np.ndarray:
        """Return how much context each row has: 0 for none, and nearly 1 in a full sentence."""
        near = self.neighbours(rows, np.arange(-_REACH, _REACH + 1))
        weights = np.where((near >= 0) & (near < self.num_words), 1, _FILLER_WEIGHT)
        totals = (weights * (near != OUTSIDE) * (near != near[:, _REACH, None])).sum(axis=1)
        return (totals / (totals + _HALF_AMOUNT)).astype(np.float32)

    def bounds(self, rows: np.ndarray) -> np.ndarray:
        """Return (2, rows): where each row's document begins, and where it ends."""
        return np.asarray(self.text.offsets[documents_of(self.text, rows) + np.array([[0], [1]])])

    def neighbours(self, rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return (rows, steps), the tokens so far from each row, or `OUTSIDE` its document."""
        others, (lows, highs) = rows[:, None] + steps, self.bounds(rows)[..., None]
        inside = (others >= lows) & (others < highs)
        return np.where(inside, self.text.tokens.take(others, mode="clip"), OUTSIDE)

    def _checked(self, outputs: Any, call: str) -> np.ndarray:
        if outputs is None or len(outputs) != len(self.text.tokens):
            raise ValueError(
                f"These senses need a vector for each of the batch's {len(self.text.tokens):,} "
                f"tokens, and got {0 if outputs is None else len(outputs):,}. Pass {call}."
            )
        return outputs


def documents_of(corpus: EncodedCorpus, positions: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.asarray(corpus.offsets), positions, "right") - 1


def check_corpus(corpus: EncodedCorpus) -> None:
    if not isinstance(corpus, EncodedCorpus):
        raise TypeError(
            f"Senses take an EncodedCorpus, not a {type(corpus).__name__}. Convert texts with "
            "jtw.read(token_lists)."
        )
    if not corpus.ordered:
        raise ValueError("Senses need word order, which bags of words lack. Pass token lists.")
