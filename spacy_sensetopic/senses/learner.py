"""Word by word: describe the sampled uses, cluster them, and train the student."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_ext.runtime.lazy import cached

from . import clustering
from .findings import Findings
from .readings import Readings
from .settings import SenseSettings
from .silhouette import best_k_means
from .student import Student, train
from .vectors import group_means

_RELUCTANCE = 0.5  # Of the granularity, in an update: a word gets many looks, and a sense stays.


class WordUses(NamedTuple):
    """A word's sampled uses: their `points` for the student, and how they are `described`."""

    word: int
    positions: np.ndarray
    documents: np.ndarray
    points: np.ndarray
    described: np.ndarray


@dataclass(frozen=True, eq=False)
class Learner:
    """`readings` describe the words that they cover. `stems` are equal for a word's forms.

    `learned_words` counts the topic words from which JTW's encoder learned.
    """

    settings: SenseSettings
    earlier: Findings | None
    readings: Readings | None
    stems: np.ndarray
    learned_words: int

    @cached
    def _granularity(self) -> float:
        return self.settings.granularity * (1 if self.earlier is None else _RELUCTANCE)

    def learn(self, *words: WordUses) -> list[tuple[Student, float]]:
        """Return the rows and the clarity of each of these words that gains a sense."""
        settings, found = self.settings, []
        if settings.method == "silhouette":
            seed = settings.random_state
            clustered = [
                (one, best_k_means(one.points, settings.max_senses, seed)) for one in words
            ]
        else:
            clustered = self._cluster(words)
        for uses, labels in clustered:
            if (rows := self._train(uses, np.unique(labels, return_inverse=True)[1])) is not None:
                found.append((rows, clustering.clarity_of(uses.described, labels)))
        return found

    def _cluster(self, words: tuple[WordUses, ...]) -> list[tuple[WordUses, np.ndarray]]:
        readings, settings, first, states = self.readings, self.settings, [], {}
        for uses in words:
            rule = clustering.BY_JTW.at(self._granularity)
            rule = rule.cautious(len(uses.positions), self.learned_words)
            read = np.zeros(0, bool) if readings is None else readings.has(uses.positions)
            covered = readings and read.sum() >= min(settings.min_count, len(uses.positions))
            if readings and covered:
                kept = (column[read] for column in uses[1:4])
                uses = WordUses(uses.word, *kept, readings.points(uses.positions[read]))  # type: ignore[call-arg]
                rule = clustering.BY_SUBSTITUTES if readings.predictor else clustering.BY_ENCODER
                rule = rule.at(self._granularity, readings.usual_spread)
            labels = clustering.first_clusters(uses.described, rule, settings.max_senses)
            first.append((uses, labels, rule))
            if readings and covered and readings.predictor and labels.any():
                states[uses.word] = group_means(readings.at(uses.positions), labels)
        logits = readings.logits(states, self.stems) if readings and states else {}
        merge = clustering.merge_clusters
        return [
            (one, merge(one.described, labels, one.documents, rule, settings, logits.get(one.word)))
            for one, labels, rule in first
        ]

    def _train(self, uses: WordUses, labels: np.ndarray) -> Student | None:
        """Return a word's rows: any earlier ones, and one for each cluster that is a new sense."""
        word, points, earlier = uses.word, uses.points, self.earlier
        if earlier is None or word >= len(earlier.words):
            senses = np.arange(labels.max() + 1)
            return Student.of_word(word, senses, train(points, labels)) if labels.any() else None
        own = earlier.table.of(word)
        centres = earlier.table.centres[own].astype(np.float32)
        added = clustering.new_clusters(points, labels, centres, earlier.table.support[own])
        if not (added := added[: self.settings.max_senses - len(centres)]):
            return None
        # The earlier senses' centres stand for those of their uses that are not at hand.
        labels = np.select([labels == cluster for cluster in added], range(1, len(added) + 1))
        rows = train(np.vstack([points, centres]), np.append(labels, np.zeros(len(centres), int)))
        return earlier.student.grown(word, len(centres) + np.arange(len(added)), rows[1:] - rows[0])
