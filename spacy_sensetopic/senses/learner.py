"""One word at a time: describe its sampled uses, cluster them, and train its student."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from . import clustering
from .clustering import clarity_of, find_clusters, new_clusters, spread_of
from .findings import Findings
from .readings import Readings
from .sampling import OccurrenceSample, mix
from .settings import SenseSettings
from .silhouette import best_k_means
from .source import SenseCorpus
from .student import Student, train
from .vectors import group_means

_WORDS_A_CALL = 32
_SURVEYED = 40  # Uses of each word, from which a pretrained model's usual spread is measured.
_RELUCTANCE = 0.5  # Of the granularity, in an update: a word gets many looks, and a sense stays.


class Learner:
    """`readings` describe the words that they cover. `stems` are equal for a word's forms."""

    def __init__(
        self,
        source: SenseCorpus,
        settings: SenseSettings,
        earlier: Findings | None,
        readings: Readings | None,
        sample: OccurrenceSample,
        stems: np.ndarray,
    ) -> None:
        self._source, self._settings, self._earlier = source, settings, earlier
        self._readings, self._stems = readings, stems
        granularity = settings.granularity * (1 if earlier is None else _RELUCTANCE)
        self._rule = self._their_rule = clustering.BY_JTW.at(granularity)
        if readings is not None:
            sample = sample.where(readings.has(sample.positions))
            uses = (sample.positions[span][:_SURVEYED] for _, span in sample.spans())
            spreads = [spread_of(readings.points(some)) for some in uses if len(some) > 5]
            rule = clustering.BY_SUBSTITUTES if readings.predictor else clustering.BY_ENCODER
            self._their_rule = rule.at(granularity, float(np.mean(spreads or [1])))

    def learn(
        self, sample: OccurrenceSample, points: np.ndarray, described: np.ndarray
    ) -> Iterator[tuple[Student, float]]:
        """Yield the rows and the clarity of each word that gains a sense.

        `points` are the uses in the student's space, and `described` as JTW describes them.
        """

        def learn(*spans: tuple[int, slice]) -> list[tuple[Student, float]]:
            arrays = sample.positions, points, described
            found = (self._learn(word, *(each[span] for each in arrays)) for word, span in spans)
            return list(filter(None, found))

        spans = list(sample.spans())
        calls = [spans[at : at + _WORDS_A_CALL] for at in range(0, len(spans), _WORDS_A_CALL)]
        # A pretrained model's head has threads of its own.
        for found in self._source.run(learn, calls, "Inducing senses", self._readings is None):
            yield from found

    def _learn(
        self, word: int, positions: np.ndarray, points: np.ndarray, described: np.ndarray
    ) -> tuple[Student, float] | None:
        settings, readings, rule, substitutes = self._settings, self._readings, self._rule, None
        if readings is not None:
            read = readings.has(positions)
            if read.sum() >= min(settings.min_count, len(read)):
                positions, points, rule = positions[read], points[read], self._their_rule
                described = readings.points(positions)
                if readings.predictor is not None:
                    substitutes = partial(self._substitutes, readings, word, positions)
        points, described = points.astype(np.float32), described.astype(np.float32)
        if settings.method == "silhouette":
            labels = best_k_means(points, settings.max_senses, mix(settings.random_state, word))
            labels = np.unique(labels, return_inverse=True)[1]
            clarity = clarity_of(points, labels)
        else:
            documents = self._source.documents(positions)
            labels, clarity = find_clusters(described, documents, rule, settings, substitutes)
        if self._earlier is not None and word < len(self._earlier.words):
            rows = self._extend(self._earlier, word, points, labels)
            return None if rows is None else (rows, clarity)
        if not labels.any():
            return None
        return Student.of_word(word, np.arange(labels.max() + 1), train(points, labels)), clarity

    def _substitutes(
        self, readings: Readings, word: int, positions: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        states = group_means(readings.at(positions), labels, labels.max() + 1)
        others = readings.predictor.known & (self._stems != self._stems[word])
        return readings.predictor.scores(states)[:, others] if others.any() else 0 * states

    def _extend(
        self, earlier: Findings, word: int, points: np.ndarray, labels: np.ndarray
    ) -> Student | None:
        """Return the word's earlier rows, and then one for each cluster that is a new sense."""
        own = earlier.table.of(word)
        centres = earlier.table.centres[own].astype(np.float32)
        added = new_clusters(points, labels, centres, earlier.table.support[own])
        if not (added := added[: self._settings.max_senses - len(centres)]):
            return None
        # The earlier senses' centres stand for those of their uses that are not at hand.
        labels = np.select([labels == cluster for cluster in added], range(1, len(added) + 1))
        rows = train(np.vstack([points, centres]), np.append(labels, np.zeros(len(centres), int)))
        return earlier.student.grown(word, len(centres) + np.arange(len(added)), rows[1:] - rows[0])
