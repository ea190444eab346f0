"""What a reader is told of each sense: its substitutes, its collocates and some examples."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..corpus.collocations import RunningWords
from ..text.excerpts import Source, spread
from .clustering import SEVERAL_DOCUMENTS
from .points import Space
from .readings import NEVER, Readings
from .records import Example
from .sampling import OccurrenceSample, ranks
from .source import SenseCorpus
from .tables import LISTED_WORDS, Examples, SenseTable
from .vectors import group_means
from .view import ModelView

KEPT_EXAMPLES = 12  # Of each sense of an ambiguous word, so that a report can show each period.
_USES = 40  # Of a sense, for its centre and its substitutes. More change little.
_HELD_USES = 150_000  # Whose vectors, or whose neighbours, are in memory at once.
_MOST_BLOCKS = 100  # Each passes over the text, so more would take quadratic time.
_WORDS_AT_ONCE = 256  # Whose scores for every possible substitute are.
_CANDIDATES = 40  # Of each sense, from which its substitutes are chosen.
_SPARE_EXAMPLES = 3  # Looked at, in case others read badly or repeat.
_LEARNED = 8  # Uses. JTW knows too little of a rarer word to offer it.
_OFFERED = 15_000  # The commonest words. Rarer ones make odd substitutes.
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
        found: list[tuple[int, Example, Source | None]] = []
        every_span, turns = dict(sample.spans()), ranks(self._rows(sample.positions))
        readers = [partial(ModelView.encoded, field=name) for name in _fields(source.jtw)]
        for block in sample.where(turns < _USES).blocks(_HELD_USES):
            points, *outputs = source.read(block.positions, self.space.points, *readers)
            rows, spans = self._rows(block.positions), block.spans()
            present, labels, sizes = np.unique(rows, return_inverse=True, return_counts=True)
            mean = csr_array((1 / sizes[labels], (labels, np.arange(len(rows)))), dtype=np.float32)
            centres, documents = mean @ points, source.documents(block.positions).tolist()
            words = [word for word, own in spans if len(set(documents[own])) >= SEVERAL_DOCUMENTS]
            public = np.isin(table.words[present], words)
            table.centres[present[public]] = centres[public]
            table.support[present[public]] = sizes[public]
            means = np.zeros((len(outputs), size, source.jtw.vector_size), np.float32)
            means[:, present] = [mean @ output for output in outputs]
            calls = [words[at : at + _WORDS_AT_ONCE] for at in range(0, len(words), _WORDS_AT_ONCE)]
            fill = partial(self._add_substitutes, table, means, every_span, sample.positions)
            list(source.run(fill, calls, "Naming senses", self.readings is None))
            order = np.lexsort((np.square(points - centres[labels]).sum(axis=1), labels))
            typical = np.split(block.positions[order], sizes.cumsum()[:-1])
            for row, own in zip(
                present.tolist(), typical if self.num_examples else (), strict=False
            ):
                found += [
                    (row, *pair) for pair in self._examples(own, self.sizes[table.words[row]])
                ]
        self._add_collocates(table, np.unique(sample.words))
        rows = np.array([row for row, *_ in found], np.int64)
        return table, Examples(
            table.words[rows],
            ranks(table.words)[rows].astype(np.int16),
            np.array([example[1:] for _, example, _ in found], np.int32).reshape(-1, 2),
            [example.text for _, example, _ in found],
            [origin for *_, origin in found],
        )

    def _rows(self, positions: np.ndarray) -> np.ndarray:
        """Return the table's row for each of these uses."""
        firsts = np.cumsum(self.sizes) - self.sizes
        return firsts[self.source.known.tokens[positions]] + self.numbers[positions]

    def _add_substitutes(
        self,
        table: SenseTable,
        means: np.ndarray,
        spans: dict[int, slice],
        positions: np.ndarray,
        *words: int,
    ) -> None:
        """Ask a masked language model that has read each of a word's senses, or else JTW.

        `means` holds JTW's `_fields` for each sense, and `spans` each word's sampled `positions`.
        """
        readings, states = self.readings, {}
        if readings and readings.predictor:
            for word in words:
                read = positions[spans[word]][readings.has(positions[spans[word]])]
                if len(set(self.numbers[read])) == self.sizes[word]:
                    states[word] = group_means(readings.at(read), self.numbers[read])
                    table.named_by_substitutes[table.of(word)] = True
            for word, own in (readings.logits(states, self.stems) if states else {}).items():
                table.substitutes[table.of(word)] = best_substitutes(word, own, self.stems)
        if others := [word for word in words if word not in states]:
            rows, ids = np.flatnonzero(np.isin(table.words, others)), _offered(self.counts)
            scores = _jtw_logits(self.source.jtw, table.words[rows], means[:, rows], ids)
            parts = np.split(scores, self.sizes[others].cumsum()[:-1])
            for word, own in zip(others, parts, strict=True):
                table.substitutes[table.of(word)] = best_substitutes(word, own, self.stems, ids)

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
        totals = np.cumsum(source.counts[words])
        blocks[words] = totals // max(_HELD_USES, totals.max(initial=0) // _MOST_BLOCKS)

        def add(block: int) -> None:
            positions = np.flatnonzero((blocks == block)[source.known.tokens])
            last = rows[positions] + np.isin(source.known.tokens[positions], phrases)
            uses = rows[positions], last, self._rows(positions)
            found = running.collocates(*uses, min_documents=SEVERAL_DOCUMENTS)
            best = np.flatnonzero(ids[found.ids] >= 0)
            columns = ranks(found.nodes[best])
            best, columns = best[columns < LISTED_WORDS], columns[columns < LISTED_WORDS]
            place = found.nodes[best], columns
            table.collocates[place] = ids[found.ids[best]]
            table.meetings[place], table.scores[place] = found.counts[best], found.scores[best]

        list(source.run(add, list(zip(np.unique(blocks[words]))), "Counting collocates"))

    def _examples(self, typical: np.ndarray, senses: int) -> list[tuple[Example, Source | None]]:
        """Return different sentences of the new text with their sources, prose before the rest."""
        source, wanted = self.source, self.num_examples
        typical = typical[typical >= source.first_position]
        if senses == 1:  # Most words have one sense, and one example each keeps the model small.
            first = typical[:1]
            return list(zip(map(source.example, first), source.sources_at(first), strict=True))
        order, sources = range(len(typical)), source.sources_at(typical)
        if any(one and (one.label or one.date) for one in sources):
            wanted = max(wanted, KEPT_EXAMPLES)
            order = spread(sources, wanted + _SPARE_EXAMPLES)  # type: ignore[assignment]
        pairs = (
            (source.example(typical[at]), sources[at]) for at in order[: wanted + _SPARE_EXAMPLES]
        )
        distinct = {example.text: (example, origin) for example, origin in pairs}
        return sorted(distinct.values(), key=lambda pair: _reads_badly(pair[0]))[:wanted]


