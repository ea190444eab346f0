"""The default method: split a word's uses finely, then merge the closest until senses remain.

Points are unit vectors, so sums and sizes give every cosine needed, without comparing pairs of
points. That, and one compiled call a word, make this far faster than scikit-learn's k-means.
"""

import numpy as np

from gensim_ext import kernel

from .sampling import mix
from .vectors import best_row, dot, group_sums, normalize

SMALLEST = 6  # Uses in a sense.
SEVERAL_DOCUMENTS = 3  # What one or two documents say may be their own habit, or their secret.
_WIDESPREAD = 20  # Documents. A word found in fewer may well have a sense in only one of them.
_FIRST_CLUSTERS = 10
_USES_A_CLUSTER = 8
_FIRST_ROUNDS, _LATER_ROUNDS = 8, 2  # Of k-means, at the start and after each merge.


# These were tuned on TWSI, SemCor and CoarseWSD-20's train split.
_BALANCE = 0.2  # The power by which a pair of clusters with few of the uses seems closer.
_NOISE = 10.0  # With so few uses in all, distances count half: chance alone makes such gaps.
_CANCELLED = 0.55  # See `_cancel_out`.
_DISTINCT = 0.4  # It is asked from this distance on, since two last clusters cannot show it.


@kernel
def coherence(total: np.ndarray, size: int) -> float:
    """Return the mean cosine over pairs of different points, given the points' sum."""
    return max((float(dot(total, total)) - size) / max(size * (size - 1), 1), 1e-3)


@kernel
def similarity(left: np.ndarray, left_size: int, right: np.ndarray, right_size: int) -> float:
    """Return the cosine between two clusters' centres, corrected for sampling noise, given sums."""
    scale = np.sqrt(coherence(left, left_size) * coherence(right, right_size))
    return dot(left, right) / (left_size * right_size * scale)


@kernel
def distance(
    left: np.ndarray, left_size: int, right: np.ndarray, right_size: int, size: int
) -> float:
    """Return how far apart two clusters are, discounted if they hold few of the `size` uses."""
    pairs = left_size * right_size / (left_size + right_size)
    weight = (4 * pairs / size) ** _BALANCE / (1 + _NOISE / size)
    return (1 - max(similarity(left, left_size, right, right_size), -1.0)) * weight


def squared_gap(sums: np.ndarray, sizes: np.ndarray) -> float:
    """Return the squared distance between two clusters' means, corrected for sampling noise."""
    across = float(sums[0] @ sums[1]) / int(sizes[0] * sizes[1])
    return max(coherence(sums[0], sizes[0]) + coherence(sums[1], sizes[1]) - 2 * across, 0.0)


@kernel
def _closest_pair(sums: np.ndarray, sizes: np.ndarray) -> tuple[int, int, float]:
    kept, dropped, least, size = 0, 1, np.inf, sizes.sum()
    for right in range(len(sizes)):
        for left in range(right):
            gap = distance(sums[left], sizes[left], sums[right], sizes[right], size)
            if gap < least:
                kept, dropped, least = left, right, gap
    return kept, dropped, least


@kernel
def count_documents(documents: np.ndarray, labels: np.ndarray, label: int) -> int:
    """Count the documents that a cluster (-1: the whole sample) is from, up to `_WIDESPREAD`."""
    found, size = np.zeros(_WIDESPREAD, np.int64), 0
    for index in range(len(labels)):
        fresh = size < _WIDESPREAD and (label < 0 or labels[index] == label)
        for earlier in range(size * fresh):
            fresh &= found[earlier] != documents[index]
        if fresh:
            found[size] = documents[index]
            size += 1
    return size


@kernel
def _least_supported(
    sizes: np.ndarray, labels: np.ndarray, documents: np.ndarray, share: float
) -> int:
    """Return the smallest cluster with too few contexts or documents to be a sense, or -1."""
    worst, needed = -1, 1
    for cluster in range(-1, len(sizes)):
        spread = count_documents(documents, labels, cluster)
        if cluster < 0:
            needed = SEVERAL_DOCUMENTS if spread == _WIDESPREAD else 1
            continue
        size = sizes[cluster]
        thin = size < SMALLEST or size < share * len(labels) or spread < needed
        if thin and (worst < 0 or size < sizes[worst]):
            worst = cluster
    return worst


@kernel
def _cancel_out(sums: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether this is a word like "thing", whose many clusters only mirror the corpus's subjects.

    The corpus's average use is zero, while k unrelated senses keep 1/k of their coherence.
    """
    within, size = 0.0, sizes.sum()
    for cluster in range(len(sizes)):
        within += coherence(sums[cluster], sizes[cluster]) * sizes[cluster] / size
    whole = coherence(group_sums(sums, np.zeros(len(sizes), np.int32), 1)[0][0], size)
    return len(sizes) > 2 and whole < _CANCELLED * within / len(sizes)


@kernel
def find_clusters(
    points: np.ndarray,
    documents: np.ndarray,
    max_senses: int,
    apart: float,
    share: float,
    seed: int,
) -> np.ndarray:
    """Return a cluster number for each of a word's uses; all 0 if they form one cluster.

    Args:
        points: (n, width), unit vectors.
        documents: (n,), the document that each came from.
        apart: the least `distance` between two clusters.
        share: the least share of the uses in a cluster.
    """
    size = len(points)
    labels = np.zeros(size, np.int32)
    clusters = min(max(_FIRST_CLUSTERS, max_senses), size // _USES_A_CLUSTER)
    if clusters < 2 or max_senses < 2:
        return labels
    for index in range(size):
        labels[index] = mix(seed, index) % clusters
    sums, sizes = group_sums(points, labels, clusters)
    biases, rounds = np.zeros(clusters, np.float32), _FIRST_ROUNDS
    while clusters > 1:
        for _ in range(rounds):  # Spherical k-means.
            centres = normalize(sums[:clusters])
            for index in range(size):
                labels[index] = best_row(points[index], centres, biases)
            sums, sizes = group_sums(points, labels, clusters)
        kept, dropped = -1, _least_supported(sizes, labels, documents, share)
        if dropped < 0:
            kept, dropped, least = _closest_pair(sums, sizes)
            if least >= min(apart, _DISTINCT) and _cancel_out(sums, sizes):
                break
            if least >= apart and clusters <= max_senses:
                return labels
        clusters, rounds = clusters - 1, _LATER_ROUNDS
        for column in range(sums.shape[1]):
            if kept >= 0:
                sums[kept, column] += sums[dropped, column]
            sums[dropped, column] = sums[clusters, column]
    return np.zeros(size, np.int32)
