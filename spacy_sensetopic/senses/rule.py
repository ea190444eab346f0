"""Whether a word's clusters are senses. The thresholds of the default method are here."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from .clustering import coherence, distance, squared_gap

# Tuned on TWSI, SemCor, CoarseWSD-20's train split and the WordNet words from a to l.
_APART = 0.4  # Closer clusters are one sense.
_VARIETY = 0.665  # A word whose substitutes vary less is one word in several settings.
_SUBJECT_WEIGHT = 0.3  # What the variety gains when the clusters have different subjects.
_COMMON_RELIEF = 0.23  # Common words have more senses, so they need up to this share less variety.
_COMMON_USES, _COMMON_SHARE = 400, 1e-4  # It starts at both, and is full at ten times both.
_UNRELATED = 0.8  # Clusters so far apart need no more: a rare homonym has no substitutes yet.
_HOMONYM = 0.33  # Nor do two halves whose gap in subject, times the variety, reaches this.

# JTW's slots are noisy in little text, so the first two thresholds rise by up to these shares, and
# the last one by up to its own size.
_CAUTION, _VARIETY_CAUTION = 0.5, 0.12
_HALF_CAUTION_WORDS = 300_000  # Topic words at which they rise by half of that.
# Over an encoder, distances and a word's variety are counted in the encoder's own `spread`.
_ENCODER_APART, _ENCODER_VARIETY = 0.25, 0.9


class SplitRule(NamedTuple):
    """The thresholds for one corpus and one granularity. Distances are `clustering.distance`s.

    Attributes:
        by_uses: whether the variety is that of the uses' own vectors. An encoder's scores for
            substitutes have no common scale, and tell no more.
    """

    apart: float
    variety: float
    unrelated: float
    homonym: float
    by_uses: bool

    @classmethod
    def of(cls, granularity: float, words: int, spread: float | None = None) -> "SplitRule":
        """For a JTW that learned from so many words. `spread` is a pretrained encoder's."""
        if spread is None:
            doubt = _HALF_CAUTION_WORDS / (_HALF_CAUTION_WORDS + words)
            apart = _APART * (1 + _CAUTION * doubt)
            variety = _VARIETY * (1 + _VARIETY_CAUTION * doubt)
            homonym = _HOMONYM * (1 + doubt**2)
        else:
            apart, variety = _ENCODER_APART * spread, _ENCODER_VARIETY * spread
            homonym = np.inf  # An encoder's own vectors tell homonyms apart.
        scale, unrelated = granularity**-0.25, _UNRELATED * (spread or 1)
        variety *= granularity**-0.1  # Words differ far less in variety than clusters in distance.
        return cls(apart * scale, variety, unrelated * scale, homonym * scale, spread is not None)

    def for_word(self, count: int, total: int) -> "SplitRule":
        """Return the rule for a word that makes up `count` of `total` topic words."""
        commonness = np.clip(min(count / _COMMON_USES, count / total / _COMMON_SHARE), 1, 10)
        return self._replace(variety=self.variety * (1 - _COMMON_RELIEF * np.log10(commonness)))

    def accepts(
        self, sums: np.ndarray, sizes: np.ndarray, subjects: np.ndarray, variety: float
    ) -> bool:
        """Whether two or more clusters are senses.

        Args:
            sums, sizes: each cluster's summed points, and their number.
            subjects: each cluster's sum of its uses' unit vectors of neighbouring words.
            variety: of the word's substitutes, from 0 to 1.
        """
        size = int(sizes.sum())
        if self.by_uses:
            variety = 1 - coherence(sums.sum(axis=0), size)
        within = np.average(list(map(coherence, subjects, sizes)), weights=sizes)
        explained = within - coherence(subjects.sum(axis=0), size)
        return variety + _SUBJECT_WEIGHT * explained >= self.variety or any(
            distance(sums[left], sizes[left], sums[right], sizes[right], size) >= self.unrelated
            for left, right in combinations(range(len(sizes)), 2)
        )

    def accepts_halves(self, subjects: np.ndarray, sizes: np.ndarray, variety: float) -> bool:
        """Whether a word's two coarsest clusters are senses for their subjects' sake.

        A crane that flies and one that lifts stand in like slots, and both are replaced by nouns.
        """
        balance = (4 * sizes.prod() / sizes.sum() ** 2) ** 0.25
        return variety * np.sqrt(squared_gap(subjects, sizes) * balance) >= self.homonym
