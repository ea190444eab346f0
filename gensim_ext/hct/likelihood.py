"""The joint likelihood of a sampling state, and the α that maximises it."""

import numpy as np
from scipy.special import digamma, gammaln

from .row_blocks import map_rows
from .rule import PRIOR_RANGE


class TopicUsage:
    """How often each topic is used n times in a document, in an order that no back end affects."""

    def __init__(self, rows: np.ndarray, lengths: tuple[np.ndarray, np.ndarray]) -> None:
        """Take a sampler's `topic_usage()`, and the distinct document lengths with their counts."""
        keys, index = np.unique(rows[:, 0] << 32 | rows[:, 1], return_inverse=True)
        self.topics, self.uses = keys >> 32, keys & 0xFFFFFFFF
        self.documents = np.bincount(index, rows[:, 2])
        self.lengths, self.length_documents = lengths

    def log_likelihood(self, alpha: np.ndarray) -> float:
        """Return log p(z | α)."""
        prior, total = alpha[self.topics], alpha.sum()
        used = self.documents * (gammaln(self.uses + prior) - gammaln(prior))
        sizes = self.length_documents * (gammaln(self.lengths + total) - gammaln(total))
        return float(used.sum() - sizes.sum())

    def fit_alpha(self, alpha: np.ndarray, steps: int = 5) -> np.ndarray:
        """Return α after steps of Minka's fixed-point iteration.

        A Gamma(1.001, 1) prior on each α_k keeps an unused topic reachable, and keeps α finite on
        a corpus of one or two documents.
        """
        for _ in range(steps):
            prior, total = alpha[self.topics], alpha.sum()
            used = self.documents * (digamma(self.uses + prior) - digamma(prior))
            sizes = self.length_documents * (digamma(self.lengths + total) - digamma(total))
            gain = np.bincount(self.topics, used, len(alpha))
            alpha = np.clip((alpha * gain + 0.001) / (sizes.sum() + 1), *PRIOR_RANGE)
        return alpha


def word_log_likelihood(counts: np.ndarray, eta: float, workers: int = 1) -> float:
    """Return log p(w | z, η) from int32 (words, topics) counts."""

    def used(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        block = np.ravel(counts[rows])
        cells = np.flatnonzero(block > 0)
        return block[cells], np.bincount(cells % counts.shape[1], block[cells], counts.shape[1])

    blocks, sizes = zip(*map_rows(used, counts, workers), strict=True)
    values, cells = np.unique(np.concatenate(blocks), return_counts=True)
    topics = gammaln(sum(sizes) + len(counts) * eta) - gammaln(len(counts) * eta)
    return float((cells * (gammaln(values + eta) - gammaln(eta))).sum() - topics.sum())
