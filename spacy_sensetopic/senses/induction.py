"""From sampled uses to senses, and from senses to their counts in the whole corpus."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gensim_ext import frozen

from .clustering import SEVERAL_DOCUMENTS, count_documents, find_clusters
from .describing import choose_examples, describe, neighbours_of
from .features import ROWS_AT_ONCE, ModelSpace, Space, TopicSpace, in_waves, read_at
from .ranking import clarity
from .rule import SplitRule
from .sampling import OccurrenceSample, documents_of, draw_sample, mix
from .settings import SenseSettings
from .silhouette import best_k_means
from .source import ModelView, SenseCorpus
from .substitutes import Substituter, best_substitutes
from .table import SenseRows, SenseTable
from .updating import EarlierSenses
from .vectors import group_sums, summed_rows
from .window import subject_table

_BUDGET = 4_000_000  # Sampled uses in all.
_HELD_VALUES = 80_000_000  # Of the uses' vectors, at two bytes each.
_WORDS_AT_ONCE = 256  # Whose cosines with every possible substitute are held.
_CANDIDATES = 3  # Sentences looked at for each example wanted.
# An update's senses are for ever, and a word gets many looks. So its clusters must lie this many
# times further apart, and that again if the word has several senses already.
_RELUCTANCE = 1.2


class _Uses(NamedTuple):
    """The sampled uses of one word, a row each."""

    points: np.ndarray
    documents: np.ndarray
    positions: np.ndarray
    neighbours: np.ndarray


@dataclass(frozen=True, eq=False)
class Induction:
    """One fit or update. `earlier` is None for a fit."""

    source: SenseCorpus
    space: Space
    settings: SenseSettings
    workers: int
    earlier: EarlierSenses | None = None

    @property
    def private(self) -> bool:
        """Whether nothing may be kept that a single document could be read from."""
        return not (self.source.has_examples and self.settings.num_examples)

    @property
    def learned_words(self) -> int:
        """The topic words that JTW's encoder has learned from, or 0 if that is not known."""
        return self._total if self.earlier is None else self.earlier.first_words

    @cached_property
    def rule(self) -> SplitRule:
        spread = self.space.spread if isinstance(self.space, ModelSpace) else None
        rule = SplitRule.of(self.settings.granularity, self.learned_words or self._total, spread)
        if self.earlier is None:
            return rule
        gaps = ("apart", "unrelated", "homonym")
        return rule._replace(**{name: _RELUCTANCE * getattr(rule, name) for name in gaps})

    @cached_property
    def counts(self) -> np.ndarray:
        """(V,), each word's tokens in all the text so far."""
        new = self.source.new_counts
        return new if self.earlier is None else new + self.earlier.counts(len(new))

    @cached_property
    def _total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def substituter(self) -> Substituter:
        source = self.source
        return Substituter.of(source.jtw, source.encoder, source.words, self.counts)

    @cached_property
    def _subject_table(self) -> np.ndarray:
        return subject_table(self.source, self.counts)

    @cached_property
    def _due(self) -> np.ndarray:
        due = self.source.counts >= self.settings.min_count
        if self.earlier is not None:
            due &= self.earlier.due(self.source.new_counts, self.settings.min_count)
        return due

    def run(self) -> tuple[SenseTable, np.ndarray]:
        """Return the senses of every word, and the sense number of each topic word in the text."""
        found, unseen = self._discover()
        fixed = 0
        if self.earlier is not None:
            fixed = len(self.earlier.table.rows.words)
            found = self.earlier.merged(found, unseen, self.settings.num_examples)
        absent = np.setdiff1d(np.arange(len(self.counts)), found.words)
        return self._counted(
            SenseRows.join([found, SenseRows.blank(absent, self.space.width)]), fixed
        )

    def _discover(self) -> tuple[SenseRows, np.ndarray]:
        """Return the sampled words' senses, not yet counted, and the weights of earlier centres."""
        source, settings, counts = self.source, self.settings, self.source.counts
        if self.earlier is not None and not self.earlier.complete:
            wanted = source.new_counts > 0
            wanted[np.flatnonzero(self.earlier.table.ambiguous)] = True
            counts = counts * wanted
        limit, seed = settings.max_samples, settings.random_state
        sample = draw_sample(source.known, counts, limit, _BUDGET, seed)
        readers = self.space.points, self.substituter.slots
        held = _HELD_VALUES // (self.space.width + self.substituter.outputs.shape[1])
        parts, weights = [SenseRows.blank(np.empty(0), self.space.width)], [np.empty(0, np.int64)]
        for _, some in sample.blocks(held):
            points, slots = read_at(source, some.positions, readers, self.workers)
            blocks = some.blocks(ROWS_AT_ONCE, _WORDS_AT_ONCE)
            calls = [(block, points[span], slots[span]) for span, block in blocks]
            for rows, unseen, candidates in in_waves(
                self._discover_block, calls, self.workers, "Inducing senses"
            ):
                if not self.private:
                    self._add_examples(rows, candidates)
                parts.append(rows)
                weights.append(unseen)
        return SenseRows.join(parts), np.concatenate(weights)

    def _discover_block(
        self, block: OccurrenceSample, points: np.ndarray, slots: np.ndarray
    ) -> tuple[SenseRows, np.ndarray, np.ndarray]:
        """Return some words' senses, their earlier weights, and their best examples' positions."""
        source, points = self.source, points.astype(np.float32)
        passages = documents_of(source.known, block.positions)
        documents, labels = source.origins[passages], np.zeros(len(points), np.int32)
        spans = [slice(*bounds) for bounds in pairwise(block.starts.tolist())]
        arrays = frozen(source.known.tokens), frozen(source.known.offsets)
        neighbours = neighbours_of(*arrays, block.positions, passages)
        weights, substitutes, cosines = [], [], self.substituter.cosines(block.words)
        for word, own, near in zip(block.words.tolist(), spans, cosines, strict=True):
            found, variety = self.substituter.survey(word, near, slots[own])
            uses = _Uses(points[own], documents[own], block.positions[own], neighbours[own])
            labels[own], unseen = self._label(word, uses, variety)
            if len(unseen) > 1:
                found = self.substituter.weigh(word, near, slots[own], labels[own], len(unseen))
            weights.append(unseen)
            substitutes.append(found)

        sizes = np.array([len(unseen) for unseen in weights])
        firsts = np.concatenate([[0], np.cumsum(sizes)])
        senses = labels + np.repeat(firsts[:-1], np.diff(block.starts)).astype(np.int32)
        rows = SenseRows.blank(np.repeat(block.words, sizes), self.space.width)
        sums, rows.support[:] = group_sums(points, senses, firsts[-1])
        centres = sums / rows.support[:, None].clip(1).astype(np.float32)
        rows.centres[:] = centres
        best = np.full((len(sums), _CANDIDATES * self.settings.num_examples), -1, np.int64)
        describe(
            points,
            neighbours,
            documents,
            block.positions >= len(source.earlier),
            block.starts,
            labels,
            firsts,
            rows.support,
            centres,
            self.counts / self.counts.sum(),
            SEVERAL_DOCUMENTS if self.private else 1,
            rows.context_words,
            best,
        )
        for index, (found, own) in enumerate(zip(substitutes, spans, strict=True)):
            mine = slice(firsts[index], firsts[index + 1])
            rows.substitutes[mine] = best_substitutes(*found)
            if sizes[index] > 1:
                directions = found[1] @ self.substituter.directions[found[0]]
                subjects = self._subjects(neighbours[own], labels[own], sizes[index])
                rows.clarity[mine] = clarity(sums[mine], rows.support[mine], directions, subjects)
            if self.private:
                _withhold(rows, mine, documents[own], labels[own])
        positions = block.positions[np.repeat(block.starts[:-1], sizes)[:, None] + best]
        return rows, np.concatenate(weights), np.where(best >= 0, positions, -1)

    def _label(self, word: int, uses: _Uses, variety: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the sense numbers of a word's uses, and each sense's weight beyond those uses."""
        earlier, settings = self.earlier, self.settings
        if earlier is not None and word >= len(earlier.table.ambiguous):
            earlier = None
        split = earlier is not None and earlier.table.ambiguous[word]
        found = self._cluster(word, uses, variety, split) if self._due[word] else None
        if earlier is None:
            labels = np.zeros(len(uses.points), np.int32) if found is None else found
            return labels, np.zeros(labels.max() + 1, np.int64)
        kept, old = np.full(len(uses.points), -1), uses.positions < len(self.source.earlier)
        kept[old] = self.source.earlier[uses.positions[old]]
        return earlier.carry(word, uses.points, kept, found, self.rule.unrelated, settings)

    def _cluster(self, word: int, uses: _Uses, variety: float, split: bool) -> np.ndarray:
        """Return a word's senses, found afresh. `split` says that it has several already."""
        settings, rule = self.settings, self.rule.for_word(self.counts[word], self._total)
        seed, most, share = mix(settings.random_state, word), settings.max_senses, settings.share
        if isinstance(self.space, TopicSpace):
            labels = best_k_means(uses.points, most, seed)
            return np.unique(labels, return_inverse=True)[1].astype(np.int32)
        apart = rule.apart * (_RELUCTANCE if split else 1)
        labels = find_clusters(uses.points, uses.documents, most, apart, share, seed)
        if labels.any():
            sums, sizes = group_sums(uses.points, labels, labels.max() + 1)
            subjects = self._subjects(uses.neighbours, labels, len(sizes))
            if rule.accepts(sums, sizes, subjects, variety):
                return labels
        if variety >= rule.homonym and not split:  # Gaps in subject hardly ever pass 1.
            labels = find_clusters(uses.points, uses.documents, min(most, 2), 0.0, share, seed)
            subjects, sizes = self._subjects(uses.neighbours, labels, 2), np.bincount(labels)
            if labels.any() and rule.accepts_halves(subjects, sizes, variety):
                return labels
        return np.zeros_like(labels)

    def _subjects(self, neighbours: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
        """Return each cluster's sum of its uses' unit vectors of neighbouring words."""
        return group_sums(summed_rows(self._subject_table, neighbours), labels, size)[0]

    def _add_examples(self, rows: SenseRows, candidates: np.ndarray) -> None:
        """Most words are rare or have one sense, and one example each keeps the model small."""
        several = np.bincount(rows.words)[rows.words] > 1
        for examples, positions, ambiguous in zip(
            rows.examples, candidates.tolist(), several.tolist(), strict=True
        ):
            found = [position for position in positions if position >= 0]
            wanted = self.settings.num_examples if ambiguous else 1
            examples += choose_examples(self.source, found if ambiguous else found[:1], wanted)

    def _counted(self, rows: SenseRows, fixed: int) -> tuple[SenseTable, np.ndarray]:
        """Assign the whole text to these senses, count them, and number them.

        The first `fixed` rows keep their order. A word's other rows follow, most frequent first.
        """
        source, order = self.source, np.argsort(rows.words, kind="stable")
        table = SenseTable(rows.take(order), isinstance(self.space, TopicSpace))
        spans = [slice(*bounds) for bounds in pairwise(source.known.offsets[source.cuts].tolist())]
        numbers = assign_source(source, self.space, table, self.workers)
        counts = np.zeros(len(order), np.int64)
        for span in spans:
            found = numbers[span]
            np.add.at(counts, (table.starts[source.known.tokens[span]] + found)[found >= 0], 1)
        # The kept text was counted before, under the numbers that it had then.
        rows = replace(table.rows, counts=table.rows.counts + counts)
        kept = table.starts[source.known.tokens[: len(source.earlier)]] + source.earlier
        np.subtract.at(rows.counts, kept, 1)

        order = np.lexsort((np.where(order < fixed, -np.inf, -counts), rows.words))
        rows, renumbered = rows.take(order), np.argsort(order) - table.starts[rows.words]
        for span in spans:
            firsts, found = table.starts[source.known.tokens[span]], numbers[span]
            np.add.at(rows.counts, firsts[found < 0], 1)  # A tie goes to whichever is now sense 0.
            numbers[span] = np.where(found < 0, 0, renumbered[firsts + found])
        return SenseTable(rows, table.euclidean), numbers


def assign_source(source: SenseCorpus, space: Space, table: SenseTable, workers: int) -> np.ndarray:
    """Return the sense number of each topic word, int16, or -1 where nothing decides."""

    def assign(first: int, end: int) -> np.ndarray:
        view = source.view(first, end)
        numbers, confidences = classify_view(view, space, table)
        return np.where((confidences == 0) & (numbers == 0), np.int16(-1), numbers)[view.places]

    found = in_waves(assign, list(pairwise(source.cuts)), workers, "Counting senses")
    return np.concatenate([np.empty(0, np.int16), *found])


def classify_view(
    view: ModelView, space: Space, table: SenseTable
) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's sense number and confidence; -1 and 0 for all but topic words."""
    tokens, places = view.text.tokens, view.places
    numbers, confidences = np.full(len(tokens), -1, np.int16), np.zeros(len(tokens), np.float32)
    numbers[places], confidences[places] = 0, 1
    ambiguous = places[table.ambiguous[tokens[places]]]
    for low in range(0, len(ambiguous), ROWS_AT_ONCE):
        rows = ambiguous[low : low + ROWS_AT_ONCE]
        found = table.nearest(space.points(view, rows), tokens[rows], view.amounts(rows))
        numbers[rows], confidences[rows] = found
    return numbers, confidences


def _withhold(rows: SenseRows, own: slice, documents: np.ndarray, labels: np.ndarray) -> None:
    """Blank what describes a word's sense, or its only centre, if few documents support it."""
    for row in range(own.start, own.stop):
        if count_documents(documents, labels, row - own.start) < SEVERAL_DOCUMENTS:
            rows.substitutes[row] = -1
            if own.stop - own.start == 1:
                rows.centres[row], rows.support[row] = 0, 0
