"""One word's entry in the inventory: its induced senses, then any taught ones, under its edits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat, zip_longest
from typing import Any

import numpy as np

from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Record

from ..corpus.collocations import Collocation
from .findings import Findings
from .records import Portrait, Sense
from .student import Student
from .teaching import Lesson, LessonText, Uses, decide_by_angle, lesson_row
from .vectors import flatten, group_means


@dataclass(frozen=True, eq=False)
class WordEdits(Record):
    """What a user has done to one word's senses.

    Attributes:
        numbers: the number in the label of each sense, by its position before any merge.
        groups: for each sense that is shown, its own position and then those merged into it.
        names: by position.
        lessons, taught, sentences: each lesson, the position that it teaches, and its text.
    """

    word: str
    numbers: list[int]
    groups: list[list[int]]
    names: dict[int, str]
    lessons: list[Lesson]
    taught: list[int]
    sentences: list[Sequence[str]] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        positions = list(range(len(self.numbers)))
        if sorted(chain(*self.groups)) != positions or not set(self.taught) <= set(positions):
            raise ValueError(f"the edits of {self.word!r} do not match its senses")

    def lessons_alone(self) -> "WordEdits":
        """Return these without the names, the merges and the gaps in the numbers."""
        positions = list(range(len(self.numbers)))
        return replace(self, numbers=positions, groups=[[one] for one in positions], names={})


class Entry:
    """A sense's *position* counts the induced senses and then the taught ones, before any merge.

    `kept_uses()` reads a sample of the word's uses in the kept text, if there are any.
    """

    def __init__(
        self,
        findings: Findings,
        word_id: int,
        edits: WordEdits | None,
        kept_uses: Callable[[], Uses | None],
    ) -> None:
        self._findings, self._id, self._kept_uses = findings, word_id, kept_uses
        self.word, self._rows = findings.words[word_id], findings.table.of(word_id)
        plain = list(range(self._rows.stop - self._rows.start))
        self.edits = edits or WordEdits(self.word, plain, [[one] for one in plain], {}, [], [])

    @cached
    def shown_numbers(self) -> np.ndarray:
        """By position, the number that a sense is shown as."""
        shown = np.zeros(len(self.edits.numbers), np.int16)
        for group in self.edits.groups:
            shown[group] = self.edits.numbers[group[0]]
        return shown

    @cached
    def names(self) -> dict[int, str]:
        """By shown number: a user's name, or else two words that no earlier sense is named by."""
        table, names, taken = self._findings.table, {}, set[str]()
        for position, row in enumerate(range(self._rows.start, self._rows.stop)):
            lists = [table.substitutes[row], table.collocates[row]]
            listed = self._spelled(
                np.concatenate(lists[:: 1 if table.named_by_substitutes[row] else -1])
            )
            chosen = [other for other in dict.fromkeys(listed) if other not in taken][:2]
            taken.update(chosen)
            bare = self.word if self._findings.sizes[self._id] == 1 else f"{self.word}#{position}"
            names[position] = f"{self.word} ({', '.join(chosen)})" if chosen else bare
        names |= self.edits.names
        return {self.edits.numbers[first]: names.get(first, "") for first, *_ in self.edits.groups}

    def senses(self, num_examples: int) -> list[Sense]:
        """Return the senses that are shown, each with the uses, words and examples of its parts."""
        found = []
        for group in self.edits.groups:
            parts = [part for position in group for part in self._parts(position, num_examples)]
            near, substitutes, examples, collocations = map(_in_turn, zip(*parts, strict=True))
            texts, spans, sources = ([one[at] for one in examples] for at in range(3))
            number, count = self.edits.numbers[group[0]], int(sum(self.counts[group]))
            named = self.word, number, substitutes, self.names[number]
            scored = collocations if len(parts) == 1 else []  # A part's counts are not the whole's.
            label = f"{self.word}#{number}"
            found.append(Sense(label, count, near, texts, spans, *named, scored, sources))
        return found

    def _parts(self, position: int, num_examples: int) -> Iterator[tuple[list[Any], ...]]:
        """Yield a sense's neighbours, substitutes, examples and collocations.

        They come from each of its lessons, and then from the fit.
        """
        edits, table, private = self.edits, self._findings.table, self._findings.private
        for taught, lesson, said in zip_longest(edits.taught, edits.lessons, edits.sentences):
            if taught == position:
                text = lesson.private or LessonText([], [])
                quoted: list[Any] = list(zip(said or (), text.spans, repeat(None)))
                yield text.context_words, lesson.substitutes, quoted, []
        if (row := self._rows.start + position) < self._rows.stop:
            near, quoted = self._spelled(table.collocates[row]), []
            if private is not None and num_examples:
                quoted = private.examples.quoted(self._id, position)[:num_examples]
            scored = map(
                Collocation, near, table.meetings[row].tolist(), table.scores[row].tolist()
            )
            yield (
                near,
                self._spelled(table.substitutes[row]),
                quoted,
                [c for c in scored if c.count],
            )

    def _spelled(self, ids: np.ndarray) -> list[str]:
        return [self._findings.words[index] for index in ids.tolist() if index >= 0]

    def classify(
        self, points: np.ndarray, amounts: np.ndarray | float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of these uses' senses, and their confidences."""
        found = self._student.classify(points, np.full(len(points), self._id), amounts)
        examples = {at: np.vstack([one.uses.points for one in own]) for at, own in self._by(True)}
        return decide_by_angle(points, found, examples, *self._centres) if examples else found

    @cached
    def _student(self) -> Student:
        positions, rows = [], []
        for position, own in self._by(False):
            means, sizes = [one.uses.points[0] for one in own], [one.size for one in own]
            positions.append(position)
            mean, variance = np.average(means, axis=0, weights=sizes), max(o.variance for o in own)
            rows.append(lesson_row(mean, variance, *self._centres))
        student = self._findings.student
        return student.grown(self._id, np.array(positions), np.array(rows)) if rows else student

    def _by(self, by_angle: bool | None = None) -> list[tuple[int, list[Lesson]]]:
        """Return each taught position with its lessons, or with those of one kind."""
        grouped: dict[int, list[Lesson]] = {}
        for position, lesson in zip(self.edits.taught, self.edits.lessons, strict=True):
            if by_angle in (None, lesson.by_angle):
                grouped.setdefault(position, []).append(lesson)
        return list(grouped.items())

    @property
    def _centres(self) -> tuple[np.ndarray, np.ndarray]:
        table = self._findings.table
        return table.centres[self._rows].astype(np.float32), table.support[self._rows]

    def measure_moves(self) -> np.ndarray:
        """Return the share of each induced sense's kept uses that goes to each position."""
        moves = np.zeros((self._rows.stop - self._rows.start, len(self.edits.numbers)))
        if (kept := self._kept) is not None:
            words = np.full(len(kept.points), self._id)
            before, _ = self._findings.student.classify(kept.points, words)
            np.add.at(moves, (before, self.classify(kept.points)[0]), 1)
        return moves / moves.sum(axis=1, keepdims=True).clip(1)

    @cached
    def counts(self) -> np.ndarray:
        """By position, each sense's tokens. What the lessons take is an estimate."""
        induced = self._findings.counts[self._rows]
        if not self.edits.lessons:
            return induced
        moves = np.zeros((len(induced), len(self.edits.numbers)))
        for position, lesson in zip(self.edits.taught, self.edits.lessons, strict=True):
            if lesson.by_angle:
                moves = self.measure_moves()
                break
            taken = moves[: len(lesson.taken), position]
            taken[:] = np.maximum(taken, lesson.taken[: len(taken)])
        shares = moves / moves.sum(axis=1, keepdims=True).clip(1)
        moved = np.floor(induced[:, None] * shares + 1e-6).astype(np.int64)
        counts = moved.sum(axis=0)
        counts[: len(induced)] += induced - moved.sum(axis=1)
        return counts

    @cached
    def _kept(self) -> Uses | None:
        return self._kept_uses()

    @cached
    def _sample(self) -> tuple[Uses, np.ndarray]:
        """The lessons' uses and some from the kept text, and their senses' positions."""
        parts = [lesson.uses for lesson in self.edits.lessons]
        labels = np.repeat(self.edits.taught, [len(uses.points) for uses in parts])
        if self._kept is None:
            return Uses.join(parts), labels
        return Uses.join([self._kept, *parts]), np.append(
            self.classify(self._kept.points)[0], labels
        )

    def profile(self, name: str) -> np.ndarray:
        """Return each shown sense's mean of a field of `Profiles`, for a word that has several."""
        profiles, size = self._findings.profiles, len(self.edits.numbers)
        means = getattr(profiles, name)[profiles.of(self._id)].astype(np.float32)
        if self.edits.lessons:
            (uses, labels), induced = self._sample, means
            means = np.tile(getattr(uses, name).mean(axis=0), (size, 1))
            means[: len(induced)] = induced
            means[labels] = group_means(getattr(uses, name), labels, size)[labels]
        weights = self.counts + 1e-9
        pooled = [np.average(means[one], axis=0, weights=weights[one]) for one in self.edits.groups]
        return np.array(pooled, np.float32)

    def portrait(self) -> Portrait | None:
        if len(self.edits.groups) == 1:
            return None
        if self.edits.lessons:
            (uses, labels), confidences = self._sample, None
            points, weights = flatten(uses.points, labels), uses.weights.clip(0, 1)
        else:
            dots, own = self._findings.dots, self._findings.dots.of(self._id)
            points, labels, weights = dots.points[own], dots.senses[own], dots.weights[own]
            confidences = dots.confidences[own].astype(np.float32)
        topics, zetas = self.profile("topics"), self.profile("context_topics")
        counts = np.array([self.counts[group].sum() for group in self.edits.groups])
        return Portrait(
            points.astype(np.float32),
            self.shown_numbers[labels],
            weights.astype(np.float32),
            topics / topics.sum(axis=1, keepdims=True),
            zetas / zetas.sum(axis=1, keepdims=True),
            counts / max(counts.sum(), 1),
            None if confidences is None or (confidences < 0).any() else confidences,
        )


def _in_turn(lists: Sequence[list[Any]]) -> list[Any]:
    """Return the best of each list, then the second best of each, and so on, without repeats."""
    if len(lists) == 1:
        return list(lists[0])
    items = chain.from_iterable(zip_longest(*lists))
    return list(dict.fromkeys(item for item in items if item is not None))
