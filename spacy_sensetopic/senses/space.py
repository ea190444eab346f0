"""The features that a word's occurrences are clustered and assigned by.

By default an occurrence is a weighted sum over a wide window of its neighbours' rows in a table.
The table joins JTW's word vectors to the square root of HCT's global sense vectors. The inventory
keeps its own copy, so further training of either model moves no token to another sense.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, frozen

from .bridge import Bridge
from .sampling import documents_of
from .source import SenseCorpus
from .vectors import normalize, window_sums
from .whitening import whitener

REACH = 12  # Known tokens on each side, weighted by one over the root of their distance.
_ATTENTION = 1.5
_TOPIC_WEIGHT = 0.6
_COMMON = 1e-3  # A word with this share of the tokens counts half.
_MAX_WIDTH = 160
_RIDGE = 0.1
_BACKGROUND = 30_000  # Windows that the whitening is estimated from.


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
    bridge: Bridge | None = None

    @classmethod
    def build(cls, source: SenseCorpus, seed: int) -> "WindowSpace":
        weights = (np.arange(1, REACH + 1) ** -0.5).astype(np.float32)
        bridge = Bridge.build(source, seed) if source.over_encoder else None
        table = _joint_table(source, source.counts)
        size, rng = len(source.known.tokens), np.random.default_rng(seed)
        drawn = np.sort(rng.choice(size, min(_BACKGROUND, size), replace=False))
        background = cls(*_quantized(table), weights, 0.0).points(source.known, drawn, None)
        return cls(
            *_quantized(table @ whitener(background, _MAX_WIDTH)), weights, _ATTENTION, bridge
        )

    def extended(self, source: SenseCorpus, counts: np.ndarray) -> "WindowSpace":
        """Add rows for the new words, given every word's count in the old and the new text.

        The updated models' table is mapped onto ours, over the words in both. The map is a rotation
        (Procrustes), which keeps the directions that only new words use, plus a ridge correction.
        """
        size = len(self.codes)
        if size == len(counts):
            return self
        fresh = _joint_table(source, counts).astype(np.float64)
        weighted = fresh[:size].T * np.sqrt(counts[:size] + 1)
        moments, cross = weighted @ fresh[:size], weighted @ (self.codes * self.scales[:, None])
        left, _, right = np.linalg.svd(cross, full_matrices=False)
        rotation = left @ right
        ridge = (_RIDGE * np.trace(moments) / len(moments) + 1e-9) * np.eye(len(moments))
        rows = fresh[size:] @ np.linalg.solve(moments + ridge, cross + ridge @ rotation)
        codes, scales = _quantized(rows)
        codes, scales = np.concatenate([self.codes, codes]), np.concatenate([self.scales, scales])
        return replace(self, codes=codes, scales=scales)

    @property
    def width(self) -> int:
        return self.codes.shape[1] + (0 if self.bridge is None else self.bridge.width)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.linalg.norm(self.codes.astype(np.float32), axis=1).clip(1)

    def points(
        self, known: EncodedCorpus, positions: np.ndarray, means: np.ndarray | None
    ) -> np.ndarray:
        """Return unit vectors, (positions, width); zeros for a word with no context."""
        arrays = known.tokens, known.offsets, positions, documents_of(known, positions)
        table = self.codes, self.scales, self._lengths, self.weights
        points = window_sums(*map(frozen, (*arrays, *table)), self.attention)
        if self.bridge is None:
            return points
        assert means is not None
        return normalize(np.hstack([points, self.bridge.features(means)]))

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
            bridge = Bridge.from_bundle(bundle.part("bridge", "sense-bridge"), num_words)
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


def _quantized(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = (np.abs(table).max(axis=1) / 127).astype(np.float32)
    return np.rint(table / np.maximum(scales, 1e-30)[:, None]).astype(np.int8), scales


def _standardized(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Centre rows on the average token, and scale them to a mean squared length of one."""
    rows = rows - shares @ rows
    return rows / max(np.sqrt(shares @ np.einsum("ij,ij->i", rows, rows)), 1e-6)


def _joint_table(source: SenseCorpus, counts: np.ndarray) -> np.ndarray:
    """Return each word's contribution to its neighbours' features, float32 (V, D + K)."""
    shares = (counts / counts.sum()).astype(np.float32)
    emphasis = _COMMON / (_COMMON + shares)
    shares = shares * emphasis / (shares @ emphasis)
    means = np.asarray(source.jtw.word_means, np.float32)
    means = _standardized(normalize(means - means.mean(axis=0)), shares)
    topics = _standardized(np.sqrt(np.asarray(source.hct.global_vectors, np.float32)), shares)
    table = np.hstack([means, _TOPIC_WEIGHT * topics]) * emphasis[:, None]
    return np.ascontiguousarray(table, np.float32)
