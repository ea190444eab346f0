"""Encoding tokens on the CPU, without torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gensim_ext import EncodedCorpus

from .kernels import (
    LOG_SIGMA_LIMIT,
    dense,
    find_gaps,
    normalize_rows,
    pool_windows,
    subtract_maxima,
)
from .lanes import padded
from .parameters import Weights, unit

# Tokens whose intermediate rows stay in the processor's cache together.
_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Encoding:
    """The posterior of each token, as float32 arrays with a row for every input token.

    Attributes:
        mean: (N, D), the contextual vector μ.
        sigma: (N, D), the standard deviation σ.
        topics: (N, K), the topic distribution ζ at the mean (Equation 6).
    """

    mean: np.ndarray
    sigma: np.ndarray
    topics: np.ndarray


class Windows(NamedTuple):
    """Tokens and their neighbours, as rows of the pivot and context tables.

    Attributes:
        known: the context row of each known token, documents end to end.
        pivots: (N,), each token's pivot row, or -1 for none.
        gaps: (N, 4). With a, b, c, d = gaps[i], token i has `known[a:b]` before it in its
            document and `known[c:d]` after it.
        tables: over a front end, this batch's own "pivot" and "context" tables.
    """

    known: np.ndarray
    pivots: np.ndarray
    gaps: np.ndarray
    tables: Weights | None


def standardize(inputs: np.ndarray, input_mean: np.ndarray) -> np.ndarray:
    """Centre a front end's vectors by direction: those of a transformer share a narrow cone."""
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


def find_windows(weights: Weights, batch: EncodedCorpus, inputs: np.ndarray | None) -> Windows:
    """Return each token's window, over the word tables or over projected front-end vectors."""
    order = slice(None) if batch.ordered else bag_order(batch)
    tokens, gaps = np.array(batch.tokens[order]), np.empty((len(batch.tokens), 4), np.int64)
    find_gaps(tokens, np.array(batch.offsets), gaps)
    if not batch.ordered:
        gaps[order] = gaps.copy()
    if inputs is None:
        return Windows(tokens[tokens >= 0], np.array(batch.tokens), gaps, None)

    size = weights["pivot_map"].shape[1]
    pivot = np.empty((len(tokens), size), np.float32)
    context = np.zeros((len(tokens), size + 1), np.float32)
    # BLAS rounds differently for matrices of different heights, so each document goes alone.
    for start, stop in pairwise(batch.offsets):
        vectors = standardize(inputs[start:stop], weights["input_mean"])
        pivot[start:stop] = vectors @ weights["pivot_map"]
        context[start:stop, :size] = vectors @ weights["context_map"]
    rows = np.arange(len(tokens), dtype=np.int32)
    return Windows(rows[order][tokens >= 0], rows, gaps, {"pivot": pivot, "context": context})


class CPUEncoder:
    """The encoder's arrays, laid out for the kernels. Threads may share one."""

    def __init__(self, weights: Weights) -> None:
        self._size, self._num_topics = len(weights["topic"]) - 1, weights["topic"].shape[1]
        self._tables = _lay_out(weights) if "pivot" in weights else ()
        self._constants = weights["distance"], weights["gains"]
        self._hidden, self._topic = padded(weights["hidden"]), padded(weights["topic"])
        self._correction, self._log_sigma = map(padded, np.hsplit(weights["posterior"], 2))

    def __call__(self, windows: Windows) -> Encoding:
        """Return the posterior q(z | pivot, window) of Section 3.2, and ζ at its mean."""
        count, size, num_topics = len(windows.pivots), self._size, self._num_topics
        mean, sigma, topics = (np.empty((count, n), np.float32) for n in (size, size, num_topics))
        layers = self._hidden, self._log_sigma, self._topic
        rooms = [np.empty((min(count, _BLOCK), layer.shape[1]), np.float32) for layer in layers]
        for rows, vectors in self._pooled_blocks(windows):
            units, log_sigma, logits = (room[: len(vectors)] for room in rooms)
            dense(self._hidden, vectors, False, 0.0, np.inf, units)
            dense(self._correction, units, True, -np.inf, np.inf, vectors)
            dense(self._log_sigma, units, False, -LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT, log_sigma)
            dense(self._topic, vectors, False, -np.inf, np.inf, logits)
            subtract_maxima(logits, num_topics)
            mean[rows] = vectors[:, :size]
            sigma[rows] = np.exp(log_sigma, out=log_sigma)[:, :size]
            topics[rows] = np.exp(logits, out=logits)[:, :num_topics]
            normalize_rows(topics[rows])
        return Encoding(mean, sigma, topics)

    def pool(self, windows: Windows) -> np.ndarray:
        """Return the linear path (N, D): the mean before the hidden layer corrects it."""
        pooled = np.empty((len(windows.pivots), self._size), np.float32)
        for rows, vectors in self._pooled_blocks(windows):
            pooled[rows] = vectors[:, : self._size]
        return pooled

    def _pooled_blocks(self, windows: Windows) -> Iterator[tuple[slice, np.ndarray]]:
        tables = self._tables if windows.tables is None else _lay_out(windows.tables)
        count, neighbours = len(windows.pivots), 2 * len(self._constants[0])
        rooms = np.empty(neighbours, np.int32), np.empty((2, neighbours), np.float32)
        block = np.empty((min(count, _BLOCK), tables[0].shape[1]), np.float32)
        for start in range(0, count, _BLOCK):
            rows, out = slice(start, start + _BLOCK), block[: count - start]
            tokens = windows.known, windows.pivots[rows], windows.gaps[rows]
            pool_windows(*tokens, *tables, *self._constants, *rooms, out)
            yield rows, out


def _lay_out(tables: Weights) -> tuple[np.ndarray, ...]:
    context = tables["context"]
    return padded(tables["pivot"]), padded(context[:, :-1]), context[:, -1].copy()
