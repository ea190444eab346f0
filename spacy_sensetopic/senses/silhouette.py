"""The HCT paper's method (section IV-A): k-means, with k chosen by the silhouette."""

import numpy as np

from gensim_ext import kernel

from .sampling import mix
from .vectors import best_row, dot, group_sums

_MAX_ROUNDS = 50


@kernel(fastmath=True)
def distances(points: np.ndarray) -> np.ndarray:
    """Return the Euclidean distance between every two points, (n, n)."""
    result = np.zeros((len(points), len(points)), np.float32)
    for left in range(len(points)):
        for right in range(left):
            total = np.float32(0)
            for column in range(points.shape[1]):
                gap = points[left, column] - points[right, column]
                total += gap * gap
            result[left, right] = result[right, left] = np.sqrt(total)
    return result


@kernel
def silhouette(gaps: np.ndarray, labels: np.ndarray, clusters: int) -> float:
    """Return the mean of (b - a) / max(a, b), with 0 for a point alone in its cluster.

    a is a point's mean distance to the rest of its cluster, and b to the nearest other cluster.
    """
    totals, sizes = group_sums(gaps, labels, clusters)
    score = 0.0
    for index, own in enumerate(labels):
        outer = np.inf
        for other in range(clusters):
            if other != own and sizes[other]:
                outer = min(outer, totals[other, index] / sizes[other])
        inner = totals[own, index] / max(sizes[own] - 1, 1)
        if sizes[own] > 1 and 0 < max(inner, outer) < np.inf:
            score += (outer - inner) / max(inner, outer)
    return score / len(labels)


@kernel
def _k_means(points: np.ndarray, gaps: np.ndarray, clusters: int, seed: int) -> np.ndarray:
    """Run Lloyd's algorithm from a k-means++ start."""
    labels = np.zeros(len(points), np.int32)
    nearest = np.full(len(points), 1e6)
    for cluster in range(clusters):
        threshold = nearest.sum() * (mix(seed, cluster) / 2.0**63)
        chosen = 0
        while chosen < len(points) - 1 and threshold >= nearest[chosen]:
            threshold -= nearest[chosen]
            chosen += 1
        for index, gap in enumerate(gaps[chosen]):
            if gap * gap < nearest[index]:
                nearest[index], labels[index] = gap * gap, cluster
    biases = np.empty(clusters, np.float32)
    for _ in range(_MAX_ROUNDS):
        centres, sizes = group_sums(points, labels, clusters)
        for cluster, size in enumerate(sizes):
            for column in range(centres.shape[1]):
                centres[cluster, column] /= max(size, 1)
            biases[cluster] = -dot(centres[cluster], centres[cluster]) / 2 if size else -1e29
        moved = False
        for index in range(len(points)):
            label = best_row(points[index], centres, biases)
            moved |= label != labels[index]
            labels[index] = label
        if not moved:
            break
    return labels


@kernel
def best_k_means(points: np.ndarray, max_senses: int, seed: int) -> np.ndarray:
    """Return the labels of the k-means clustering, k from 2 to `max_senses`, that scores best."""
    gaps = distances(points)
    best, best_score = np.zeros(len(points), np.int32), -np.inf
    for clusters in range(2, min(max_senses, len(points) - 1) + 1):
        labels = _k_means(points, gaps, clusters, mix(seed, clusters))
        score = silhouette(gaps, labels, clusters)
        if score > best_score:
            best, best_score = labels, score
    return best
