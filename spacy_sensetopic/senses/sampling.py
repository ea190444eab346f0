"""A bounded, varied sample of every word's occurrences, from one pass over the corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gensim_ext import EncodedCorpus

from .view import documents_of

PASSAGE = 128  # Known tokens. A passage gives one occurrence of a word, however often it says it.
_PHRASE = 3  # Topic words on one side that mark a repeated passage.
_SPARE = 2  # Drawn for each one wanted, since repeats are dropped afterwards.
_BUDGET = 4_000_000  # Uses in all.
_FEWEST = 100  # Uses of a word, however tight the budget.
_BLOCK = 1 << 22
_HASH = 1_000_003  # The base in which a phrase's ids are read as one number.


@dataclass(frozen=True, eq=False)
class OccurrenceSample:
    """Each occurrence's word and position: by word, and within a word in random order."""

    words: np.ndarray
    positions: np.ndarray

    def where(self, chosen: np.ndarray) -> "OccurrenceSample":
        return OccurrenceSample(self.words[chosen], self.positions[chosen])

    def spans(self) -> list[tuple[int, slice]]:
        """Return each word, and the slice of its occurrences."""
        bounds = np.flatnonzero(np.diff(self.words, prepend=-1, append=-1)).tolist()
        return [(int(self.words[low]), slice(low, high)) for low, high in pairwise(bounds)]

    def blocks(self, size: int) -> Iterator["OccurrenceSample"]:
        """Yield runs of whole words with about `size` occurrences."""
        blocks = np.searchsorted(self.words, self.words) // size
        return (self.where(blocks == block) for block in np.unique(blocks))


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
    rng, tokens, parts = np.random.default_rng(seed), corpus.tokens, [np.zeros(0, np.int64)]
    odds = (counts > 0) * _SPARE * limit / counts.clip(1)
    for first in range(0, len(tokens), _BLOCK):
        own = odds[tokens[first : first + _BLOCK]]
        parts.append(first + np.flatnonzero(rng.random(len(own)) < own))
    drawn = rng.permutation(np.concatenate(parts))
    words, documents = tokens[drawn], documents_of(corpus, drawn)
    lows, highs = corpus.offsets[documents], corpus.offsets[documents + 1]
    sides = []
    for step in (-1, 1):
        phrase = np.zeros(len(drawn), np.int64)
        for others in (drawn + step * distance for distance in range(1, _PHRASE + 1)):
            inside = (others >= lows) & (others < highs)
            phrase = phrase * _HASH + (tokens.take(others, mode="clip") + 1) * inside
        sides.append((phrase, inside))
    # Fewer words than a phrase match too easily, so such a side takes in the other.
    both = sides[0][0] * _HASH**_PHRASE + sides[1][0]
    fresh = np.ones(len(drawn), bool)
    for mark in (
        drawn - (drawn - lows) % PASSAGE,
        *(np.where(full, one, both) for one, full in sides),
    ):
        fresh[fresh] = ranks((mark * _HASH + words)[fresh]) == 0
    fresh[fresh] = ranks(words[fresh]) < limit
    order = np.flatnonzero(fresh)[np.argsort(words[fresh], kind="stable")]
    return OccurrenceSample(words[order], drawn[order])


def ranks(groups: np.ndarray) -> np.ndarray:
    """Return for each item how many of its group come before it."""
    order, found = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    found[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return found
