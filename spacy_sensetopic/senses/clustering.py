"""The default method: split a word's contexts finely, then merge until only senses remain.

Points are unit vectors, so a cluster's sum and size give its coherence, and two sums give the
similarity and the gain of `Rule`, without comparing pairs of points.
"""

import numpy as np

from gensim_ext import kernel

from .sampling import mix
from .settings import Rule
from .vectors import best_row, dot, group_sums, normalize

SMALLEST = 6  # Contexts in a sense.
_FIRST_CLUSTERS = 12
_POINTS_A_CLUSTER = 8
_MANY_CLUSTERS, _REMAINDER = 4, 0.25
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
def are_distinct(similarity: float, gain: float, size: int, rule: Rule) -> bool:
    """Whether two clusters from a sample of `size` contexts are different senses."""
    apart = similarity <= rule.similarity + rule.slope * gain / size
    return apart and gain >= rule.noise + rule.gain * size


@kernel
def _refine(
    points: np.ndarray, sums: np.ndarray, labels: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Run spherical k-means from these centres. Fills `labels`; returns the sums and sizes."""
    biases = np.zeros(len(sums), np.float32)
    sizes = np.zeros(len(sums), np.int64)
    for _ in range(rounds):
        centres = normalize(sums.copy())
        for index in range(len(points)):
            labels[index] = best_row(points[index], centres, biases, 0, len(centres))
        sums, sizes = group_sums(points, labels, len(centres))
    return sums, sizes


@kernel
def _cheapest_merge(
    sums: np.ndarray, sizes: np.ndarray, rule: Rule, forced: bool
) -> tuple[int, int]:
    """Return the pair that is one sense and costs least to merge, or (-1, -1)."""
    pair, least, size = (-1, -1), np.inf, sizes.sum()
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
def _spread(documents: np.ndarray, labels: np.ndarray, label: int, enough: int) -> bool:
    """Whether a cluster (-1: the whole sample) comes from `enough` different documents."""
    found = {-1}
    for index, document in enumerate(documents):
        if label < 0 or labels[index] == label:
            found.add(document)
            if len(found) > enough:
                return True
    return False


@kernel
def _least_supported(
    sizes: np.ndarray, labels: np.ndarray, documents: np.ndarray, rule: Rule
) -> int:
    """Return the smallest cluster with too few contexts or documents to be a sense, or -1."""
    needed = _FEWEST_DOCUMENTS if _spread(documents, labels, -1, _WIDESPREAD) else 1
    worst = -1
    for cluster, size in enumerate(sizes):
        small = size < max(SMALLEST, rule.share * len(labels))
        thin = small or not _spread(documents, labels, cluster, needed)
        if thin and (worst < 0 or size < sizes[worst]):
            worst = cluster
    return worst


@kernel
def _is_general(sums: np.ndarray, sizes: np.ndarray, rule: Rule) -> bool:
    """Whether this is a word like "people", which means the same under every subject.

    Either too few of its contexts are in coherent clusters, or its many clusters cancel out. The
    corpus's average context is zero, while k unrelated senses would keep 1/k of their coherence.
    """
    size, specific, within = sizes.sum(), 0, 0.0
    for cluster in range(len(sizes)):
        own = coherence(sums[cluster], sizes[cluster])
        specific += sizes[cluster] * (own >= rule.coherence)
        within += own * sizes[cluster] / size
    whole = group_sums(sums, np.zeros(len(sizes), np.int16), 1)[0][0]
    cancels = coherence(whole, size) < _REMAINDER * within / len(sizes)
    return specific < rule.coverage * size or (len(sizes) >= _MANY_CLUSTERS and cancels)


@kernel
def _without(sums: np.ndarray, row: int) -> np.ndarray:
    for column in range(sums.shape[1]):
        sums[row, column] = sums[-1, column]
    return sums[:-1]


@kernel
def find_senses(
    points: np.ndarray, documents: np.ndarray, max_senses: int, rule: Rule, seed: int
) -> np.ndarray:
    """Return a cluster number for each of a word's contexts; all 0 if it has one sense.

    Args:
        points: (n, width), unit vectors.
        documents: (n,), the document that each came from.
    """
    size = len(points)
    labels = np.zeros(size, np.int16)
    clusters = min(max(_FIRST_CLUSTERS, max_senses + 2), size // _POINTS_A_CLUSTER)
    if clusters < 2 or max_senses < 2:
        return labels
    for index in range(size):
        labels[index] = mix(seed, index) % clusters
    sums, sizes = _refine(points, group_sums(points, labels, clusters)[0], labels, 6)
    while len(sizes) > 1:
        dropped = np.argmin(sizes)
        if sizes[dropped] > 1:
            kept, dropped = _cheapest_merge(sums, sizes, rule, len(sizes) > max_senses)
            if dropped >= 0:
                for column in range(sums.shape[1]):
                    sums[kept, column] += sums[dropped, column]
            else:
                dropped = _least_supported(sizes, labels, documents, rule)
        if dropped < 0:
            break
        sums, sizes = _refine(points, _without(sums, dropped), labels, 2)
    return np.zeros(size, np.int16) if _is_general(sums, sizes, rule) else labels
