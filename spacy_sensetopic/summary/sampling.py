"""Samples of bounded size from a corpus that may be memory-mapped."""

from collections.abc import Sequence

import numpy as np

from gensim_ext import EncodedCorpus

from .metadata import Column

_GROUP_DOCUMENTS, _EXTRA_DOCUMENTS = 200, 4_000  # For one group, and for a column's together.
_PASSAGE = 50


def draw_documents(
    lengths: np.ndarray, size: int, columns: Sequence[Column]
) -> tuple[np.ndarray, np.ndarray]:
    """Return about `size` non-empty documents, and the number that each stands for.

    Small groups get extra draws, so that a rare label's shares are not those of one document.
    """
    used = lengths > 0
    chances = np.full(len(lengths), size / max(used.sum(), 1), np.float32)
    for column in columns:
        counts = np.bincount(column.codes[used] + 1, minlength=len(column.names) + 1)
        quota = min(_GROUP_DOCUMENTS, _EXTRA_DOCUMENTS / len(counts))
        chances = np.maximum(chances, (quota / counts.clip(1))[column.codes + 1])
    draws = np.random.default_rng(0).random(len(lengths))
    documents = np.flatnonzero(used & (draws < chances))
    return documents, 1 / np.minimum(chances[documents], 1)


def gather(corpus: EncodedCorpus, documents: np.ndarray, max_tokens: int) -> EncodedCorpus:
    """Copy these documents. To fit `max_tokens`, the longest become evenly spaced passages."""
    starts = corpus.offsets[documents]
    lengths = corpus.offsets[documents + 1] - starts
    kept = np.minimum(lengths, _longest(lengths, max_tokens))
    offsets = np.concatenate([[0], np.cumsum(kept)])
    steps = np.arange(offsets[-1]) - np.repeat(offsets[:-1], kept)
    gaps = (lengths - kept) // np.maximum((kept - 1) // _PASSAGE, 1)
    places = np.repeat(starts, kept) + steps + steps // _PASSAGE * np.repeat(gaps, kept)
    return EncodedCorpus(np.asarray(corpus.tokens[places]), offsets)


def _longest(lengths: np.ndarray, max_tokens: int) -> int:
    """The greatest length to which documents can be cut so that they fit `max_tokens`."""
    ordered = np.sort(lengths)
    fair = (max_tokens - (np.cumsum(ordered) - ordered)) // np.arange(len(ordered), 0, -1)
    return max(int(fair.max(initial=1)), 1)
