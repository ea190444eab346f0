"""How clearly a word is ambiguous."""

import numpy as np

from .clustering import coherence, compare

_AMPLE_COHERENCE = 0.3  # Tighter clusters are usually boilerplate, so they earn no more.
_AMPLE_SUPPORT = 40


def ambiguity(sums: np.ndarray, support: np.ndarray, counts: np.ndarray) -> float:
    """Score a word's clearest pair of senses from 0 to 1.

    It is the product of how unlike the two are, how coherent and how well attested the weaker is,
    and how evenly and fully they share the word's tokens.
    """
    best, total = 0.0, max(counts.sum(), 1)
    for left in range(len(sums)):
        for right in range(left):
            fewest = min(support[left], support[right])
            if fewest == 0:
                continue
            similarity, _ = compare(sums[left], support[left], sums[right], support[right])
            weaker = min(
                coherence(sums[left], support[left]), coherence(sums[right], support[right])
            )
            score = (
                min(max(1 - similarity, 0.0), 1.0)
                * np.sqrt(min(weaker / _AMPLE_COHERENCE, 1.0))
                * fewest
                / (fewest + _AMPLE_SUPPORT)
                * np.sqrt(4 * (counts[left] / total) * (counts[right] / total))
            )
            best = max(best, score)
    return float(best)
