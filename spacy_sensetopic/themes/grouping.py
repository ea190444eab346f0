"""Groups documents into subthemes and themes, and chooses how many themes there are."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from gensim_ext.runtime.vectors import unit

from .tree import cut, pool, ward

# Annotation compares each document with every subtheme.
_MOST_SUBTHEMES = 400
_SUBTHEME_DOCUMENTS = 8
_FEWEST_SUBTHEMES = 30
_KMEANS_STEPS = 15
# "auto" stops at this many themes for each root of the documents: 134 for 8,000.
_THEMES_PER_ROOT = 1.5
# Small themes fit even noise, so each lowers the silhouette as this many misplaced documents would.
_THEME_COST = 1.5
# Any large corpus falls into two or three halves that say nothing. So "auto" starts at this many
# themes for each root of the documents, 9 for 8,000, unless fewer have a silhouette that Kaufman
# and Rousseeuw call a reasonable structure.
_FEWEST_PER_ROOT = 0.1
_CLEARLY_APART = 0.5
_TRIED_CUTS = 40


def group_documents(
    vectors: np.ndarray, num_themes: int | None, seed: int, beside: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the subthemes' unit centres and the theme of each. None chooses how many themes.

    Ward's method over many small clusters proposes the themes, which is steadier than a random
    start. k-means then moves their borders, and divides each into its subthemes. `beside` holds
    the centres of earlier themes, next to which these documents may well be a single one.
    """
    leaves = max(min(len(vectors) // _SUBTHEME_DOCUMENTS, _MOST_SUBTHEMES), _FEWEST_SUBTHEMES)
    leaves = min(max(leaves, 2 * (num_themes or 0)), len(vectors))
    small = _kmeans(vectors, leaves, seed)
    sums, sizes = pool(small, vectors), np.bincount(small)
    linkage = ward(sums, sizes, np.zeros(len(sizes), int))
    count = min(num_themes or _best_count(vectors, small, linkage, beside), len(sizes))
    proposed = cut(linkage, count)
    themes = _kmeans(vectors, count, seed, pool(proposed, sums) / pool(proposed, sizes)[:, None])
    centres = []
    for theme in range(themes.max() + 1):
        own = vectors[themes == theme]
        parts = _kmeans(own, int(np.ceil(leaves * len(own) / len(vectors))), seed)
        centres.append(unit(pool(parts, own)))
    owners = np.repeat(np.arange(len(centres)), [len(own) for own in centres])
    return np.vstack(centres).astype(np.float32), owners


def silhouette(vectors: np.ndarray, themes: np.ndarray, beside: np.ndarray | None = None) -> float:
    """The unit rows' mean silhouette by cosine distance, in time that is linear in the rows."""
    sizes = np.bincount(themes)
    means = pool(themes, vectors) / sizes[:, None].astype(np.float32)
    distances = 1 - vectors @ (means if beside is None else np.vstack([means, beside])).T
    rows, members = np.arange(len(themes)), sizes[themes]
    own = distances[rows, themes] * members / np.maximum(members - 1, 1)
    distances[rows, themes] = np.inf
    other = distances.min(axis=1)
    return float(np.mean((other - own) / np.maximum(own, other).clip(1e-6) * (members > 1)))


def _best_count(
    vectors: np.ndarray, leaves: np.ndarray, linkage: np.ndarray, beside: np.ndarray | None
) -> int:
    most = min(len(linkage) + 1, int(_THEMES_PER_ROOT * np.sqrt(len(vectors))))
    if most < 2:
        return 1
    counts = np.unique(np.geomspace(2 if beside is None else 1, most, _TRIED_CUTS).round())
    scores = np.array([silhouette(vectors, cut(linkage, int(n))[leaves], beside) for n in counts])
    merits = scores - _THEME_COST * counts / len(vectors)
    best, enough = int(merits.argmax()), counts >= _FEWEST_PER_ROOT * np.sqrt(len(vectors))
    if beside is None and not enough[best] and scores[best] < _CLEARLY_APART:
        # The next peak, if there is one, and not the slope that falls from the first.
        rising = enough & (np.diff(merits, prepend=np.inf) > 0)
        best = int(np.where(rising if rising.any() else enough, merits, -np.inf).argmax())
    return int(counts[best])


def _kmeans(
    vectors: np.ndarray, count: int, seed: int, start: np.ndarray | None = None
) -> np.ndarray:
    """Each row's cluster, numbered without gaps. Equal rows can leave fewer than `count`."""
    model = KMeans(
        count,
        init="k-means++" if start is None else start,
        n_init=1,
        max_iter=_KMEANS_STEPS,
        random_state=seed % 2**32,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.unique(model.fit_predict(vectors), return_inverse=True)[1]
