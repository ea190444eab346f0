"""Groups documents into themes by the consensus of several runs, and themes into subthemes.

A run makes small clusters by k-means, and merges them by Ward's method.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gensim_ext.runtime.vectors import unit

from .tree import cut, pool, ward

# A run has a small cluster for so many documents, within these numbers.
_CLUSTER_DOCUMENTS, _CLUSTERS = 8, (30, 400)
# The model keeps a centre and a row of terms for each, unless there are more than half as many
# themes.
_MOST_SUBTHEMES = 150
_ROUGH_STEPS, _FINE_STEPS = 4, 15  # Of k-means.
# "auto" stops at this many themes for each root of the documents: 134 for 8,000.
_THEMES_PER_ROOT = 1.5
# Small themes fit even noise, so each lowers the silhouette as this many misplaced documents would.
_THEME_COST = 1.5
# Text whose subjects shade into each other scores best as a few groups that say little. So "auto"
# starts at this many themes for each root of the documents, 18 for 8,000, unless fewer have a
# silhouette that Kaufman and Rousseeuw call a reasonable structure.
_FEWEST_PER_ROOT = 0.2
_CLEARLY_APART = 0.5
_TRIED_CUTS = 40
# Silhouettes this near the best are as good. The middle of those counts is steadier than the peak.
_PLATEAU = 0.02


def group_documents(
    vectors: np.ndarray,
    variants: Sequence[np.ndarray],
    num_themes: int | None,
    fewest: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each subtheme's unit centre, its theme, and that theme's stability.

    A subtheme has at least `fewest` of the unit `vectors`. Each run groups one of their
    `variants`. None chooses how many themes.
    """
    if not len(vectors):  # No text says anything, so one theme stands empty.
        return np.zeros((1, vectors.shape[1]), np.float32), np.zeros(1, int), np.zeros(1)
    rng = np.random.default_rng(seed)
    size = max(np.clip(len(vectors) // _CLUSTER_DOCUMENTS, *_CLUSTERS), 3 * (num_themes or 0))
    leaves = [_small_clusters(own, size, rng) for own in variants]
    runs = [(own, _tree(own, variant)) for own, variant in zip(leaves, variants, strict=True)]
    count = num_themes or _best_count(vectors, runs)
    found = [
        _settle(variant, cut(tree, count)[own], _ROUGH_STEPS)
        for (own, tree), variant in zip(runs, variants, strict=True)
    ]
    # Two documents are near in these rows as far as the runs put them together.
    votes = sparse.hstack([pool(own, sparse.eye_array(len(own))).T for own in found])
    votes, finest = votes / len(found) ** 0.5, _small_clusters(vectors, size, rng)
    themes = _absorb_small(vectors, cut(_tree(finest, votes), count)[finest], fewest)
    themes = _settle(vectors, themes, _FINE_STEPS, fewest)
    stability = np.mean([best_overlaps(themes, own) for own in found], axis=0)
    rate = min(size, max(_MOST_SUBTHEMES, 2 * count)) / len(vectors)
    centres, owners = divide(vectors, themes, fewest, seed, rate)
    return centres, owners, stability[owners]


def divide(
    vectors: np.ndarray, themes: np.ndarray, fewest: int, seed: int, rate: float = 1 / 16
) -> tuple[np.ndarray, np.ndarray]:
    """The unit centres of about `rate` subthemes for each document, and the theme of each."""
    rng, centres, owners = np.random.default_rng(seed), [vectors[:0]], []
    for theme in range(themes.max() + 1):
        own = vectors[themes == theme]
        parts = _small_clusters(own, len(own) * min(rate, 1 / fewest), rng)
        centres.append(unit(pool(_absorb_small(own, parts, fewest), own)))
        owners += [theme] * len(centres[-1])
    return np.vstack(centres).astype(np.float32), np.array(owners, np.int64)


def best_overlaps(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each group's Jaccard index with the one of `others` that is most like it (Hennig 2007)."""
    both = sparse.coo_array((np.ones(len(groups)), (groups, others))).toarray()
    return (both / (both.sum(axis=1)[:, None] + both.sum(axis=0) - both)).max(axis=1)


def silhouette(vectors: np.ndarray, themes: np.ndarray) -> float:
    """The unit rows' mean silhouette by cosine distance, in time that is linear in the rows."""
    distances = 1 - vectors @ _means(themes, vectors).T
    rows, members = np.arange(len(themes)), np.bincount(themes)[themes]
    own = distances[rows, themes] * members / np.maximum(members - 1, 1)
    distances[rows, themes] = np.inf
    other = distances.min(axis=1)
    return float(np.mean((other - own) / np.maximum(own, other).clip(1e-6) * (members > 1)))


def _best_count(vectors: np.ndarray, runs: list[tuple[np.ndarray, np.ndarray]]) -> int:
    root = np.sqrt(len(vectors))
    most = min(*(len(tree) + 1 for _, tree in runs), int(_THEMES_PER_ROOT * root))
    if most < 2:
        return 1
    counts = np.unique(np.geomspace(2, most, _TRIED_CUTS).round()).astype(int)
    each = [[silhouette(vectors, cut(tree, n)[own]) for n in counts] for own, tree in runs]
    scores = np.mean(each, axis=0)
    merits = scores - _THEME_COST * counts / len(vectors)
    if scores[merits.argmax()] < _CLEARLY_APART:
        merits[counts < _FEWEST_PER_ROOT * root] = -1
    weights = np.maximum(merits - merits.max() + _PLATEAU, 0)
    return round(np.exp(np.average(np.log(counts), weights=weights)))


def _tree(clusters: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums, sizes = sparse.csr_array(pool(clusters, rows)).toarray(), np.bincount(clusters)
    return ward(sums, sizes, np.zeros(len(sizes)))


def _small_clusters(vectors: np.ndarray, count: float, rng: np.random.Generator) -> np.ndarray:
    """Each row's cluster, of up to `count`."""
    count = min(int(np.ceil(count)), len(vectors))
    order = rng.permutation(len(vectors))
    first, rest = np.split(order, [(count + 1) // 2])
    # As in k-means++, the other seeds favour rows far from the first, which finds small subjects.
    distances = 1 - (vectors[rest] @ vectors[first].T).max(axis=1)
    second = rest[np.argsort(-(distances**2) / rng.exponential(size=len(rest)))[: count // 2]]
    clusters = _nearest(vectors, vectors[np.append(first, second)])
    return _settle(vectors, clusters, _ROUGH_STEPS)


def _absorb_small(vectors: np.ndarray, clusters: np.ndarray, fewest: int) -> np.ndarray:
    """The rows of a cluster of under `fewest` join the nearest of the others."""
    sizes = np.bincount(clusters)
    kept = sizes >= min(fewest, sizes.max())
    moved = ~kept[clusters]
    nearest = (vectors[moved] @ _means(clusters, vectors)[kept].T).argmax(axis=1)
    clusters[moved] = np.flatnonzero(kept)[nearest]
    return np.unique(clusters, return_inverse=True)[1]


def _settle(vectors: np.ndarray, clusters: np.ndarray, steps: int, fewest: int = 0) -> np.ndarray:
    """Lloyd's k-means from these clusters. It stops before one would have under `fewest` rows."""
    for _ in range(steps):
        moved = _nearest(vectors, _means(clusters, vectors))
        if np.bincount(moved, minlength=clusters.max() + 1).min() < fewest:
            break
        clusters = moved
    return clusters


def _means(clusters: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return pool(clusters, vectors) / np.bincount(clusters)[:, None].astype(np.float32)


def _nearest(vectors: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Each row's nearest mean, numbered without gaps."""
    closeness = vectors @ means.T
    closeness -= np.square(means).sum(axis=1) / 2
    return np.unique(closeness.argmax(axis=1), return_inverse=True)[1]
