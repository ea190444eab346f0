"""The features of a format 1 inventory, which it keeps through loading and updates.

A use is a weighted sum over a wide window of its neighbours' rows in the inventory's own table,
which joins JTW's word vectors to the square root of HCT's global sense vectors.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gensim_ext import Bundle, frozen, kernel
from gensim_ext.runtime.vectors import unit

from .landmarks import LandmarkMap
from .sampling import documents_of
from .source import ModelView, SenseCorpus
from .vectors import normalize, quantized

_TOPIC_WEIGHT = 0.6  # Of HCT's part of the table, as format 1 built it.
_COMMON = 1e-3  # A word with this share of the tokens counts half.
_RIDGE = 0.1  # Of the mean variance, when new words are mapped into the table.


@dataclass(frozen=True, eq=False)
class WindowSpace:
    """The table, and how a window reads it.

    Attributes:
        codes, scales: int8 (V, width) and float32 (V,), whose product is the table. Windows read
            its rows at random, and bytes keep most of them in the processor's cache.
        weights: float32 (reach,), by distance from the word.
        attention: how strongly neighbours that are related to the word outweigh the rest. This
            keeps the passing subject of a text from splitting a word with one meaning.
        bridge: over an encoder, what turns JTW's posterior mean into further features.
    """

    codes: np.ndarray
    scales: np.ndarray
    weights: np.ndarray
    attention: float
    bridge: LandmarkMap | None = None

    def extended(self, source: SenseCorpus, counts: np.ndarray) -> "WindowSpace":
        """Add rows for the new words, given every word's count in the old and the new text.

        The updated models' table is mapped onto ours, over the words in both. The map is a rotation
        (Procrustes), which keeps the directions that only new words use, plus a ridge correction.
        """
        size = len(self.codes)
        if size == len(counts):
            return self
        fresh = subject_table(source, counts).astype(np.float64)
        weighted = fresh[:size].T * np.sqrt(counts[:size] + 1)
        moments, cross = weighted @ fresh[:size], weighted @ (self.codes * self.scales[:, None])
        left, _, right = np.linalg.svd(cross, full_matrices=False)
        rotation = left @ right
        ridge = (_RIDGE * np.trace(moments) / len(moments) + 1e-9) * np.eye(len(moments))
        rows = fresh[size:] @ np.linalg.solve(moments + ridge, cross + ridge @ rotation)
        codes, scales = quantized(rows)
        codes, scales = np.concatenate([self.codes, codes]), np.concatenate([self.scales, scales])
        return replace(self, codes=codes, scales=scales)

    @property
    def width(self) -> int:
        return self.codes.shape[1] + (0 if self.bridge is None else self.bridge.width)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.linalg.norm(self.codes.astype(np.float32), axis=1).clip(1)

    def realigned(self, jtw: Any) -> "WindowSpace":
        """Follow JTW over an encoder after further training."""
        return self if self.bridge is None else replace(self, bridge=self.bridge.realigned(jtw))

    def points(self, view: ModelView, rows: np.ndarray) -> np.ndarray:
        """Return unit vectors, (rows, width); zeros for a word with no context."""
        known, positions = view.known, np.searchsorted(view.places, rows)
        arrays = known.tokens, known.offsets, positions, documents_of(known, positions)
        table = self.codes, self.scales, self._lengths, self.weights
        points = _window_sums(*map(frozen, (*arrays, *table)), self.attention)
        if self.bridge is None:
            return points
        return normalize(np.hstack([points, self.bridge.features(view.encoded(rows, "mean"))]))

    def to_bundle(self) -> Bundle:
        arrays = {"codes": self.codes, "scales": self.scales, "weights": self.weights}
        bundle = Bundle("sense-space", {"attention": self.attention, "bridge": None}, arrays)
        if self.bridge is not None:
            bundle.add("bridge", self.bridge.to_bundle())
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_words: int) -> "WindowSpace":
        bridge = None
        if bundle.value("bridge", (dict, type(None))) is not None:
            bridge = LandmarkMap.from_bundle(bundle.part("bridge", "sense-bridge"), num_words)
        attention = bundle.value("attention", float)
        if not 0 <= attention <= 10:
            raise bundle.damaged(f"its attention is {attention}, not from 0 to 10")
        return cls(
            bundle.array("codes", np.int8, (num_words, None)),
            bundle.array("scales", np.float32, (num_words,), 0, 1e6),
            bundle.array("weights", np.float32, (None,), 0, 1),
            float(attention),
            bridge,
        )


@kernel(fastmath=True)
def _window_sums(
    tokens: np.ndarray,
    offsets: np.ndarray,
    positions: np.ndarray,
    documents: np.ndarray,
    codes: np.ndarray,
    scales: np.ndarray,
    lengths: np.ndarray,
    weights: np.ndarray,
    attention: float,
) -> np.ndarray:
    """Return the unit-length sum of the neighbours' rows at each position, within its document.

    Word w's row is `scales[w] * codes[w]`, and `lengths[w]` is the length of `codes[w]`. At the
    distance d it has the weight `weights[d - 1] * exp(attention * cosine)`, by its cosine with the
    word at the position. Repeats of that word are left out: they say nothing about its sense.
    """
    sums = np.zeros((len(positions), codes.shape[1]), np.float32)
    own = np.zeros(codes.shape[1], np.float32)
    for index in range(len(positions)):
        position, document = positions[index], documents[index]
        pivot = tokens[position]
        for column in range(len(own)):
            own[column] = codes[pivot, column] * np.float32(attention) / lengths[pivot]
        low = max(offsets[document], position - len(weights))
        for other in range(low, min(offsets[document + 1], position + len(weights) + 1)):
            word = tokens[other]
            if word != pivot:
                overlap = np.float32(0)
                for column in range(len(own)):
                    overlap += own[column] * np.float32(codes[word, column])
                weight = weights[abs(other - position) - 1] * scales[word]
                weight *= np.exp(overlap / lengths[word])
                for column in range(codes.shape[1]):
                    sums[index, column] += weight * np.float32(codes[word, column])
    return normalize(sums)


def _standardized(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Centre rows on the average token, and scale them to a mean squared length of one."""
    rows = rows - shares @ rows
    return rows / max(np.sqrt(shares @ np.einsum("ij,ij->i", rows, rows)), 1e-6)


def subject_table(source: SenseCorpus, counts: np.ndarray) -> np.ndarray:
    """Return what each word is about under JTW and under HCT, float32 (V, D + K)."""
    shares = (counts / counts.sum()).astype(np.float32)
    emphasis = _COMMON / (_COMMON + shares)
    shares = shares * emphasis / (shares @ emphasis)
    means = np.asarray(source.jtw.word_means, np.float32)
    means = _standardized(unit(means - means.mean(axis=0)), shares)
    topics = _standardized(np.sqrt(np.asarray(source.hct.global_vectors, np.float32)), shares)
    table = np.hstack([means, _TOPIC_WEIGHT * topics]) * emphasis[:, None]
    return np.ascontiguousarray(table, np.float32)