def best_substitutes(
    word: int, logits: np.ndarray, stems: np.ndarray, ids: np.ndarray | None = None
) -> np.ndarray:
    """Return int32 (senses, 10), padded with -1, from each sense's logits for `ids` or all words.

    A word counts by its probability for the sense, times the part of it that falls to this sense
    and not to the others. Each stem is listed once, and the word's own never.
    """
    count = min(_CANDIDATES, logits.shape[1])
    places = np.unique(np.argpartition(logits, -count)[:, -count:])
    ids = places if ids is None else ids[places]
    usable = (logits[0, places] > NEVER) & (stems[ids] != stems[word])
    ids, logits = ids[usable], logits[:, places[usable]] / _TEMPERATURE
    best = np.full((len(logits), LISTED_WORDS), -1, np.int32)
    logits = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    for row, merits in zip(best, 2 * logits - np.logaddexp.reduce(logits), strict=True):
        ranked = ids[np.argsort(-merits, kind="stable")]
        ranked = ranked[np.sort(np.unique(stems[ranked], return_index=True)[1])][:LISTED_WORDS]
        row[: len(ranked)] = ranked
    return best


def lesson_substitutes(view: ModelView, rows: np.ndarray, counts: np.ndarray) -> list[int]:
    """Return the words that JTW would put in the place of these uses of one word."""
    means = np.array(
        [view.encoded(rows, name).mean(0, keepdims=True) for name in _fields(view.jtw)]
    )
    word, ids = view.text.tokens[rows[:1]], _offered(counts)
    logits = _jtw_logits(view.jtw, word, means, ids)
    (best,) = best_substitutes(word[0], logits, np.arange(len(counts)), ids)
    return best[best >= 0].tolist()


def _offered(counts: np.ndarray) -> np.ndarray:
    """Return the words that JTW may give as substitutes."""
    commonest = np.argsort(-counts, kind="stable")[:_OFFERED]
    return np.sort(commonest[counts[commonest] >= _LEARNED])


def _jtw_logits(jtw: Any, words: np.ndarray, means: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Return (words, ids), given the mean `_fields` of each one's uses."""
    return jtw.substitute_scores(words, means[0] if len(means) > 1 else None, means[-1], ids)


def _fields(jtw: Any) -> tuple[str, ...]:
    """Return the fields of JTW's `Encoding` from which it scores substitutes."""
    slotted = jtw.settings.recipe == "slot" and jtw.input_width is None
    return ("slot", "mean") if slotted else ("mean",)


def _reads_badly(example: Example) -> bool:
    """Whether this looks like a heading, a table or a list of addresses."""
    plain = sum(map(len, _PLAIN_WORD.findall(example.text)))
    return len(example.text) < 30 or plain < 0.6 * len(example.text)
