"""What a reader is told of each sense: its substitutes, its collocates and some examples."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..corpus.collocations import RunningWords
from ..text.excerpts import spread
from .clustering import SEVERAL_DOCUMENTS
from .points import Space
from .readings import Readings
from .records import Example
from .sampling import OccurrenceSample, ranks
from .source import SenseCorpus
from .tables import LISTED_WORDS, Examples, SenseTable
from .vectors import group_means
from .view import ModelView

KEPT_EXAMPLES = 12  # Of each sense of an ambiguous word, so that a report can show each period.
_USES = 60  # Of a sense, for its centre and its substitutes. More change little.
_HELD_USES = 300_000  # Whose vectors, or whose neighbours, are in memory at once.
_WORDS_AT_ONCE = 256  # Whose scores for every possible substitute are.
_CANDIDATES = 4  # Looked at, for each substitute or example that is wanted.
_LEARNED = 8  # Uses. JTW knows too little of a rarer word to offer it.
_NAMING_WORDS = 1_000_000  # Topic words. With fewer, collocates name a sense better than JTW does.
_TEMPERATURE = 2.0  # A model that sees the word is too sure of its substitutes.
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]+[,.]?(?!\S)")


@dataclass(frozen=True, eq=False)
class Describer:
    """Describes senses by the uses that were assigned to them.

    Attributes:
        numbers: the sense of each of the source's topic words.
        sizes, counts: (V,), each word's senses, and its tokens in all the text so far.
        first_words: the topic words from which JTW's encoder learned.
        num_examples: for each sense of an ambiguous word. With 0, nothing is quoted.
        stems: (V,), equal for the forms of one word.
    """

    source: SenseCorpus
    space: Space
    readings: Readings | None
    numbers: np.ndarray
    sizes: np.ndarray
    counts: np.ndarray
    first_words: int
    num_examples: int
    stems: np.ndarray

    def describe(self, sample: OccurrenceSample) -> tuple[SenseTable, Examples]:
        """Return a row for every sense, blank unless its word is in the sample, and examples."""
        size, source = int(self.sizes.sum()), self.source
        table = SenseTable(
            np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes),
            np.zeros((size, self.space.width), np.float16),
            np.zeros(size, np.int64),
            np.full((size, LISTED_WORDS), -1, np.int32),
            np.full(size, self.first_words >= _NAMING_WORDS),
            np.full((size, LISTED_WORDS), -1, np.int32),
            np.zeros((size, LISTED_WORDS), np.int32),
            np.zeros((size, LISTED_WORDS), np.float32),
        )
        found: list[tuple[int, int, Example, Any]] = []
        readers = [partial(ModelView.encoded, field=name) for name in _fields(source.jtw)]
        few = sample.where(ranks(self._rows(sample.positions)) < _USES)
        for block in few.blocks(_HELD_USES):
            points, *outputs = source.read(block.positions, self.space.points, *readers)
            spans = list(block.spans())
            calls = [
                (table, spans[first : first + _WORDS_AT_ONCE], block.positions, points, outputs)
                for first in range(0, len(spans), _WORDS_AT_ONCE)
            ]
            for part in source.run(self._describe_words, calls, "Describing senses"):
                found += part
        if self.readings is not None and self.readings.predictor is not None:
            self._add_predicted(table, self.readings, sample)
        self._add_collocates(table, sample.words)
        return table, Examples(
            np.array([word for word, *_ in found], np.int32),
            np.array([number for _, number, *_ in found], np.int16),
            np.array([example[1:] for *_, example, _ in found], np.int32).reshape(-1, 2),
            [example.text for *_, example, _ in found],
            [origin for *_, origin in found],
        )

    def _rows(self, positions: np.ndarray) -> np.ndarray:
        """Return the table's row for each of these uses."""
        firsts = np.cumsum(self.sizes) - self.sizes
        return firsts[self.source.known.tokens[positions]] + self.numbers[positions]

    def _describe_words(
        self,
        table: SenseTable,
        spans: list[tuple[int, slice]],
        positions: np.ndarray,
        points: np.ndarray,
        outputs: list[np.ndarray],
    ) -> list[tuple[int, int, Example, Any]]:
        """Fill in some words' centres and JTW's substitutes, and return their examples."""
        examples, words, means = [], [], []
        for word, uses in spans:
            own, labels, size = positions[uses], self.numbers[positions[uses]], self.sizes[word]
            centres = group_means(points[uses], labels, size)
            gaps = np.square(points[uses] - centres[labels]).sum(axis=1)
            order = np.argsort(gaps, kind="stable")
            for number in range(size if self.num_examples else 0):
                typical = own[order[labels[order] == number]]
                chosen = self._examples(typical, max(self.num_examples, KEPT_EXAMPLES), size)
                examples += [(word, number, *pair) for pair in chosen]
            if len(set(self.source.documents(own).tolist())) >= SEVERAL_DOCUMENTS:
                table.centres[table.of(word)] = centres
                table.support[table.of(word)] = np.bincount(labels, minlength=size)
                means.append([group_means(output[uses], labels, size) for output in outputs])
                words.append(word)
        if words:
            *slots, vectors = map(np.vstack, zip(*means, strict=True))
            ids = np.repeat(words, self.sizes[words])
            scores = self.source.jtw.substitute_scores(ids, slots[0] if slots else None, vectors)
            self._add_substitutes(table, words, scores, self.counts >= _LEARNED)
        return examples

    def _add_predicted(self, table: SenseTable, read: Readings, sample: OccurrenceSample) -> None:
        """Take a masked language model's substitutes, for the words whose every sense it read."""
        sample, words, states = sample.where(read.has(sample.positions)), [], []
        for word, uses in sample.spans():
            labels = self.numbers[sample.positions[uses]]
            if table.support[table.of(word)].any() and len(set(labels)) == self.sizes[word]:
                words.append(word)
                states.append(
                    group_means(read.at(sample.positions[uses]), labels, self.sizes[word])
                )
        allowed = read.predictor.known & (self.counts >= SEVERAL_DOCUMENTS)
        for first in range(0, len(words), _WORDS_AT_ONCE):
            part = slice(first, first + _WORDS_AT_ONCE)
            scores = read.predictor.scores(np.vstack(states[part]))
            self._add_substitutes(table, words[part], scores, allowed)
        table.named_by_substitutes[np.isin(table.words, words)] = True

    def _add_substitutes(
        self, table: SenseTable, words: list[int], scores: np.ndarray, allowed: np.ndarray
    ) -> None:
        """`scores` has a row for each of these words' senses."""
        parts = np.split(scores, np.cumsum(self.sizes[words])[:-1])
        for word, own in zip(words, parts, strict=True):
            table.substitutes[table.of(word)] = best_substitutes(word, own, allowed, self.stems)

    def _add_collocates(self, table: SenseTable, words: np.ndarray) -> None:
        """Count every use, and where possible in the store, as an index's `collocations` does."""
        source, training, size = self.source, self.source.training, len(self.source.words)
        if training is None or source.kept is not None:
            keys, rows, phrases = [*source.words, *source.jtw.fillers], source.rows, np.zeros(0)
            running = RunningWords.of_ids(keys, source.text, source.copies)
            ids = np.append(np.arange(size), np.full(len(running.keys) - size, -1))
        else:
            running = RunningWords(training.store, training.copies)
            rows = ModelView(training.text, size, None, None).places
            ids, phrases = (
                training.vocabulary.ids(running.keys),
                training.vocabulary.phrases.rows[:, 2],
            )
        blocks = np.full(len(source.words), -1, np.int32)
        blocks[words] = np.cumsum(source.counts[words]) // _HELD_USES
        for block in np.unique(blocks[words]):
            positions = np.flatnonzero((blocks == block)[source.known.tokens])
            last = rows[positions] + np.isin(source.known.tokens[positions], phrases)
            found = running.collocates(rows[positions], last, self._rows(positions))
            best = np.flatnonzero((ids[found.ids] >= 0) & (found.documents >= SEVERAL_DOCUMENTS))
            columns = ranks(found.nodes[best])
            best, columns = best[columns < LISTED_WORDS], columns[columns < LISTED_WORDS]
            place = found.nodes[best], columns
            table.collocates[place] = ids[found.ids[best]]
            table.meetings[place], table.scores[place] = found.counts[best], found.scores[best]

    def _examples(self, typical: np.ndarray, wanted: int, senses: int) -> list[tuple[Example, Any]]:
        """Return different sentences of the new text with their sources, prose before the rest."""
        wanted = wanted if senses > 1 else 1  # Most words have one sense, and this keeps it small.
        typical = typical[typical >= self.source.first_position][: _CANDIDATES * wanted]
        sources, found = self.source.sources(typical), dict[str, tuple[Example, Any]]()
        grouped = wanted > 1 and any(one and (one.label or one.date) for one in sources)
        good = 0
        for at in spread(sources, 2 * wanted) if grouped else range(len(typical)):
            example = self.source.example(typical[at])
            good += example.text not in found and not _reads_badly(example)
            found.setdefault(example.text, (example, sources[at]))
            if good == wanted:
                break
        return sorted(found.values(), key=lambda pair: _reads_badly(pair[0]))[:wanted]


