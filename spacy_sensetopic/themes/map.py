"""A map of documents. It is laid out when first shown, which spares the fit."""

from typing import NamedTuple

import numpy as np

from gensim_ext.runtime.vectors import unit

MAP_DOCUMENTS = 3_000
# The spread of a subtheme's documents, as a share of the distance between nearby subthemes.
_SCATTER = 0.35
_NEIGHBOURS = 8
_STEPS = 250
# For the first steps, neighbours attract this many times as much, so that groups form.
_EXAGGERATION = 4
_MOMENTUM = 0.8


class DocumentMap(NamedTuple):
    """`points` is float32 (N, 2), without a unit."""

    points: np.ndarray
    subthemes: np.ndarray


def draw_map(centres: np.ndarray, sizes: np.ndarray) -> DocumentMap:
    """Scatter points around each subtheme's place, in proportion to its documents."""
    shown = np.round(sizes * MAP_DOCUMENTS / max(sizes.sum(), MAP_DOCUMENTS)).astype(int)
    subthemes, places = np.repeat(np.arange(len(sizes)), shown), layout(centres)
    distances = np.sort(np.linalg.norm(places[:, None] - places, axis=2))
    gap = np.median(distances[:, 1]) if len(places) > 1 else 1
    points = np.random.default_rng(0).normal(places[subthemes], _SCATTER * gap)
    return DocumentMap(points.astype(np.float32), subthemes)


def layout(vectors: np.ndarray) -> np.ndarray:
    """(n, 2): t-SNE by cosine, for up to about a thousand rows.

    scikit-learn's takes longer to import than the whole of a report takes to write.
    """
    size, vectors = len(vectors), unit(vectors).astype(np.float32)
    ranks = np.argsort(np.argsort(-vectors @ vectors.T, kind="stable"), kind="stable")
    near = np.exp(-ranks / min(_NEIGHBOURS, size / 6), dtype=np.float32)
    near = (near + near.T) * (1 - np.eye(size, dtype=np.float32))
    near /= max(near.sum(), 1e-12)
    start = np.random.default_rng(0).normal(0, 0.01, (vectors.shape[1], 2))
    places, speed = vectors @ start.astype(np.float32), np.zeros((size, 2), np.float32)
    for step in range(_STEPS):
        x, y = places.T
        closeness = 1 / (1 + (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2)
        wanted = near * (_EXAGGERATION if 3 * step < _STEPS else 1)
        pulls = (wanted - closeness / max(closeness.sum() - size, 1e-12)) * closeness
        gradient = pulls.sum(axis=1)[:, None] * places - pulls @ places
        speed = _MOMENTUM * speed - size / _EXAGGERATION * gradient
        places = places + speed
    return places
