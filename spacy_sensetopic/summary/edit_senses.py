"""The sense inventory as a user's edits show it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from ..senses import Portrait, Sense, SenseInventory
from .edit_overlay import Overlay

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class EditedSenses:
    """Answers as a `SenseInventory` does. Sense numbers can have gaps.

    Attributes:
        unedited: the inventory itself, which gives every attribute that edits do not affect.
    """

    def __init__(self, unedited: SenseInventory, overlays: dict[str, Overlay]) -> None:
        self.unedited = unedited
        self._overlays = overlays
        self._edited = {unedited.words.index(word): word for word in overlays}

    def __getattr__(self, name: str) -> Any:
        if name == "unedited":  # Not set yet, as while unpickling.
            raise AttributeError(name)
        return getattr(self.unedited, name)

    def __contains__(self, word: object) -> bool:
        return word in self.unedited

    @property
    def num_senses(self) -> np.ndarray:
        sizes = self.unedited.num_senses.copy()
        for word_id, word in self._edited.items():
            sizes[word_id] = len(self._overlays[word].ids)
        return sizes

    def shown_numbers(self, word: str) -> np.ndarray:
        """For each of a word's unedited senses, the number that it is shown as."""
        if word not in self._overlays:
            return np.arange(len(self.unedited.senses(word)))
        return self._overlays[word].survivors[self._overlays[word].numbers]

    def assign(self, batch: Any, *outputs: Any, **named: Any) -> np.ndarray:
        return self.classify(batch, *outputs, **named)[0]

    def classify(self, batch: Any, *outputs: Any, **named: Any) -> tuple[np.ndarray, np.ndarray]:
        numbers, confidences = self.unedited.classify(batch, *outputs, **named)
        for word_id in np.intersect1d(batch.tokens, list(self._edited)).tolist():
            overlay, uses = self._overlays[self._edited[word_id]], batch.tokens == word_id
            numbers[uses] = overlay.survivors[overlay.numbers][numbers[uses]]
        return numbers, confidences

    def senses(self, word: str) -> list[Sense]:
        found = self.unedited.senses(word)
        if word not in self._overlays:
            return found
        overlay = self._overlays[word]
        by_number = dict(zip(overlay.numbers, found, strict=True))
        return [
            _pooled(number, [by_number[one] for one in overlay.members(number)], overlay)
            for number in overlay.ids
        ]

    def ambiguous_words(self, topn: int | None = None) -> list[tuple[str, float]]:
        merged = {word for word, overlay in self._overlays.items() if len(overlay.ids) == 1}
        found = self.unedited.ambiguous_words(topn and topn + len(merged))
        return [pair for pair in found if pair[0] not in merged][:topn]

    def portrait(self, word: str) -> Portrait | None:
        """Its rows follow `senses(word)`, and its `point_senses` are sense numbers."""
        portrait, overlay = self.unedited.portrait(word), self._overlays.get(word)
        if portrait is None or overlay is None:
            return portrait
        if len(overlay.ids) == 1:
            return None
        shown = overlay.survivors[overlay.numbers]
        weights = _pooling(overlay, portrait.shares)
        return replace(
            portrait,
            point_senses=shown[portrait.point_senses].astype(portrait.point_senses.dtype),
            topics=weights @ portrait.topics,
            context_topics=weights @ portrait.context_topics,
            shares=np.equal.outer(overlay.ids, shown) @ portrait.shares,
        )

    def keyed_vectors(self, jtw: Any = None) -> "KeyedVectors":
        from gensim.models import KeyedVectors

        table = self.unedited.keyed_vectors(jtw)
        entries = {key: (table[key], table.get_vecattr(key, "count")) for key in table.key_to_index}
        for word, overlay in self._overlays.items():
            labels = [sense.label for sense in self.unedited.senses(word)]
            own = [entries.pop(label) for label in labels if label in entries]
            if own and (jtw is not None or len(overlay.ids) > 1):
                vectors, counts = map(np.array, zip(*own, strict=True))
                pooled = _pooling(overlay, counts) @ vectors
                for sense, vector in zip(self.senses(word), pooled, strict=True):
                    entries[sense.label] = vector, sense.count
        keys = sorted(entries, key=lambda key: -entries[key][1])
        result = KeyedVectors(table.vector_size)
        if keys:
            result.add_vectors(keys, [entries[key][0] for key in keys])
            result.expandos["count"] = np.array([entries[key][1] for key in keys])
        return result


def _pooling(overlay: Overlay, sizes: np.ndarray) -> np.ndarray:
    """float32 (shown, unedited): each shown sense as a mean of its members, weighted by size."""
    members = np.equal.outer(overlay.ids, overlay.survivors[overlay.numbers])
    weights = members * (sizes + 1e-9)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _pooled(number: int, members: list[Sense], overlay: Overlay) -> Sense:
    first = members[0]
    examples = _in_turn([list(zip(one.examples, one.spans, strict=True)) for one in members])
    return replace(
        first,
        label=f"{first.word}#{number}",
        number=number,
        count=sum(one.count for one in members),
        context_words=_in_turn([one.context_words for one in members]),
        examples=[text for text, _ in examples],
        spans=[span for _, span in examples],
    )


def _in_turn(lists: Sequence[list[Any]]) -> list[Any]:
    """The best of each list, then the second best of each, and so on, without repeats."""
    items = chain.from_iterable(zip_longest(*lists))
    return list(dict.fromkeys(item for item in items if item is not None))
