"""One fit or update of the senses: describe the uses, cluster them, and learn to assign them."""

from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from gensim_ext.runtime.lazy import cached

from ..corpus.inflections import stem
from ..encoders.teacher import Teacher
from .building import build_space, extend_space
from .clustering import commonness_of
from .describing import KEPT_EXAMPLES, Describer
from .findings import Findings, SenseText, classify_rows, count_senses
from .learner import Learner, WordUses
from .plotting import draw_portraits
from .points import HCT_FIELD, Space
from .readings import Readings, encoder_readings, teacher_readings
from .sampling import OccurrenceSample, draw_sample, ranks
from .settings import SenseSettings
from .source import SenseCorpus
from .student import Student
from .tables import Examples, SenseTable
from .view import documents_of

_HELD_VALUES = 50_000_000  # Of the uses' points.
_WORDS_A_CALL = 32
_TALLIED = 1 << 22  # Topic words at once.
_GROWTH = 1.25  # An update looks at a word again each time that its count has grown so much.


@dataclass(frozen=True, eq=False)
class Induction:
    """`earlier` is None for a fit. `checkpoint` is a folder for the teacher's progress."""

    source: SenseCorpus
    settings: SenseSettings
    earlier: Findings | None = None
    teacher: Teacher | None = None
    checkpoint: Path | None = None
    lang: str = "en"

    def run(self) -> tuple[Findings, np.ndarray]:
        """Return the findings, and the sense number of each of the source's topic words."""
        if self.earlier is None and not self.source.counts.any():
            raise ValueError(
                "The corpus has no word of the vocabulary, so there are no senses to find. "
                "Pass the corpus that the models were trained on."
            )
        _ = self._readings  # A teacher may use every BLAS thread. Ours need those cores.
        with threadpool_limits(1, "blas"):
            return self._run()

    def _run(self) -> tuple[Findings, np.ndarray]:
        source, earlier, size = self.source, self.earlier, len(self.source.words)
        learned, clarity = self._learn()
        student, numbers = self._numbered(learned.after(earlier.student if earlier else None))
        sizes = count_senses(student, size)
        counts, seen = self._count(sizes, numbers)
        # A sense is described again if its word was looked at, and most of its uses are at hand.
        words = np.repeat(np.arange(size), sizes)
        is_new = ranks(words) >= self._sizes_before[words]
        lacks_teacher = earlier is not None and earlier.teacher and self.teacher is None
        fresh = is_new | (self._due[words] & (2 * seen > counts) & (not lacks_teacher))
        sample = self._sample.where(np.isin(self._sample.words, words[fresh]))
        first_words = int(source.counts.sum()) if earlier is None else earlier.first_words
        quoted = self.settings.num_examples if source.has_examples else 0
        known = numbers, sizes, self._counts, first_words, quoted, self._stems
        table, examples = Describer(source, self._space, self._readings, *known).describe(sample)
        sample = sample.where(sizes[sample.words] > 1)
        before = earlier.profiles if earlier else None
        profiles, dots = draw_portraits(source, self._space, student, sample, numbers, before)
        if earlier is not None:
            rows = np.where(fresh, np.arange(len(words)), len(words) + np.cumsum(~is_new) - 1)
            table = SenseTable.join([table, earlier.table], rows)
            profiles, dots = profiles.after(earlier.profiles), dots.after(earlier.dots)
        teacher = self.teacher.name if self.teacher else earlier.teacher if earlier else None
        text = self._text(examples, sizes, teacher is not None) if quoted else None
        parts = first_words, self._space, student, table, counts, clarity, profiles, dots, text
        return Findings(source.words, self.settings, teacher, *parts), numbers

    @cached
    def _sizes_before(self) -> np.ndarray:
        """(V,), each word's senses before the update: 0 for a new word, and in a fit."""
        return self._padded(self.earlier.sizes if self.earlier else None)

    @cached
    def _counts(self) -> np.ndarray:
        """(V,), each word's tokens in all the text so far."""
        return self.source.new_counts + self._padded(
            self.earlier.word_counts if self.earlier else None
        )

    def _padded(self, values: np.ndarray | None) -> np.ndarray:
        values = np.zeros(0, np.int64) if values is None else values
        return np.pad(values, (0, len(self.source.words) - len(values)))

    @cached
    def _due(self) -> np.ndarray:
        """(V,), the words to look at. Every further look risks a split by chance."""
        new, least = self.source.new_counts, self.settings.min_count
        counts = np.array([self._counts - new, self._counts]).clip(0.5)
        before, after = np.floor(np.log(counts / least) / np.log(_GROWTH))
        return (after > before) | (new >= least)

    @cached
    def _clustered(self) -> np.ndarray:
        enough = self.source.counts >= self.settings.min_count
        return self._due & enough & (self._sizes_before.clip(1) < self.settings.max_senses)

    @cached
    def _sample(self) -> OccurrenceSample:
        source, settings = self.source, self.settings
        counts = source.counts * self._due
        return draw_sample(source.known, counts, settings.max_samples, settings.random_state)

    @cached
    def _readings(self) -> Readings | None:
        if self.teacher is None:
            return encoder_readings(self.source, self._sample)
        bounds = self._clustered, self.settings.teacher_tokens, self.checkpoint
        return teacher_readings(self.source, self.teacher, self._sample, *bounds)

    @cached
    def _space(self) -> Space:
        """The student's. It never changes, so that every sense and lesson outlasts an update."""
        if self.earlier is not None:
            size = len(self.earlier.words)
            return extend_space(self.earlier.space, self.source, size, self._counts, self.teacher)
        if self.settings.method == "silhouette":
            return Space(HCT_FIELD, self.source.hct.num_topics)
        return build_space(self.source, self.settings.random_state, self.teacher)

    def _learn(self) -> tuple[Student, np.ndarray]:
        """Return the rows of the words that gain senses, and every word's clarity."""
        source, settings, space = self.source, self.settings, self._space
        sample = self._sample.where(self._clustered[self._sample.words])
        clarity = self._padded(self.earlier.clarity if self.earlier else None).astype(np.float32)
        # Uses that no pretrained model has read are described as in a fit without one.
        as_it_is = space.field in (HCT_FIELD, "inputs") or not (self.earlier or self.teacher)
        own = (
            space
            if as_it_is or not len(sample.words)
            else build_space(source, settings.random_state)
        )
        learned_words = (self.earlier.first_words if self.earlier else 0) or int(self._counts.sum())
        jtw = learned_words, 0 if own.matrix is None else len(own.matrix)
        words = self._stems, commonness_of(source.counts)
        learner = Learner(settings, self.earlier, self._readings, *words, *jtw)
        parts = [Student.empty(space.width)]
        for block in sample.blocks(_HELD_VALUES // space.width):
            points = source.read(
                block.positions, *(one.points for one in dict.fromkeys([space, own]))
            )
            columns = block.positions, source.documents(block.positions), points[0], points[-1]
            uses = [WordUses(word, *(one[span] for one in columns)) for word, span in block.spans()]
            uses.sort(key=lambda one: len(one.positions))
            calls = [uses[at : at + _WORDS_A_CALL] for at in range(0, len(uses), _WORDS_A_CALL)]
            # A pretrained model's head has threads of its own.
            found = source.run(learner.learn, calls, "Inducing senses", self._readings is None)
            for rows, score in chain.from_iterable(found):
                parts.append(rows)
                clarity[rows.words[0]] = max(clarity[rows.words[0]], score)
        return Student.join(parts), clarity

    @cached
    def _stems(self) -> np.ndarray:
        """(V,), equal for the forms of one word."""
        return np.unique(stem(self.source.words, self.lang), return_inverse=True)[1]

    def _numbered(self, student: Student) -> tuple[Student, np.ndarray]:
        """Assign the whole text, and number each word's new senses from the most frequent."""
        source, sizes = self.source, count_senses(student, len(self.source.words))
        firsts, numbers = np.cumsum(sizes) - sizes, self._assign(student, len(source.known))
        words = np.repeat(np.arange(len(sizes)), sizes)
        counts, positions = self._tally(firsts, len(words), numbers), ranks(words)
        order = np.lexsort(
            (np.where(positions < self._sizes_before[words], -np.inf, -counts), words)
        )
        renumbered = (np.argsort(order) - firsts[words]).astype(np.int16)
        for span in self._spans(len(numbers)):  # A use with no context goes to the first sense.
            found = renumbered[firsts[source.known.tokens[span]] + numbers[span]]
            numbers[span] = np.where(numbers[span] < 0, 0, found)
        return replace(student, senses=renumbered[firsts[student.words] + student.senses]), numbers

    def _assign(self, student: Student, documents: int) -> np.ndarray:
        """Return the sense of each topic word of the first documents, or -1 if nothing decides."""

        def assign(first: int, end: int) -> np.ndarray:
            view = self.source.view(first, end)
            numbers, confidences = classify_rows(view, self._space, student, view.places)
            return np.where((confidences == 0) & (numbers == 0), np.int16(-1), numbers)

        cuts = [*(cut for cut in self.source.cuts if cut < documents), documents]
        found = self.source.run(assign, list(pairwise(cuts)), "Counting senses")
        return np.concatenate([np.empty(0, np.int16), *found])

    def _spans(self, size: int) -> list[slice]:
        return [slice(first, min(first + _TALLIED, size)) for first in range(0, size, _TALLIED)]

    def _tally(self, firsts: np.ndarray, size: int, numbers: np.ndarray) -> np.ndarray:
        """Count each sense among the first topic words, each as often as its text has copies."""
        known, counts = self.source.known, np.zeros(size)
        for span in self._spans(len(numbers)):
            copies = self.source.copies[documents_of(known, np.arange(span.start, span.stop))]
            rows = firsts[known.tokens[span]] + numbers[span].clip(0)
            counts += np.bincount(rows, copies * (numbers[span] >= 0), size)
        return counts.astype(np.int64)

    def _count(self, sizes: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each sense's tokens in all the text so far, and in the source."""
        firsts, earlier = np.cumsum(sizes) - sizes, self.earlier
        seen = self._tally(firsts, sizes.sum(), numbers)
        if earlier is None:
            return seen, seen
        # The kept text was counted before, under the senses that it had then.
        kept = self._assign(earlier.student, self.source.first_new).clip(0)
        counts = seen - self._tally(firsts, len(seen), kept)
        counts[firsts[earlier.table.words] + ranks(earlier.table.words)] += earlier.counts
        return counts.clip(0), seen

    def _text(self, examples: Examples, sizes: np.ndarray, as_written: bool) -> SenseText:
        """Return the earlier examples and then these, and the text to keep."""
        settings, before = self.settings, self.earlier.private if self.earlier else None
        if before:
            # An example of a word that has just gained a sense may show any of its senses.
            old, grown = before.examples, sizes > self._sizes_before
            replaced = grown[old.words] & np.isin(old.keys, examples.keys)
            examples = Examples.join([old.take(np.flatnonzero(~replaced)), examples])
            most = np.where(sizes[examples.words] > 1, max(settings.num_examples, KEPT_EXAMPLES), 1)
            examples = examples.take(np.flatnonzero(ranks(examples.keys) < most))
        limit, seed = settings.kept_tokens, settings.random_state
        return SenseText(examples, self.source.keep(limit, seed, as_written) if limit else None)
