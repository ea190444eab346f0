"""What the encoder reads around each token: a wide bag of topic words, and neighbours in order."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gensim_ext import EncodedCorpus
from gensim_ext.runtime.vectors import unit

from .parameters import EDGE_ROW, FIRST_FILLER_ROW, UNKNOWN_ROW, Weights

UNKNOWN_PIVOT, COMMON_PIVOT = -1, -2
ALL = slice(None)
# The most frequent fillers, such as "the", are half of a text and have no senses to tell apart.
# They get their bag alone, which halves the encoder's work.
_COMMON_FILLERS = 48


class Windows(NamedTuple):
    """Tokens and their neighbours, as rows of the word tables.

    Attributes:
        known: the context row of each topic word, documents end to end.
        pivots: (N,), each token's pivot row, or COMMON_PIVOT for the most frequent fillers,
            or else UNKNOWN_PIVOT.
        gaps: (N, 4). With a, b, c, d = gaps[i], token i has `known[a:b]` before it in its
            document and `known[c:d]` after it.
        near: (N, any), the rows of "neighbours" on each side, if the model has them.
        tables: over an encoder, this batch's own "pivot" and "context" tables.
    """

    known: np.ndarray
    pivots: np.ndarray
    gaps: np.ndarray
    near: np.ndarray | None = None
    tables: Weights | None = None

    def take(self, rows: Any) -> "Windows":
        """Return the windows of some of the tokens."""
        near = None if self.near is None else self.near[rows]
        return self._replace(pivots=self.pivots[rows], gaps=self.gaps[rows], near=near)


def neighbour_rows(
    text: EncodedCorpus, num_terms: int, num_fillers: int, side: int, chosen: Any = ALL
) -> np.ndarray:
    """Return int32 (chosen tokens, 2 · side), left to right. A bag's neighbours are unknown."""
    ids = np.asarray(text.tokens)
    if not (text.ordered and len(ids)):
        return np.full((len(ids[chosen]), 2 * side), UNKNOWN_ROW, np.int32)
    # The documents end to end, with edges before, between and after them.
    places = np.arange(len(ids)) + side * np.arange(len(text)).repeat(np.diff(text.offsets))
    rows = np.full(places[-1] + 2 * side + 1, EDGE_ROW, np.int32)
    shift = np.where(ids < num_terms, num_fillers, -num_terms) + FIRST_FILLER_ROW
    rows[places + side] = np.where(ids < 0, UNKNOWN_ROW, ids + shift)
    places = places[chosen]
    return np.column_stack([rows[at:].take(places) for at in range(2 * side + 1) if at != side])


def standardize(inputs: np.ndarray, input_mean: np.ndarray) -> np.ndarray:
    """Centre an encoder's vectors by direction: those of a transformer share a narrow cone."""
    return unit(unit(np.asarray(inputs, np.float32)) - input_mean)


def bag_order(corpus: EncodedCorpus) -> np.ndarray:
    """Return a shuffle within each document that depends on the document's length alone.

    A bag lists its words by id, so its neighbours mean nothing. After this shuffle a window is a
    sample of the rest of the document.
    """
    lengths = np.diff(corpus.offsets)
    place = np.arange(len(corpus.tokens)) - np.repeat(corpus.offsets[:-1], lengths)
    key = (place + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.lexsort((key, np.repeat(np.arange(len(corpus)), lengths)))


def find_windows(
    weights: Weights,
    text: EncodedCorpus,
    inputs: np.ndarray | None,
    near: np.ndarray | None = None,
    chosen: Any = ALL,
) -> Windows:
    """Return the chosen tokens' windows, over the word tables or over projected encoder vectors.

    `near` gives those tokens' neighbours, where `text` has lost its fillers.
    """
    num_terms = len(weights["beta"])
    pivots = np.where(text.tokens < num_terms, text.tokens, np.int32(COMMON_PIVOT))
    pivots[text.tokens >= num_terms + _COMMON_FILLERS] = UNKNOWN_PIVOT
    order: Any = ALL if text.ordered else bag_order(text)
    shuffled, lengths = pivots[order], np.diff(text.offsets)
    seen = np.concatenate([[0], np.cumsum(shuffled >= 0)])
    documents = np.arange(len(text)).repeat(lengths)[chosen]
    places, ends = chosen if text.ordered else np.argsort(order)[chosen], seen[text.offsets]
    gaps = np.column_stack(
        [ends[documents], seen[:-1][places], seen[1:][places], ends[1:][documents]]
    )
    if near is None and "neighbours" in weights:
        rows, width = weights["neighbours"].shape
        side = (len(weights["slot_hidden"]) - len(weights["slot_linear"])) // (2 * width)
        near = neighbour_rows(text, num_terms, rows - num_terms - FIRST_FILLER_ROW, side, chosen)
    if inputs is None:
        return Windows(shuffled[shuffled >= 0], pivots[chosen], gaps, near)

    size = weights["pivot_map"].shape[1]
    pivot = np.empty((len(pivots), size), np.float32)
    context = np.zeros((len(pivots), size + 1), np.float32)
    # BLAS rounds differently for matrices of different heights, so each document goes alone.
    for start, stop in pairwise(text.offsets):
        vectors = standardize(inputs[start:stop], weights["input_mean"])
        pivot[start:stop] = vectors @ weights["pivot_map"]
        context[start:stop, :size] = vectors @ weights["context_map"]
    own, tables = np.arange(len(pivots), dtype=np.int32), {"pivot": pivot, "context": context}
    return Windows(own[order][shuffled >= 0], own[chosen], gaps, None, tables)
