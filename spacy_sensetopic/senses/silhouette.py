"""The HCT paper's method (section IV-A): k-means, with k chosen by the silhouette."""

from threading import Lock

import numpy as np

# scikit-learn sets and restores the process's BLAS threads, which two calls at once would garble.
_ONE_AT_A_TIME = Lock()


def best_k_means(points: np.ndarray, max_senses: int, seed: int) -> np.ndarray:
    """Return the labels of the k-means clustering, k from 2 to `max_senses`, that scores best."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import euclidean_distances, silhouette_score
    from threadpoolctl import threadpool_limits

    gaps = euclidean_distances(points)
    counts = range(2, min(max_senses, len(np.unique(points, axis=0)), len(points) - 1) + 1)
    # On one thread, the labels do not depend on the machine's cores.
    with _ONE_AT_A_TIME, threadpool_limits(1):
        found = [KMeans(k, n_init=1, random_state=seed % 2**32).fit_predict(points) for k in counts]
    return max(
        (labels for labels in found if labels.any()),
        key=lambda labels: silhouette_score(gaps, labels, metric="precomputed"),
        default=np.zeros(len(points), np.int32),
    )
