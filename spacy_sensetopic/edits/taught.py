"""The sense inventory with the senses that a user has taught."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from ..senses import Portrait, Sense, SenseInventory
from ..senses.portraits import flatten
from ..senses.uses import Uses
from .overlay import Overlay
from .teaching import Lesson, TeachingRule

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class TaughtWord:
    """One word's senses by position: the induced ones, then those that lessons made."""

    def __init__(self, inventory: SenseInventory, word_id: int, overlay: Overlay) -> None:
        self.word, self.size = overlay.word, len(overlay.numbers)
        self._inventory, self._id = inventory, word_id
        self._lessons: dict[int, list[tuple[Sequence[str], Lesson]]] = {}
        for edit in overlay.taught:
            assert edit.lesson is not None
            own = self._lessons.setdefault(overlay.numbers.index(edit.numbers[0]), [])
            own.append((edit.sentences, edit.lesson))
        self._examples = {
            position: Uses.join([lesson.uses for _, lesson in own])
            for position, own in self._lessons.items()
        }
        points = {position: uses.points for position, uses in self._examples.items()}
        self.rule = TeachingRule(*inventory.centres(word_id), points)

    @cached_property
    def _sample(self) -> tuple[Uses, np.ndarray, np.ndarray]:
        """Uses from the kept text and then the examples; their senses; and every sense's count."""
        counts = np.array([sense.count for sense in self._inventory.senses(self.word)])
        parts = list(self._examples.values())
        labels = [np.full(len(uses.points), position) for position, uses in self._examples.items()]
        moves = np.zeros((len(counts), self.size), np.int64)
        if (kept := self._inventory.kept_uses(self._id)) is not None:
            before = self._inventory.probabilities(self._id, kept.points).argmax(axis=1)
            after, _ = self.rule.apply(kept.points, before, np.ones(len(before)))
            np.add.at(moves, (before, after), 1)
            parts, labels = [kept, *parts], [after, *labels]
        moves = counts[:, None] * moves // moves.sum(axis=1, keepdims=True).clip(1)
        totals = moves.sum(axis=0)
        totals[: len(counts)] += counts - moves.sum(axis=1)
        return Uses.join(parts), np.concatenate(labels), totals

    @cached_property
    def senses(self) -> list[Sense]:
        found, senses = self._inventory.senses(self.word), []
        for position, count in enumerate(self._sample[2].tolist()):
            blank = Sense(f"{self.word}#{position}", 0, [], [], [], self.word, position)
            own = found[position] if position < len(found) else blank
            taught = [
                replace(
                    blank,
                    context_words=lesson.context_words,
                    substitutes=lesson.substitutes,
                    examples=list(sentences),
                    spans=lesson.spans,
                )
                for sentences, lesson in self._lessons.get(position, ())
            ]
            senses.append(replace(joined([*taught, own]), count=count, name=own.name))
        return senses

    def means(self, field: str, induced: np.ndarray | None) -> np.ndarray:
        """Each sense's mean of a field of `Uses`. One with no sampled use keeps its `induced`."""
        uses, labels, _ = self._sample
        values = getattr(uses, field)
        means = np.tile(values.mean(axis=0), (self.size, 1))
        if induced is not None:
            means[: len(induced)] = induced
        for position in np.unique(labels):
            means[position] = values[labels == position].mean(axis=0)
        return means

    @cached_property
    def portrait(self) -> Portrait:
        (uses, labels, counts), induced = self._sample, self._inventory.portrait(self.word)
        centres = self.means("points", self._inventory.centres(self._id)[0])
        return Portrait(
            flatten(uses.points, centres).astype(np.float32),
            labels.astype(np.int16),
            uses.weights.clip(0, 1),
            self.means("topics", induced.topics if induced else None),
            self.means("context_topics", induced.context_topics if induced else None),
            counts / max(counts.sum(), 1),
        )


class TaughtSenses:
    """Answers as a `SenseInventory` does. A word's taught senses follow its induced ones."""

    def __init__(self, induced: SenseInventory, overlays: dict[int, Overlay]) -> None:
        self.induced = induced
        self._taught = {
            word_id: TaughtWord(induced, word_id, overlay)
            for word_id, overlay in overlays.items()
            if overlay.taught
        }
        self._by_word = {taught.word: taught for taught in self._taught.values()}

    def __getattr__(self, name: str) -> Any:
        if name == "induced":  # Not set yet, as while unpickling.
            raise AttributeError(name)
        return getattr(self.induced, name)

    @property
    def num_senses(self) -> np.ndarray:
        sizes = self.induced.num_senses.copy()
        sizes[list(self._taught)] = [taught.size for taught in self._taught.values()]
        return sizes

    def classify(self, batch: Any, *outputs: Any, **named: Any) -> tuple[np.ndarray, np.ndarray]:
        numbers, confidences = self.induced.classify(batch, *outputs, **named)
        uses = np.flatnonzero(np.isin(batch.tokens, list(self._taught)))
        if len(uses):
            points, words = self.induced.points(batch, uses, *outputs, **named), batch.tokens[uses]
            for word_id in np.unique(words).tolist():
                own, rule = words == word_id, self._taught[word_id].rule
                rows = uses[own]
                numbers[rows], confidences[rows] = rule.apply(
                    points[own], numbers[rows], confidences[rows]
                )
        return numbers, confidences

    def senses(self, word: str) -> list[Sense]:
        taught = self._by_word.get(word)
        return self.induced.senses(word) if taught is None else list(taught.senses)

    def ambiguous_words(self, topn: int | None = None) -> list[tuple[str, float]]:
        """A word that the user has split comes first, with the score 1."""
        split = {word: 1.0 for word, taught in self._by_word.items() if taught.size > 1}
        rest = [pair for pair in self.induced.ambiguous_words(topn) if pair[0] not in split]
        return [*split.items(), *rest][:topn]

    def portrait(self, word: str) -> Portrait | None:
        taught = self._by_word.get(word)
        return taught.portrait if taught and taught.size > 1 else self.induced.portrait(word)

    def vector_entries(self, table: "KeyedVectors") -> dict[str, tuple[np.ndarray, int]]:
        """By label, the vector and count of each sense of the induced `table`, and the taught."""
        entries = {key: (table[key], table.get_vecattr(key, "count")) for key in table.key_to_index}
        for taught in self._taught.values():
            labels = [sense.label for sense in self.induced.senses(taught.word)]
            vectors = taught.means("vectors", table[labels] if labels[0] in table else None)
            for sense, vector in zip(taught.senses, vectors, strict=True):
                entries[sense.label] = vector, sense.count
        return entries


def joined(members: Sequence[Sense]) -> Sense:
    """The first of these senses, with the uses, words and examples of them all."""
    examples = _in_turn([list(zip(one.examples, one.spans, strict=True)) for one in members])
    return replace(
        members[0],
        count=sum(one.count for one in members),
        context_words=_in_turn([one.context_words for one in members]),
        substitutes=_in_turn([one.substitutes for one in members]),
        examples=[text for text, _ in examples],
        spans=[span for _, span in examples],
    )


def _in_turn(lists: Sequence[list[Any]]) -> list[Any]:
    """The best of each list, then the second best of each, and so on, without repeats."""
    items = chain.from_iterable(zip_longest(*lists))
    return list(dict.fromkeys(item for item in items if item is not None))
