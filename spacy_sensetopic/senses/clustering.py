"""The default method: split a word's contexts finely, then merge until only senses remain.

Points are unit vectors, so a cluster's sum and size give its coherence, and two sums give the
similarity and the gain of `SplitRule`, without comparing pairs of points.
"""

import numpy as np

from gensim_ext import kernel

from .sampling import mix
from .settings import SplitRule
from .vectors import best_row, dot, group_sums, normalize

SMALLEST = 6  # Contexts in a sense.
_FIRST_CLUSTERS = 12
_POINTS_A_CLUSTER = 8
_MANY_CLUSTERS, _REMAINDER = 3, 0.55
_FEWEST_DOCUMENTS = 3
_WIDESPREAD = 20  # Documents. A word found in fewer may well have a sense in only one of them.


@kernel
def coherence(total: np.ndarray, size: int) -> float:
    """Return the mean cosine over pairs of different points, given the points' sum."""
    return max((float(dot(total, total)) - size) / max(size * (size - 1), 1), 1e-3)


@kernel
def compare(
    left: np.ndarray, left_size: int, right: np.ndarray, right_size: int
) -> tuple[float, float]:
    """Return the similarity of two clusters and the gain from keeping them apart, given sums."""
    cross, first, second = dot(left, right), dot(left, left), dot(right, right)
    scale = np.sqrt(coherence(left, left_size) * coherence(right, right_size))
    gain = np.sqrt(first) + np.sqrt(second) - np.sqrt(max(first + second + 2 * cross, 0.0))
    return cross / (left_size * right_size * scale), gain


@kernel
def are_distinct(similarity: float, gain: float, size: int, rule: SplitRule) -> bool:
    """Whether two clusters from a sample of `size` contexts are different senses."""
    apart = similarity <= rule.similarity + rule.slope * gain / size
    return apart and gain >= rule.noise + rule.gain * size


@kernel
def _cheapest_merge(
    sums: np.ndarray, sizes: np.ndarray, size: int, rule: SplitRule, forced: bool
) -> tuple[int, int]:
    """Return the pair that is one sense and costs least to merge, or (-1, -1)."""
    pair, least = (-1, -1), np.inf
    for left in range(len(sizes)):
        general = coherence(sums[left], sizes[left]) < rule.coherence
        for right in range(left):
            similarity, gain = compare(sums[left], sizes[left], sums[right], sizes[right])
            # All of a word's general use is one sense, however scattered it is.
            pooled = general and coherence(sums[right], sizes[right]) < rule.coherence
            if gain < least and (
                forced or pooled or not are_distinct(similarity, gain, size, rule)
            ):
                pair, least = (left, right), gain
    return pair


@kernel
def _count_documents(documents: np.ndarray, labels: np.ndarray, label: int) -> int:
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
    sizes: np.ndarray, labels: np.ndarray, documents: np.ndarray, rule: SplitRule
) -> int:
    """Return the smallest cluster with too few contexts or documents to be a sense, or -1."""
    worst, needed = -1, 1
    for cluster in range(-1, len(sizes)):
        spread = _count_documents(documents, labels, cluster)
        if cluster < 0:
            needed = _FEWEST_DOCUMENTS if spread == _WIDESPREAD else 1
            continue
        size = sizes[cluster]
        thin = size < SMALLEST or size < rule.share * len(labels) or spread < needed
        if thin and (worst < 0 or size < sizes[worst]):
            worst = cluster
    return worst


@kernel
def _is_general(sums: np.ndarray, sizes: np.ndarray, size: int, rule: SplitRule) -> bool:
    """Whether this is a word like "people", which means the same under every subject.

    Either too few of its contexts are in coherent clusters, or its many clusters are loose and have
    little in common, or they cancel out. The corpus's average context is zero, while k unrelated
    senses would keep 1/k of their coherence.
    """
    specific, within = 0, 0.0
    for cluster in range(len(sizes)):
        own = coherence(sums[cluster], sizes[cluster])
        specific += sizes[cluster] * (own >= rule.coherence)
        within += own * sizes[cluster] / size
    whole = coherence(group_sums(sums, np.zeros(len(sizes), np.int32), 1)[0][0], size)
    scattered = within + whole < rule.focus or whole < _REMAINDER * within / len(sizes)
    return specific < rule.coverage * size or (len(sizes) >= _MANY_CLUSTERS and scattered)


@kernel
def find_senses(
    points: np.ndarray, documents: np.ndarray, max_senses: int, rule: SplitRule, seed: int
) -> np.ndarray:
    """Return a cluster number for each of a word's contexts; all 0 if it has one sense.

    Args:
        points: (n, width), unit vectors.
        documents: (n,), the document that each came from.
    """
    size = len(points)
    labels = np.zeros(size, np.int32)
    clusters = min(max(_FIRST_CLUSTERS, max_senses + 2), size // _POINTS_A_CLUSTER)
    if clusters < 2 or max_senses < 2:
        return labels
    for index in range(size):
        labels[index] = mix(seed, index) % clusters
    sums, sizes = group_sums(points, labels, clusters)
    biases, rounds = np.zeros(clusters, np.float32), 6
    while clusters > 1:
        for _ in range(rounds):  # Spherical k-means.
            centres = normalize(sums[:clusters])
            for index in range(size):
                labels[index] = best_row(points[index], centres, biases)
            sums, sizes = group_sums(points, labels, clusters)
        kept, dropped = -1, -1
        for cluster in range(clusters):
            if sizes[cluster] < 2:
                dropped = cluster
        if dropped < 0:
            kept, dropped = _cheapest_merge(sums, sizes, size, rule, clusters > max_senses)
        if dropped < 0:
            dropped = _least_supported(sizes, labels, documents, rule)
        if dropped < 0:
            break
        clusters, rounds = clusters - 1, 2
        for column in range(sums.shape[1]):
            if kept >= 0:
                sums[kept, column] += sums[dropped, column]
            sums[dropped, column] = sums[clusters, column]
    if clusters == 1 or _is_general(sums, sizes, size, rule):
        return np.zeros(size, np.int32)
    return labels
