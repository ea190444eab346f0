"""Samples of bounded size from a corpus that may be memory-mapped."""

from collections.abc import Sequence

import numpy as np

from gensim_ext import EncodedCorpus

from .metadata import Groups

_GROUP_DOCUMENTS = 200  # Drawn from even the rarest group: enough for a share to within 7 points.
_EXTRA_DOCUMENTS = 4_000  # The most that all the groups of a column may add in this way.
_RAKINGS = 10  # Rounds in which the weights are scaled to each group's true size.
_PASSAGE = 50  # Known tokens; several windows, so that most words keep their neighbours.


def draw_documents(
    lengths: np.ndarray, size: int, columns: Sequence[Groups]
) -> tuple[np.ndarray, np.ndarray]:
    """Return about `size` non-empty documents, and the number that each stands for."""
    return draw_weighted(lengths > 0, size, columns)


def draw_weighted(
    weights: np.ndarray, size: int, columns: Sequence[Groups], seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return about `size` of the rows that stand for `weights` documents, and their new weights.

    Small groups get extra draws, so that a rare label's shares are not those of one document.
    """
    rates = np.full(len(weights), size / max(weights.sum(), 1), np.float32)
    for column in columns:
        totals = np.bincount(column.codes + 1, weights, len(column.names) + 1)
        quota = min(_GROUP_DOCUMENTS, _EXTRA_DOCUMENTS / len(totals))
        rates = np.maximum(rates, (quota / totals.clip(1))[column.codes + 1])
    chances = np.minimum(rates * weights, 1)
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(weights)) < chances)
    drawn = weights[rows] / chances[rows].astype(np.float64)
    for column in [*columns] * _RAKINGS:
        codes = column.codes[rows] + 1
        drawn *= np.bincount(column.codes + 1, weights)[codes] / np.bincount(codes, drawn)[codes]
    return rows, drawn


def gather(corpus: EncodedCorpus, documents: np.ndarray, max_tokens: int) -> EncodedCorpus:
    """Copy these documents. To fit `max_tokens`, the longest become evenly spaced passages."""
    places, offsets = gathered_places(corpus, documents, max_tokens)
    return EncodedCorpus(np.asarray(corpus.tokens[places]), offsets)


def gathered_places(
    corpus: EncodedCorpus, documents: np.ndarray, max_tokens: int
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the tokens that `gather` copies, and the offsets of the copy."""
    starts = corpus.offsets[documents]
    lengths = corpus.offsets[documents + 1] - starts
    kept = np.minimum(lengths, longest_kept(lengths, max_tokens))
    offsets = np.concatenate([[0], np.cumsum(kept)])
    steps = np.arange(offsets[-1]) - np.repeat(offsets[:-1], kept)
    gaps = (lengths - kept) // np.maximum((kept - 1) // _PASSAGE, 1)
    return np.repeat(starts, kept) + steps + steps // _PASSAGE * np.repeat(gaps, kept), offsets


def longest_kept(lengths: np.ndarray, max_tokens: int) -> int:
    """The greatest length to which documents can be cut so that they fit `max_tokens`."""
    ordered = np.sort(lengths)
    fair = (max_tokens - (np.cumsum(ordered) - ordered)) // np.arange(len(ordered), 0, -1)
    return max(int(fair.max(initial=1)), 1)
