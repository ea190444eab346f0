"""How clearly a word is ambiguous, from 0 to 1. Its clearest pair of senses decides."""

from itertools import combinations

import numpy as np

from gensim_ext.runtime.vectors import unit

from .clustering import coherence, distance, similarity, squared_gap

_AMPLE_COHERENCE = 0.3  # Tighter clusters are usually boilerplate, so they earn no more.
_AMPLE_SUPPORT = 40  # Uses at which the weaker sense is half believed.


def clarity(
    sums: np.ndarray, sizes: np.ndarray, substitutes: np.ndarray, subjects: np.ndarray
) -> float:
    """Multiply how far apart two senses' uses, substitutes and subjects lie.

    Uses that differ in grammar alone, as "the hope" and "we hope" do, have the same subjects.

    Args:
        sums, sizes: each sense's summed points, and their number.
        substitutes: (S, width), the mean direction of each sense's substitutes.
        subjects: (S, width), each sense's sum of its uses' unit vectors of neighbouring words.
    """
    best, substitutes = 0.0, unit(substitutes)
    for pair in map(list, combinations(np.flatnonzero(sizes).tolist(), 2)):
        (left, right), (left_size, right_size) = sums[pair], sizes[pair]
        apart = distance(left, left_size, right, right_size, sizes.sum())
        replaced = 1 - np.dot(*substitutes[pair])
        topical = squared_gap(subjects[pair], sizes[pair])
        fewest, covered = sizes[pair].min(), sizes[pair].sum() / sizes.sum()
        support = fewest / (fewest + _AMPLE_SUPPORT) * np.sqrt(covered)
        best = max(best, apart * replaced * np.sqrt(topical * support))
    return min(float(best), 1.0)


def ambiguity(sums: np.ndarray, support: np.ndarray, counts: np.ndarray) -> float:
    """The score without substitutes: how unlike two senses are, and how evenly they are used."""
    best, total = 0.0, max(counts.sum(), 1)
    for pair in map(list, combinations(np.flatnonzero(support).tolist(), 2)):
        (left, right), (left_size, right_size) = sums[pair], support[pair]
        unlike = min(max(1 - similarity(left, left_size, right, right_size), 0.0), 1.0)
        evenness = np.sqrt(4 * np.prod(counts[pair] / total))
        best = max(best, unlike * _sureness(sums[pair], support[pair]) * evenness)
    return float(best)


def _sureness(sums: np.ndarray, sizes: np.ndarray) -> float:
    weaker, fewest = min(map(coherence, sums, sizes)), sizes.min()
    return np.sqrt(min(weaker / _AMPLE_COHERENCE, 1.0)) * fewest / (fewest + _AMPLE_SUPPORT)
