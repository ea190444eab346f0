"""The sense inventory as a user's edits show it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..senses import Portrait, Sense, SenseInventory
from .overlay import Overlay
from .taught import TaughtSenses, joined

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class EditedSenses:
    """Answers as a `SenseInventory` does. Sense numbers can have gaps.

    Attributes:
        unedited: the induced and the taught senses, before any is renamed or merged.
    """

    def __init__(self, induced: SenseInventory, overlays: dict[str, Overlay]) -> None:
        self._overlays = overlays
        self._edited = {induced.words.index(word): word for word in overlays}
        by_id = {word_id: overlays[word] for word_id, word in self._edited.items()}
        self.unedited = TaughtSenses(induced, by_id)
        self._names = {}
        for word_id, overlay in by_id.items():  # A taught sense always has a user's name.
            automatic = [sense.name for sense in induced.senses(overlay.word)]
            names = overlay.named(automatic + [""] * (len(overlay.numbers) - len(automatic)))
            self._names[word_id] = dict(zip(overlay.numbers, names, strict=True))

    def __getattr__(self, name: str) -> Any:
        if name == "unedited":  # Not set yet, as while unpickling.
            raise AttributeError(name)
        return getattr(self.unedited, name)

    def __contains__(self, word: object) -> bool:
        return word in self.unedited.induced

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
            if len(overlay.ids) == 1:
                confidences[uses] = 1
        return numbers, confidences

    def names(self, ids: np.ndarray, numbers: np.ndarray) -> list[str]:
        edited = np.isin(ids, list(self._names)) & (numbers >= 0)
        names = self.unedited.names(ids, np.where(edited, -1, numbers))
        for row in np.flatnonzero(edited).tolist():
            names[row] = self._names[ids[row]][numbers[row]]
        return names

    def senses(self, word: str) -> list[Sense]:
        found = self.unedited.senses(word)
        if word not in self._overlays:
            return found
        overlay = self._overlays[word]
        by_number = dict(zip(overlay.numbers, found, strict=True))
        names = self._names[self.words.index(word)]
        return [
            replace(
                joined([by_number[one] for one in overlay.members(number)]),
                label=f"{word}#{number}",
                number=number,
                name=names[number],
            )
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
        entries = self.unedited.vector_entries(table)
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