def best_substitutes(
    word: int, scores: np.ndarray, allowed: np.ndarray, stems: np.ndarray
) -> np.ndarray:
    """Return int32 (senses, 10), padded with -1, from each sense's logits for every word.

    A word counts by its probability for the sense, times the part of it that falls to this sense
    and not to the others. Each stem is listed once, and the word's own never.
    """
    ids = np.flatnonzero(allowed & (stems != stems[word]))
    best, most = np.full((len(scores), LISTED_WORDS), -1, np.int32), _CANDIDATES * LISTED_WORDS
    if len(ids) > most:
        ids = ids[np.unique(np.argpartition(-scores[:, ids], most)[:, :most])]
    logits = scores[:, ids] / _TEMPERATURE
    logits = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    for row, merits in zip(best, 2 * logits - np.logaddexp.reduce(logits), strict=True):
        ranked = ids[np.argsort(-merits, kind="stable")]
        ranked = ranked[np.sort(np.unique(stems[ranked], return_index=True)[1])][:LISTED_WORDS]
        row[: len(ranked)] = ranked
    return best


def lesson_substitutes(view: ModelView, rows: np.ndarray, counts: np.ndarray) -> list[int]:
    """Return the words that JTW would put in the place of these uses of one word."""
    *slots, means = (view.encoded(rows, name).mean(0, keepdims=True) for name in _fields(view.jtw))
    word = view.text.tokens[rows[:1]]
    scores = view.jtw.substitute_scores(word, slots[0] if slots else None, means)
    best = best_substitutes(word[0], scores, counts >= _LEARNED, np.arange(len(counts)))[0]
    return best[best >= 0].tolist()


def _fields(jtw: Any) -> tuple[str, ...]:
    """Return the fields of JTW's `Encoding` from which it scores substitutes."""
    slotted = jtw.settings.recipe == "slot" and jtw.input_width is None
    return ("slot", "mean") if slotted else ("mean",)


def _reads_badly(example: Example) -> bool:
    """Whether this looks like a heading, a table or a list of addresses."""
    plain = sum(map(len, _PLAIN_WORD.findall(example.text)))
    return len(example.text) < 30 or plain < 0.6 * len(example.text)
