"""A bounded, varied sample of every word's occurrences, from one pass over the corpus."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gensim_ext import EncodedCorpus, kernel

PASSAGE = 128  # Known tokens. A passage gives one occurrence of a word, however often it says it.
_PHRASE = 3
_SPARE = 2  # Drawn for each one wanted, since repeats are dropped afterwards.
_FEWEST = 100
_BLOCK = 1 << 22


@dataclass(frozen=True, eq=False)
class Sample:
    """Occurrences of `words[i]` are `positions[starts[i]:starts[i + 1]]`, in random order."""

    words: np.ndarray
    starts: np.ndarray
    positions: np.ndarray

    def blocks(self, size: int) -> Iterator[tuple[slice, "Sample"]]:
        """Yield runs of whole words with about `size` occurrences, and the slice that each is."""
        first = 0
        while first < len(self.words):
            end = int(np.searchsorted(self.starts, self.starts[first] + size, "right")) - 1
            end = max(end, first + 1)
            span = slice(int(self.starts[first]), int(self.starts[end]))
            starts = self.starts[first : end + 1] - span.start
            yield span, Sample(self.words[first:end], starts, self.positions[span])
            first = end


def draw_sample(
    corpus: EncodedCorpus, counts: np.ndarray, limit: int, budget: int, seed: int
) -> Sample:
    """Sample up to `limit` occurrences of each word, fewer if the total would exceed `budget`.

    A quotation, a signature or a text that harps on a word would otherwise pass for a sense, so
    no two occurrences share a passage, or the three words before them, or the three after.

    Args:
        corpus: without unknown tokens.
        counts: (V,), each word's occurrences in it; 0 leaves the word out.
    """
    while limit > _FEWEST and np.minimum(counts, limit).sum() > budget:
        limit = max(_FEWEST, limit * 9 // 10)
    room = np.minimum(counts, _SPARE * limit)
    starts = np.concatenate([[0], np.cumsum(room)])
    drawn, seen = np.empty(starts[-1], np.int64), np.zeros(len(counts), np.int64)
    tokens, offsets = np.asarray(corpus.tokens), np.asarray(corpus.offsets)
    for first in range(0, len(tokens), _BLOCK):
        _fill_reservoirs(tokens[first : first + _BLOCK], first, starts, seen, drawn, seed)
    sizes = _thin(tokens, offsets, starts, drawn, limit, seed)
    words = np.flatnonzero(sizes)
    starts = np.concatenate([[0], np.cumsum(sizes[words])])
    return Sample(words, starts, drawn[: starts[-1]].copy())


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
def _fingerprint(kind: int, tokens: np.ndarray) -> int:
    for token in tokens:
        kind = mix(kind, token)
    return kind


@kernel
def _thin(
    tokens: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    drawn: np.ndarray,
    limit: int,
    seed: int,
) -> np.ndarray:
    """Move the occurrences to keep to the front of `drawn`, and return each word's number."""
    sizes = np.zeros(len(starts) - 1, np.int64)
    kept = 0
    for word in range(len(sizes)):
        taken = {-1}
        for position in drawn[starts[word] : starts[word + 1]]:
            document = np.searchsorted(offsets, position, "right") - 1
            first, end = offsets[document], offsets[document + 1]
            low, high = max(first, position - _PHRASE), min(end, position + _PHRASE + 1)
            passage = mix(seed, position - (position - first) % PASSAGE)
            # Fewer words than a phrase match too easily, so such a side takes in the other.
            before = _fingerprint(1, tokens[low : position if low == position - _PHRASE else high])
            after = _fingerprint(2, tokens[position if high > position + _PHRASE else low : high])
            if passage in taken or before in taken or after in taken:
                continue
            taken.add(passage)
            taken.add(before)
            taken.add(after)
            drawn[kept] = position
            kept += 1
            sizes[word] += 1
            if sizes[word] == limit:
                break
    return sizes
