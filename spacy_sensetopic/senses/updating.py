"""Carrying a word's senses through an update: each keeps its number, and new ones follow."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from .clustering import SMALLEST, coherence, distance
from .settings import SenseSettings
from .table import SenseRows, SenseTable
from .vectors import group_sums

_GROWTH = 1.25  # A word is looked at again each time that its count has grown by this factor.
_LEAST_COHERENCE = 0.1  # Looser uses have no direction, and seem far from everything by chance.


@dataclass(frozen=True, eq=False)
class EarlierSenses:
    """The inventory before an update.

    Attributes:
        complete: whether the kept text is all that it was made from, so its centres are not needed.
        first_words: the topic words of its first fit, or 0 if they were not recorded.
    """

    table: SenseTable
    complete: bool
    first_words: int

    def counts(self, num_words: int) -> np.ndarray:
        """Return each word's tokens, (num_words,)."""
        rows = self.table.rows
        return np.bincount(rows.words, rows.counts, num_words).astype(np.int64)

    def due(self, new_counts: np.ndarray, min_count: int) -> np.ndarray:
        """Return which words to cluster again. Every further look risks a split by chance."""
        before = self.counts(len(new_counts))
        steps = np.floor(
            np.log(np.array([before, before + new_counts]).clip(1) / min_count) / np.log(_GROWTH)
        )
        return (steps[1] > steps[0]) | (new_counts >= min_count)

    def carry(
        self,
        word: int,
        points: np.ndarray,
        kept: np.ndarray,
        found: np.ndarray | None,
        unrelated: float,
        settings: SenseSettings,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the sense numbers of a word's uses, and each sense's weight beyond those uses.

        Args:
            kept: the number that each use had, or -1 for a new use.
            found: the clusters of all the uses, made afresh; None if the word is not due.
            unrelated: the distance from every old sense at which even a matched cluster is new.
        """
        rows, own = self.table.rows, self.table.of(word)
        size, old = own.stop - own.start, kept >= 0
        sums, sizes = group_sums(points[old], kept[old].astype(np.int32), size)
        unseen = (rows.support[own] - sizes).clip(0)
        if self.complete:
            unseen[:] = 0
        else:
            sums += rows.centres[own] * unseen[:, None].astype(np.float32)
        sizes += unseen
        centres = sums / sizes.clip(1)[:, None]
        nearest = 0 if size == 1 else self._gaps(points, centres).argmin(axis=1)
        labels = np.where(old, kept, nearest)
        if found is None:
            return labels, unseen

        found_sums, found_sizes = group_sums(points, found, found.max() + 1)
        gaps = self._gaps(found_sums / found_sizes.clip(1)[:, None], centres)
        if self.table.euclidean and size > 1:
            # The paper has no update. A new centre must be further off than any two old ones are.
            novel = gaps.min(axis=1) > pdist(centres).max()
        else:
            novel = np.ones(len(found_sizes), bool)
            for cluster in linear_sum_assignment(gaps)[0]:
                total, count = found_sums[cluster], found_sizes[cluster]
                novel[cluster] = not self.table.euclidean and all(
                    uses >= SMALLEST
                    and min(coherence(total, count), coherence(other, uses)) >= _LEAST_COHERENCE
                    and distance(total, count, other, uses, count + uses) >= unrelated
                    for other, uses in zip(sums, sizes, strict=True)
                )
        novel &= found_sizes >= max(SMALLEST, settings.share * (len(points) + unseen.sum()))
        added = sorted(np.flatnonzero(novel), key=lambda cluster: -found_sizes[cluster])
        added = added[: max(settings.max_senses - size, 0)]
        for number, cluster in enumerate(added, size):
            labels[found == cluster] = number
        return labels, np.concatenate([unseen, np.zeros(len(added), np.int64)])

    def _gaps(self, points: np.ndarray, centres: np.ndarray) -> np.ndarray:
        gaps = cdist(points, centres, "euclidean" if self.table.euclidean else "cosine")
        return np.nan_to_num(gaps, nan=2.0)

    def merged(self, found: SenseRows, unseen: np.ndarray, num_examples: int) -> SenseRows:
        """Return the earlier rows brought up to date, and then the new ones.

        Args:
            found: the senses of the sampled words, sorted by word and number.
            unseen: for each, the weight of its earlier centre.
        """
        old, starts = self.table.rows, self.table.starts
        numbers = np.arange(len(found.words)) - np.searchsorted(found.words, found.words)
        known = np.minimum(found.words, len(starts) - 1)
        sizes = np.append(np.diff(starts), 0)[known]
        ours = np.flatnonzero(numbers < sizes)
        theirs = starts[known[ours]] + numbers[ours]
        rows = old.take(np.arange(len(old.words)))
        support = found.support[ours] + unseen[ours]
        if self.complete:
            rows = replace(
                rows, centres=np.zeros((len(old.words), found.centres.shape[1]), np.float16)
            )
        sums = found.sums(ours) + rows.centres[theirs] * unseen[ours, None].astype(np.float32)
        rows.centres[theirs], rows.support[theirs] = sums / support.clip(1)[:, None], support
        # Words are listed from this sample where it is most of what is known.
        informed = found.support[ours] > unseen[ours]
        for name in ("context_words", "substitutes"):
            empty = getattr(rows, name)[theirs, 0] < 0
            getattr(rows, name)[theirs[informed | empty]] = getattr(found, name)[
                ours[informed | empty]
            ]
        total = np.bincount(found.words)[found.words[ours]]
        divided = total > sizes[ours]
        for index, row, senses, split in zip(ours, theirs, total, divided, strict=True):
            # The example of a word that has just been split may show any of its senses.
            earlier = [] if split and found.examples[index] else old.examples[row]
            examples = list(dict.fromkeys(earlier + found.examples[index]))
            rows.examples[row] = examples[: max(len(earlier), num_examples if senses > 1 else 1)]
        rows.clarity[theirs[informed | divided]] = found.clarity[ours[informed | divided]]
        return SenseRows.join([rows, found.take(np.flatnonzero(numbers >= sizes))])
