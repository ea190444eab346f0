"""Comparing words (Section 3.5), and lexical substitution (Section 5.2)."""

from typing import Any

import numpy as np

from gensim_ext.runtime.vectors import unit

from .parameters import Weights
from .windows import ALL

# In nats beside the decoder's logit. The first two were tuned on the substitution task's trial
# items, and the others by reading lists of substitutes.
_BAG_WEIGHT = 3.0  # Of the logit's part that comes from the wide bag.
_NEARNESS = 16.0  # For a cosine of 1 between a candidate's vector and the token's.
_LIKENESS = 20.0  # For a cosine of 1 with the word itself.
_FREQUENCY = 0.4  # The share of the decoder's bias. With all of it, common words fit anywhere.
REPEAT = 12.0  # Against a word that already stands nearby, which the bag would favour.
# Tuned on half of MEN, and on the substitution task's trial items with both words in context.
_WORD_SHARE = 0.6


def compared_vectors(contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Return unit vectors whose cosine suits two uses of one word, and two different words.

    Contextual vectors alone suit only the first, since in them the context outweighs the word.
    """
    return unit((1 - _WORD_SHARE) * unit(contexts) + _WORD_SHARE * unit(words))


def gaussian_kl(
    mean: np.ndarray, sigma: np.ndarray, other_mean: np.ndarray, other_sigma: np.ndarray
) -> np.ndarray:
    """Return KL(first ‖ other) in nats for diagonal Gaussians, along the last axis."""
    ratio = np.square(sigma / other_sigma)
    gap = np.square((mean - other_mean) / other_sigma)
    return 0.5 * (ratio + gap - 1 - np.log(ratio)).sum(axis=-1)


class SubstituteScorer:
    """How well each word would stand in a token's place. Without a slot, that is their cosine."""

    def __init__(self, weights: Weights, word_means: np.ndarray, bag_size: int) -> None:
        columns = [unit(word_means)]
        if "neighbours" in weights:
            rows, bias = weights["output"][:, :-1], weights["output"][:, -1:]
            self._kinds = np.hstack([unit(rows - rows.mean(0)), unit(weights["context"][:, :-1])])
            columns += [_BAG_WEIGHT * rows[:, :bag_size], rows[:, bag_size:], self._kinds, bias]
        self._table = np.hstack(columns)

    def __call__(
        self, words: np.ndarray | None, slots: np.ndarray | None, means: np.ndarray, ids: Any = ALL
    ) -> np.ndarray:
        """(N, ids) from N rows of an `Encoding`. Their own `words` add a prior over candidates."""
        parts = [unit(means)]
        if slots is not None:
            parts = [_NEARNESS * parts[0], slots]  # The second gives Equation 5.
        if slots is not None and words is not None:
            # Much of the vocabulary would fit a slot, but change its sense.
            own = self._kinds[np.maximum(words, 0)] * (np.asarray(words) >= 0)[:, None]
            parts += [_LIKENESS / 2 * own, np.full((len(own), 1), _FREQUENCY, np.float32)]
        queries = np.hstack(parts)
        return queries @ self._table[ids, : queries.shape[1]].T
