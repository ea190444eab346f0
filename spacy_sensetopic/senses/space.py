"""The features that a word's occurrences are clustered and assigned by.

By default an occurrence is a weighted sum over a wide window of its neighbours' rows in a table.
The table joins JTW's word vectors to the square root of HCT's global sense vectors. The inventory
keeps its own copy, so further training of either model moves no token to another sense.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ext import Bundle, EncodedCorpus

from .bridge import Bridge
from .source import Source
from .vectors import normalize, window_sums
from .whitening import whitener

REACH = 20  # Known tokens on each side, weighted by one over the root of their distance.
_TOPIC_WEIGHT = 0.4
_COMMON = 1e-3  # A word with this share of the tokens counts half.
_MAX_WIDTH = 160
_RIDGE = 0.1
_BACKGROUND = 30_000  # Windows that the whitening is estimated from.


@dataclass(frozen=True, eq=False)
class WindowSpace:
    """The table, and how a window reads it.

    Attributes:
        table: float16 (V, width).
        weights: float32 (reach,), by distance from the word.
        bridge: over an encoder, what turns JTW's posterior mean into further features.
    """

    table: np.ndarray
    weights: np.ndarray
    bridge: Bridge | None = None

    @classmethod
    def build(cls, source: Source, seed: int) -> "WindowSpace":
        weights = (np.arange(1, REACH + 1) ** -0.5).astype(np.float32)
        bridge = Bridge.build(source, seed) if source.over_encoder else None
        table = _joint_table(source, source.counts)
        tokens, offsets = np.asarray(source.known.tokens), np.asarray(source.known.offsets)
        rng = np.random.default_rng(seed)
        drawn = np.sort(rng.choice(len(tokens), min(_BACKGROUND, len(tokens)), replace=False))
        table = table @ whitener(window_sums(tokens, offsets, drawn, table, weights), _MAX_WIDTH)
        return cls(table.astype(np.float16), weights, bridge)

    def extended(self, source: Source, counts: np.ndarray) -> "WindowSpace":
        """Add rows for the new words, given every word's count in the old and the new text.

        The updated models' table is mapped onto ours, over the words in both. The map is a rotation
        (Procrustes), which keeps the directions that only new words use, plus a ridge correction.
        """
        size = len(self.table)
        if size == len(counts):
            return self
        fresh = _joint_table(source, counts).astype(np.float64)
        weighted = fresh[:size].T * np.sqrt(counts[:size] + 1)
        moments, cross = weighted @ fresh[:size], weighted @ self._rows
        left, _, right = np.linalg.svd(cross, full_matrices=False)
        rotation = left @ right
        ridge = (_RIDGE * np.trace(moments) / len(moments) + 1e-9) * np.eye(len(moments))
        rows = fresh[size:] @ np.linalg.solve(moments + ridge, cross + ridge @ rotation)
        return replace(self, table=np.concatenate([self.table, rows.astype(np.float16)]))

    @property
    def width(self) -> int:
        return self.table.shape[1] + (0 if self.bridge is None else self.bridge.width)

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.table.astype(np.float32)

    def points(
        self, known: EncodedCorpus, positions: np.ndarray, means: np.ndarray | None
    ) -> np.ndarray:
        """Return unit vectors, (positions, width); zeros for a word with no context."""
        tokens, offsets = np.asarray(known.tokens), np.asarray(known.offsets)
        points = window_sums(tokens, offsets, positions, self._rows, self.weights)
        if self.bridge is None:
            return points
        assert means is not None
        return normalize(np.hstack([points, self.bridge.features(means)]))

    def to_bundle(self) -> Bundle:
        arrays = {"table": self.table, "weights": self.weights}
        bundle = Bundle("sense-space", {"bridge": None}, arrays)
        if self.bridge is not None:
            bundle.add("bridge", self.bridge.to_bundle())
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_words: int) -> "WindowSpace":
        bridge = None
        if bundle.value("bridge", (dict, type(None))) is not None:
            bridge = Bridge.from_bundle(bundle.part("bridge", "sense-bridge"), num_words)
        return cls(
            bundle.array("table", np.float16, (num_words, None)),
            bundle.array("weights", np.float32, (None,), 0, 1),
            bridge,
        )


def _standardized(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Centre rows on the average token, and scale them to a mean squared length of one."""
    rows = rows - shares @ rows
    return rows / max(np.sqrt(shares @ np.einsum("ij,ij->i", rows, rows)), 1e-6)


def _joint_table(source: Source, counts: np.ndarray) -> np.ndarray:
    """Return each word's contribution to its neighbours' features, float32 (V, D + K)."""
    shares = (counts / counts.sum()).astype(np.float32)
    emphasis = _COMMON / (_COMMON + shares)
    shares = shares * emphasis / (shares @ emphasis)
    means = np.asarray(source.jtw.word_means, np.float32)
    means = _standardized(normalize(means - means.mean(axis=0)), shares)
    topics = _standardized(np.sqrt(np.asarray(source.hct.global_vectors, np.float32)), shares)
    table = np.hstack([means, _TOPIC_WEIGHT * topics]) * emphasis[:, None]
    return np.ascontiguousarray(table, np.float32)
