"""A map of sampled documents. It is laid out when first shown, which spares the fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_ext import Bundle

from .terms import read_strings

MAP_DOCUMENTS = 3_000
_ANCHORS = 3
# A subtheme whose cosine is lower by this much draws a document e times less.
_SOFTNESS = 0.05
_PERPLEXITY = 12.0
# The spread of a subtheme's documents, as a share of the distance between nearby subthemes.
_SCATTER = 0.35


class DocumentMap(NamedTuple):
    """`points` is float32 (N, 2), without a unit. `texts` are empty if examples are off."""

    points: np.ndarray
    subthemes: np.ndarray
    texts: list[str]


@dataclass(frozen=True, eq=False)
class MapSample:
    """Each document's nearest subthemes, int32 (N, 3), and their float32 weights."""

    anchors: np.ndarray
    weights: np.ndarray
    texts: list[str]

    @classmethod
    def of(cls, vectors: np.ndarray, centres: np.ndarray, texts: list[str]) -> "MapSample":
        cosines = vectors @ centres.T
        ranks = np.arange(_ANCHORS).clip(max=len(centres) - 1)
        anchors = np.argsort(-cosines, axis=1, kind="stable")[:, ranks]
        weights = np.exp(np.take_along_axis(cosines, anchors, 1) / _SOFTNESS)
        return cls(anchors.astype(np.int32), weights / weights.sum(axis=1, keepdims=True), texts)

    def plus(self, later: "MapSample", later_share: float) -> "MapSample":
        """Both samples, thinned so that `later` has at most its share of a full map."""
        new = min(len(later.texts), round(later_share * MAP_DOCUMENTS))
        old = min(len(self.texts), MAP_DOCUMENTS - new)
        return MapSample(
            np.vstack([self.anchors[:old], later.anchors[:new]]),
            np.vstack([self.weights[:old], later.weights[:new]]),
            self.texts[:old] + later.texts[:new],
        )

    def draw(self, centres: np.ndarray) -> DocumentMap:
        """Place the subthemes by t-SNE, and each document among its nearest ones."""
        from scipy.spatial import KDTree
        from sklearn.manifold import TSNE
        from threadpoolctl import threadpool_limits

        places = np.eye(len(centres), 2)
        if len(centres) > _ANCHORS:
            perplexity = min(_PERPLEXITY, len(centres) / 3)
            with threadpool_limits(1):  # OpenMP's threads would hang a later fork.
                layout = TSNE(perplexity=perplexity, max_iter=500, random_state=0)
                places = layout.fit_transform(centres)
        gap = np.median(KDTree(places).query(places, 2)[0][:, 1]) if len(places) > 1 else 1
        points = np.einsum("na,nad->nd", self.weights, places[self.anchors])
        points += np.random.default_rng(0).normal(0, _SCATTER * gap, points.shape)
        return DocumentMap(points.astype(np.float32), self.anchors[:, 0], self.texts)

    def to_bundle(self) -> Bundle:
        arrays = {"anchors": self.anchors, "weights": self.weights}
        return Bundle("map-sample", {"texts": self.texts}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle, subthemes: int) -> "MapSample":
        texts = read_strings(bundle, "texts")
        anchors = bundle.array("anchors", np.int32, (len(texts), _ANCHORS), 0, subthemes - 1)
        return cls(anchors, bundle.array("weights", np.float32, anchors.shape, 0), texts)
