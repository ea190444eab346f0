"""Encoding tokens on the CPU, without torch."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gensim_ext import EncodedCorpus

from .kernels import apply_heads, find_gaps, pool_windows
from .parameters import Weights, unit

_LANES = 16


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
    """Tokens and their neighbours, as rows of two tables; see `kernels.pool_windows`."""

    known: np.ndarray
    pivots: np.ndarray
    gaps: np.ndarray
    pivot: np.ndarray
    context: np.ndarray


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
    tokens = np.array(batch.tokens[order])
    gaps = find_gaps(tokens, np.array(batch.offsets))
    if not batch.ordered:
        gaps[order] = gaps.copy()
    if inputs is None:
        pivots = np.array(batch.tokens)
        return Windows(tokens[tokens >= 0], pivots, gaps, weights["pivot"], weights["context"])

    size = weights["pivot_map"].shape[1]
    pivot = np.empty((len(tokens), size), np.float32)
    context = np.zeros((len(tokens), size + 1), np.float32)
    # BLAS rounds differently for matrices of different heights, so each document goes alone.
    for start, stop in pairwise(batch.offsets):
        vectors = standardize(inputs[start:stop], weights["input_mean"])
        pivot[start:stop] = vectors @ weights["pivot_map"]
        context[start:stop, :size] = vectors @ weights["context_map"]
    rows = np.arange(len(tokens), dtype=np.int32)
    return Windows(rows[order][tokens >= 0], rows, gaps, pivot, context)


def pool(weights: Weights, windows: Windows) -> np.ndarray:
    """Return the encoder's linear path, (N, D): the mean before the hidden layer corrects it."""
    pooled = np.empty((len(windows.pivots), windows.pivot.shape[1]), np.float32)
    pool_windows(*windows, weights["distance"], weights["gains"], pooled)
    return pooled


def encode_windows(weights: Weights, windows: Windows) -> Encoding:
    """Return the posterior q(z | pivot, window) of Section 3.2, and ζ at its mean."""
    mean = pool(weights, windows)
    sigma = np.empty_like(mean)
    topics = np.empty((len(mean), weights["topic"].shape[1]), np.float32)
    layers = weights["hidden"], _padded(weights["posterior"]), _padded(weights["topic"])
    apply_heads(*layers, mean, sigma, topics)
    np.exp(sigma, out=sigma)
    np.exp(topics, out=topics)
    topics /= topics.sum(axis=1, keepdims=True)
    return Encoding(mean, sigma, topics)


def _padded(layer: np.ndarray) -> np.ndarray:
    """Add zero columns up to a whole number of vector registers, which spares a scalar tail."""
    rows, columns = layer.shape
    padded = np.zeros((rows, -(-columns // _LANES) * _LANES), np.float32)
    padded[:, :columns] = layer
    return padded
