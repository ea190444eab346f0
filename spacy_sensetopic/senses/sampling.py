"""A bounded, varied sample of every word's occurrences, from one pass over the corpus."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gensim_ext import EncodedCorpus, frozen, kernel

from .view import documents_of

PASSAGE = 128  # Known tokens. A passage gives one occurrence of a word, however often it says it.
_PHRASE = 3  # Topic words on one side that mark a repeated passage.
_SPARE = 2  # Drawn for each one wanted, since repeats are dropped afterwards.
_BUDGET = 4_000_000  # Uses in all.
_FEWEST = 100  # Uses of a word, however tight the budget.
_BLOCK = 1 << 22


@dataclass(frozen=True, eq=False)
class OccurrenceSample:
    """Occurrences of `words[i]` are `positions[starts[i]:starts[i + 1]]`, in random order."""

    words: np.ndarray
    starts: np.ndarray
    positions: np.ndarray

    @property
    def owners(self) -> np.ndarray:
        """Each occurrence's word."""
        return np.repeat(self.words, np.diff(self.starts))

    def spans(self) -> Iterator[tuple[int, slice]]:
        """Yield each word, and the slice of its occurrences."""
        bounds = self.starts.tolist()
        return zip(self.words.tolist(), map(slice, bounds, bounds[1:]), strict=True)

    def where(self, chosen: np.ndarray) -> "OccurrenceSample":
        """Return the occurrences that are marked."""
        words, sizes = np.unique(self.owners[chosen], return_counts=True)
        return OccurrenceSample(words, np.append(0, sizes.cumsum()), self.positions[chosen])

    def blocks(self, size: int) -> Iterator["OccurrenceSample"]:
        """Yield runs of whole words with about `size` occurrences."""
        first = 0
        while first < len(self.words):
            end = int(np.searchsorted(self.starts, self.starts[first] + size, "right")) - 1
            end = max(end, first + 1)
            span = slice(int(self.starts[first]), int(self.starts[end]))
            starts = self.starts[first : end + 1] - span.start
            yield OccurrenceSample(self.words[first:end], starts, self.positions[span])
            first = end


def draw_sample(
    corpus: EncodedCorpus, counts: np.ndarray, limit: int, seed: int
) -> OccurrenceSample:
    """Sample up to `limit` occurrences of each word, or fewer if they would be too many in all.

    A quotation, a signature or a text that harps on a word would otherwise pass for a sense, so
    no two occurrences share a passage, or the three words before them, or the three after.

    Args:
        corpus: without unknown tokens.
        counts: (V,), each word's occurrences in it; 0 leaves the word out.
    """
    while limit > _FEWEST and np.minimum(counts, limit).sum() > _BUDGET:
        limit = max(_FEWEST, limit * 9 // 10)
    room = np.minimum(counts, _SPARE * limit)
    starts = np.concatenate([[0], np.cumsum(room)])
    drawn, seen = np.empty(starts[-1], np.int64), np.zeros(len(counts), np.int64)
    tokens, offsets = frozen(corpus.tokens), frozen(corpus.offsets)
    for first in range(0, len(tokens), _BLOCK):
        _fill_reservoirs(tokens[first : first + _BLOCK], first, starts, seen, drawn, seed)
    sizes = np.zeros(len(counts), np.int64)
    _thin(tokens, offsets, starts, drawn, documents_of(corpus, drawn), limit, sizes)
    words = np.flatnonzero(sizes)
    starts = np.concatenate([[0], np.cumsum(sizes[words])])
    return OccurrenceSample(words, starts, drawn[: starts[-1]].copy())


def ranks(groups: np.ndarray) -> np.ndarray:
    """Return for each item how many of its group come before it."""
    order, found = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    found[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return found


@kernel
def mix(seed: int, value: int) -> int:
    """Hash two integers to 63 random bits, with SplitMix64's finaliser."""
    bits = (np.uint64(seed) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@kernel
def _fill_reservoirs(
    tokens: np.ndarray,
    first: int,
    starts: np.ndarray,
    seen: np.ndarray,
    drawn: np.ndarray,
    seed: int,
) -> None:
    """Keep a uniform sample of each word's positions in random order (inside-out shuffle)."""
    for index, word in enumerate(tokens):
        start, room = starts[word], starts[word + 1] - starts[word]
        slot = mix(seed, first + index) % (seen[word] + 1)
        if slot < room:
            if seen[word] < room:
                drawn[start + seen[word]] = drawn[start + slot]
            drawn[start + slot] = first + index
        seen[word] += 1


@kernel
def _thin(
    tokens: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    drawn: np.ndarray,
    documents: np.ndarray,
    limit: int,
    sizes: np.ndarray,
) -> None:
    """Move the occurrences to keep to the front of `drawn`, and count each word's in `sizes`."""
    # A hash set whose slots belong to one word at a time, so it never needs clearing.
    slots = 16 * limit
    keys, owners = np.zeros(slots, np.int64), np.zeros(slots, np.int64)
    marks = np.zeros(3, np.int64)
    kept = 0
    for word in range(len(sizes)):
        for index in range(starts[word], starts[word + 1]):
            position, first, end = (
                drawn[index],
                offsets[documents[index]],
                offsets[documents[index] + 1],
            )
            low, high = max(first, position - _PHRASE), min(end, position + _PHRASE + 1)
            marks[0], marks[1], marks[2] = mix(word, position - (position - first) % PASSAGE), 1, 2
            for other in range(low, high):
                # Fewer words than a phrase match too easily, so such a side takes in the other.
                if other < position or low > position - _PHRASE:
                    marks[1] = mix(marks[1], np.int64(tokens[other]))
                if other > position or high <= position + _PHRASE:
                    marks[2] = mix(marks[2], np.int64(tokens[other]))
            fresh = sizes[word] < limit
            for storing in range(2):
                for mark in marks:
                    slot = mark % slots
                    while owners[slot] == word + 1 and keys[slot] != mark:
                        slot = (slot + 1) % slots
                    if not storing:
                        fresh &= owners[slot] != word + 1
                    elif fresh:
                        keys[slot], owners[slot] = mark, word + 1
            if fresh:
                drawn[kept] = position
                kept += 1
                sizes[word] += 1
