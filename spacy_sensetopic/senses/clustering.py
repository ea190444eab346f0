"""Which of a word's uses form senses: cut Ward's tree finely, then merge what is not apart.

Points are unit vectors, so sums and sizes give every mean cosine without comparing pairs of points.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform

from gensim_ext.runtime.vectors import unit

from .settings import SenseSettings
from .vectors import group_means

SEVERAL_DOCUMENTS = 3  # What one or two documents say may be their own habit, or their secret.
_WIDESPREAD = 20  # Documents. A word found in fewer may well have a sense in only one of them.
_FIRST_CLUSTERS = 10
_CANDIDATES = 40  # The best substitutes of each first cluster, among which merged ones are ranked.
_SUBSTITUTES = 20  # Of a cluster, by which it is compared with another.
_BALANCE = 0.25  # The power by which a pair of clusters with few of the uses seems closer.
_HALVINGS, _HALVED_USES = 16, 400
_COUNTED_USES = 600  # More are no further evidence.
_COMMON_USES, _COMMON_SHARE = 100, 2e-4  # A common word has more than both.
_LEAST_BY_SLOT, _LEAST_BY_SUBJECT = 0.05, 0.125  # Smaller mean cosines of uses count as these.
_AMPLE_EVIDENCE, _CAUTION = 400, 0.5  # In uses. `apart` rises so much for each factor of e below.
_WORDS_A_USE, _LEAST_EVIDENCE = 3000, 50  # What JTW learned from caps the uses that count.
_CANCELLED = 0.55  # See `_cancel_out`.
_UNRELATED = 0.15  # The cosine with every earlier sense under which an update's uses are new.
_AMPLE_USES = 40  # At which the smaller of two senses is half believed, in the ranking.


class Rule(NamedTuple):
    """When clusters are senses. Tuned on TWSI, CoarseWSD-20's train split and WordNet's a to l.

    Attributes:
        evidence: the least that a word must show to be divided at all.
        apart: the least distance between two senses.
        smallest: the fewest uses of a sense.
        give: the power of the granularity that divides `evidence`.
    """

    evidence: float
    apart: float
    smallest: int
    give: float = 0.25

    def at(self, granularity: float) -> "Rule":
        evidence = self.evidence / granularity**self.give
        return self._replace(evidence=evidence, apart=self.apart / granularity**0.25)

    def cautious(self, uses: int, learned_words: int) -> "Rule":
        """Ask for more where JTW's descriptions are noisy: of few uses, or from little text."""
        counted = min(uses, max(learned_words / _WORDS_A_USE, _LEAST_EVIDENCE), _AMPLE_EVIDENCE)
        return self._replace(apart=self.apart * (1 + _CAUTION * np.log(_AMPLE_EVIDENCE / counted)))


# Under a pretrained model, the evidence is the word's spread over that of the usual word, in which
# words differ little.
BY_SUBSTITUTES = Rule(evidence=1.0, apart=0.4, smallest=5, give=0.1)
BY_ENCODER = Rule(evidence=0.95, apart=0.2, smallest=4, give=0.1)
BY_JTW = Rule(evidence=2.12, apart=0.29, smallest=6)


def spread_of(points: np.ndarray) -> float:
    """Return 1 minus the mean cosine between two different points."""
    return 1 - float(_cosines(points.mean(axis=0)[None], np.array([len(points)]))[0, 0])


def evidence_of(points: np.ndarray, slot_width: int) -> np.ndarray:
    """Return how far JTW's descriptions (words, uses, width) show that each word has senses.

    That is the gap that holds up in its uses, by slot or with their subjects, against what all its
    slots share. It counts as far as the word keeps to some subjects: one like "currently" turns up
    in all, so their gaps are not its own. It grows with the uses, since a few can fall into groups
    by a writer's habit, but slowly, or every well-sampled word would be split.
    """
    slots = unit(points[..., -slot_width:])
    subjects = unit(points[..., : points.shape[-1] - slot_width or None])  # An encoder's are one.
    by_slot = np.maximum([1 - spread_of(own) for own in slots], _LEAST_BY_SLOT)
    by_subject = np.maximum([1 - spread_of(own) for own in subjects], _LEAST_BY_SUBJECT)
    gaps = np.maximum(_held_gaps(points[:, :_HALVED_USES]), _held_gaps(slots[:, :_HALVED_USES]))
    return gaps * (min(points.shape[1], _COUNTED_USES) * by_subject) ** 0.25 / by_slot


