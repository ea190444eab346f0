"""Word by word: describe the sampled uses, cluster them, and train the student."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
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

_PLAIN = 1.3  # Times the usual evidence, with which JTW overrules a model that found one sense.
_RELUCTANCE = 0.5  # Of the granularity, in an update: a word gets many looks, and a sense stays.


class WordUses(NamedTuple):
    """A word's sampled uses: their `points` for the student, and how they are `described`."""

    word: int
    positions: np.ndarray
    documents: np.ndarray
    points: np.ndarray
    described: np.ndarray


Labelled = tuple[WordUses, np.ndarray]


@dataclass(frozen=True, eq=False)
class Learner:
    """`readings` describe the words that they cover. `stems` are equal for a word's forms.

    `learned_words` counts the topic words from which JTW's encoder learned. Its descriptions end in
    the `slot_width` columns of its slot, and their evidence is multiplied by `commonness`.
    """

    settings: SenseSettings
    earlier: Findings | None
    readings: Readings | None
    stems: np.ndarray
    commonness: np.ndarray
    learned_words: int
    slot_width: int

    @cached
    def _granularity(self) -> float:
        return self.settings.granularity * (1 if self.earlier is None else _RELUCTANCE)

    def learn(self, *words: WordUses) -> list[tuple[Student, float]]:
        """Return the rows and the clarity of each of these words that gains a sense."""
        auto, found = self.settings.method == "auto", []
        taught = self._by_readings(self.readings, words) if self.readings and auto else {}
        left = [one for one in words if one.word not in taught or not taught[one.word][1].any()]
        ours = self._by_jtw(left, taught) if auto else map(self._by_silhouette, left)
        labelled = taught | {uses.word: (uses, labels) for uses, labels in ours}
        for uses, labels in labelled.values():
            if (rows := self._train(uses, labels)) is not None:
                found.append((rows, clustering.clarity_of(uses.described, labels)))
        return found

    def _by_silhouette(self, uses: WordUses) -> Labelled:
        labels = best_k_means(uses.described, self.settings.max_senses, self.settings.random_state)
        return uses, np.unique(labels, return_inverse=True)[1]

    def _by_jtw(self, words: list[WordUses], doubted: Container[int]) -> Iterator[Labelled]:
        """Where a pretrained model has `doubted` that a word has senses, find only plain ones."""
        settings = self.settings
        for size, group in groupby(words, lambda uses: len(uses.positions)):
            rule = clustering.BY_JTW.cautious(size, self.learned_words).at(self._granularity)
            alike = list(group)  # Together they take a small part of the time.
            described = np.array([uses.described for uses in alike])
            evidence = clustering.evidence_of(described, self.slot_width)
            evidence *= self.commonness[[uses.word for uses in alike]]
            for uses, points, shown in zip(alike, described, evidence, strict=True):
                labels, documents = np.zeros(size, np.int64), uses.documents
                if shown >= rule.evidence * (_PLAIN if uses.word in doubted else 1):
                    labels = clustering.first_clusters(points, rule, settings.max_senses)
                    labels = clustering.merge_clusters(points, labels, documents, rule, settings)
                yield uses, labels

    def _by_readings(self, readings: Readings, words: tuple[WordUses, ...]) -> dict[int, Labelled]:
        """Return the uses that were read, and their clusters, for each word that has enough."""
        rule = clustering.BY_SUBSTITUTES if readings.predictor else clustering.BY_ENCODER
        rule, settings = rule.at(self._granularity), self.settings
        first, states = [], {}
        for word, positions, documents, points, _ in words:
            if (read := readings.has(positions)).sum() >= min(settings.min_count, len(read)):
                described = readings.points(positions := positions[read])
                labels = np.zeros(len(positions), np.int64)
                if clustering.spread_of(described) >= rule.evidence * readings.usual_spread:
                    labels = clustering.first_clusters(described, rule, settings.max_senses)
                first.append(
                    (WordUses(word, positions, documents[read], points[read], described), labels)
                )
                if readings.predictor and labels.any():
                    states[word] = group_means(readings.at(positions), labels)
        logits = readings.logits(states, self.stems) if states else {}  # One call is far faster.
        merge = partial(clustering.merge_clusters, rule=rule, settings=settings)
        return {
            one.word: (
                one,
                merge(one.described, labels, one.documents, logits=logits.get(one.word)),
            )
            for one, labels in first
        }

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
