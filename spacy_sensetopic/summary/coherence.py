"""NPMI coherence from counts that later texts can add to.

It equals Gensim's `c_npmi` on the same texts, which is far too slow to run in every fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gensim_ext import Bundle, EncodedCorpus

TOP_WORDS = 10
WINDOW = 10
# More words than are scored, since an update may bring one of them into the top ten.
TRACKED_WORDS = 14
_EPSILON = 1e-12
_BATCH_TOKENS = 1 << 18


@dataclass(frozen=True, eq=False)
class PairCounts:
    """Sliding windows over the text, for each pair of a topic's T leading words.

    Attributes:
        words: int64 (K, T), word ids, the likeliest first.
        counts: float32 (3, K, T, T): the windows seen while the pair (i, j) was tracked, those of
            them that hold word i, and those that hold both.
    """

    words: np.ndarray
    counts: np.ndarray

    @classmethod
    def count(cls, corpus: EncodedCorpus, words: np.ndarray, weight: float = 1) -> "PairCounts":
        """`weight` is the number of windows that each of a sample's stands for."""
        distinct, columns = np.unique(words, return_inverse=True)
        rows, columns = np.broadcast_arrays(
            columns.reshape(words.shape)[:, :, None], columns.reshape(words.shape)[:, None, :]
        )
        both, windows = np.zeros(rows.shape), 0
        for batch in corpus.batches(_BATCH_TOKENS):
            presence = _presence(batch, distinct)
            together = (presence.T @ presence).tocsr()
            together.sort_indices()
            both += np.asarray(together[rows.ravel(), columns.ravel()]).reshape(rows.shape)
            windows += np.maximum(np.diff(batch.offsets) - WINDOW + 1, 1).sum()
        single = np.broadcast_to(np.einsum("kii->ki", both)[:, :, None], both.shape)
        counts = weight * np.stack([np.full(both.shape, windows), single, both])
        return cls(words, counts.astype(np.float32))

    def plus(self, earlier: "PairCounts") -> "PairCounts":
        """Add the earlier counts of the pairs that both track."""
        same = (self.words[:, :, None] == earlier.words[:, None, :]).astype(np.float32)
        return PairCounts(self.words, self.counts + same @ earlier.counts @ same.swapaxes(1, 2))

    def npmi(self) -> np.ndarray:
        """(K,), the mean over the pairs of top words that occur; NaN if there is no such pair."""
        windows, single, both = self.counts[:, :, :TOP_WORDS, :TOP_WORDS].astype(np.float64)
        apart = single * single.swapaxes(1, 2)
        scored = (apart > 0) & ~np.eye(both.shape[1], dtype=bool)
        with np.errstate(all="ignore"):
            joint = both / windows + _EPSILON
            values = np.log(joint * windows**2 / apart) / -np.log(joint)
            return np.where(scored, values, 0).sum(axis=(1, 2)) / scored.sum(axis=(1, 2))

    def to_bundle(self) -> Bundle:
        return Bundle("pair-counts", {}, {"words": self.words, "counts": self.counts})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "PairCounts":
        words = bundle.array("words", np.int64, (None, None), 0)
        return cls(words, bundle.array("counts", np.float32, (3, *words.shape, words.shape[1]), 0))


def _presence(batch: EncodedCorpus, words: np.ndarray) -> sparse.csc_matrix:
    """(tokens, words): 1 where the window that starts at a token holds the word.

    As in Gensim, a word that a window holds twice is dropped when its first copy slides out.
    """
    size = len(batch.tokens)
    column_of = np.full(max(words[-1], batch.tokens.max(initial=0)) + 1, -1)
    column_of[words] = np.arange(len(words))
    columns = column_of[batch.tokens]
    places = np.flatnonzero(columns >= 0)
    keys = np.sort(columns[places] * size + places)
    columns, places = np.divmod(keys, max(size, 1))
    documents = np.repeat(np.arange(len(batch)), np.diff(batch.offsets))[places]
    starts, ends = batch.offsets[documents], batch.offsets[documents + 1]

    # Each occurrence is in a run of windows. In the space of `keys`, the runs are in order.
    bases = columns * size
    first = bases + np.maximum(starts, places - WINDOW + 1)
    last = np.minimum(keys[np.searchsorted(keys, first)], bases + np.maximum(starts, ends - WINDOW))
    first[1:] = np.maximum(first[1:], last[:-1] + 1)
    lengths = np.maximum(last - first + 1, 0)
    bounds = np.concatenate([[0], np.cumsum(lengths)])
    windows = np.repeat(first - bases - bounds[:-1], lengths) + np.arange(bounds[-1])
    pointers = bounds[np.searchsorted(columns, np.arange(len(words) + 1))]
    ones = np.ones(len(windows), np.int32)
    return sparse.csc_matrix((ones, windows, pointers), shape=(size, len(words)))