def commonness_of(counts: np.ndarray) -> np.ndarray:
    """Return a factor for each word's evidence. A language's commonest words have most senses."""
    usual = max(_COMMON_USES, _COMMON_SHARE * counts.sum())
    return np.clip(counts / usual, 1, 10) ** 0.25


def first_clusters(points: np.ndarray, rule: Rule, max_senses: int) -> np.ndarray:
    """Return a cluster number for each of a word's uses."""
    size = len(points)
    clusters = min(max(_FIRST_CLUSTERS, max_senses), size // rule.smallest)
    if clusters < 2:
        return np.zeros(size, np.int64)
    # SciPy's own distances and cut take ten times as long as the tree.
    products = points @ points.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    merges = linkage(np.sqrt(squareform(squares, checks=False).clip(0)), "ward")
    roots = np.arange(2 * size - 1)
    for step in reversed(range(size - clusters)):
        roots[int(merges[step, 0])] = roots[int(merges[step, 1])] = roots[size + step]
    return np.unique(roots[:size], return_inverse=True)[1]


def merge_clusters(
    points: np.ndarray,
    labels: np.ndarray,
    documents: np.ndarray,
    rule: Rule,
    settings: SenseSettings,
    logits: np.ndarray | None = None,
) -> np.ndarray:
    """Merge the closest clusters, and then the smallest, until those that are left are senses.

    They are compared by their centres or, given each one's `logits` for the other words, by what
    could replace them. That has the same scale under any model, and is alike for a verb's tenses.
    """
    means, distances, corrections = group_means(points, labels), _gaps, 2
    if logits is not None:
        best = np.argpartition(-logits, min(_CANDIDATES, logits.shape[1] - 1))[:, :_CANDIDATES]
        means, distances, corrections = logits[:, np.unique(best)], _unlike, 0
    fewest = max(rule.smallest, settings.share * len(points))
    needed = SEVERAL_DOCUMENTS if len(set(documents)) >= _WIDESPREAD else 1
    while len(sizes := np.bincount(labels)) > 1:
        found = distances(means, sizes) + np.diag(np.full(len(sizes), np.inf))
        dropped = found.min(axis=1).argmin()
        if found.min() >= rule.apart:
            spread = [len(set(documents[labels == one])) for one in range(len(sizes))]
            thin = np.flatnonzero((sizes < fewest) | (np.array(spread) < needed))
            if len(thin):
                dropped = thin[sizes[thin].argmin()]
            elif corrections:  # Ward's tree never moves a use, so each goes to its nearest centre.
                labels = np.unique((points @ unit(means).T).argmax(axis=1), return_inverse=True)[1]
                means, corrections = group_means(points, labels), corrections - 1
                continue
            elif _cancel_out(points, labels):
                return np.zeros_like(labels)
            elif len(sizes) <= settings.max_senses:
                break
        kept = found[dropped].argmin()
        means[kept] = np.average(means[[kept, dropped]], axis=0, weights=sizes[[kept, dropped]])
        means, labels = np.delete(means, dropped, axis=0), np.where(labels == dropped, kept, labels)
        labels -= labels > dropped
    return labels


def new_clusters(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, support: np.ndarray
) -> list[int]:
    """Return the clusters, largest first, that are none of the earlier senses with these centres.

    Each earlier sense claims a cluster, unless that is unrelated to them all.
    """
    sizes = np.bincount(labels)
    means = np.vstack([group_means(points, labels), centres])
    cosines = _cosines(means, np.append(sizes, support))
    own = np.sqrt(cosines.diagonal().clip(1e-3))
    related = (cosines / np.outer(own, own))[: len(sizes), len(sizes) :]
    # Few or scattered uses have no direction, and seem unrelated to everything by chance.
    sure = (np.append(sizes, support) >= BY_JTW.smallest) & (cosines.diagonal() >= _UNRELATED)
    novel = sure[: len(sizes)] & sure[len(sizes) :].all() & (related.max(axis=1) < _UNRELATED)
    novel[np.setdiff1d(range(len(sizes)), linear_sum_assignment(related, maximize=True)[0])] = True
    return sorted(np.flatnonzero(novel).tolist(), key=lambda cluster: -sizes[cluster])


def clarity_of(points: np.ndarray, labels: np.ndarray) -> float:
    """Return from 0 to 1 how far apart the clearest two clusters are, and less if one is small."""
    sizes = np.bincount(labels)
    fewest, gaps = np.minimum.outer(sizes, sizes), _gaps(group_means(unit(points), labels), sizes)
    return float(np.clip((gaps * (fewest / (fewest + _AMPLE_USES)) ** 0.25).max(), 0, 1))


def _held_gaps(points: np.ndarray) -> np.ndarray:
    """Divide random halves of each word's uses in two, and return the mean gap in the other halves.

    A gap is half the squared distance between the two centres, and less if one side is small.
    The arrays below are (words, halvings, uses).
    """
    rng, size = np.random.default_rng(0), points.shape[1]
    centred = points - points.mean(axis=1, keepdims=True)
    products = centred @ centred.swapaxes(1, 2)
    half = rng.permuted(np.tile(np.arange(size) % 2 == 0, (_HALVINGS, 1)), axis=1)

    def difference(among: np.ndarray, side: np.ndarray) -> np.ndarray:
        """The weights of the uses that give one side's centre less the other's."""
        members = np.array([among & side, among & ~side], np.float32)
        return np.subtract(*members / np.maximum(members.sum(axis=-1, keepdims=True), 1))

    places = rng.standard_normal(half.shape, np.float32)
    for _ in range(6):  # Power iteration towards each half's first principal axis.
        places = (places * half) @ products
    for _ in range(2):  # k-means, which also gives the other half's uses their sides.
        weights = difference(half, places > 0)
        places = weights @ products
        places -= (places * abs(weights)).sum(axis=-1, keepdims=True) / 2
    weights, lengths = difference(~half, places > 0), products.diagonal(0, 1, 2)[:, None]
    gaps = ((weights @ products - weights * lengths) * weights).sum(axis=-1) / 2
    shares = (weights > 0).sum(axis=-1) / max(size // 2, 1)
    return (gaps * (4 * shares * (1 - shares)) ** _BALANCE).mean(axis=-1)


def _cancel_out(points: np.ndarray, labels: np.ndarray) -> bool:
    """Whether this is a word like "thing", whose many clusters only mirror the corpus's subjects.

    The corpus's average use is zero, while k unrelated senses keep 1/k of their likeness.
    """
    sizes = np.bincount(labels)
    within = _cosines(group_means(points, labels), sizes).diagonal() @ sizes / len(labels)
    return len(sizes) > 2 and 1 - spread_of(points) < _CANCELLED * within / len(sizes)


def _cosines(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the mean cosine between different points, for each two clusters and within each."""
    cosines = means @ means.T
    np.fill_diagonal(cosines, (sizes * cosines.diagonal() - 1) / (sizes - 1).clip(1))
    return cosines


def _gaps(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return 1 minus the cosines of the centres, less sampling noise, and less for small pairs."""
    cosines = _cosines(means, sizes)
    own = np.sqrt(cosines.diagonal().clip(1e-3))
    balance = 4 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes) / sizes.sum()
    return (1 - (cosines / np.outer(own, own)).clip(-1, 1)) * balance**_BALANCE


def _unlike(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return from 0 to 1 how little the best substitutes overlap, given their mean logits.

    Each counts by its rank. A model is too sure of its first choice for probabilities to serve.
    """
    ranks = np.argsort(np.argsort(-means, axis=1, kind="stable"), axis=1)
    best = min(_SUBSTITUTES, means.shape[1] // 2 + 1)  # In a tiny vocabulary, all would be listed.
    weights = unit((best - ranks).clip(0).astype(np.float32))
    return 1 - weights @ weights.T
