"""Scores on the sense sets. Each takes one value, or one row, for each of a set's uses."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np
from sklearn.metrics import adjusted_rand_score

from gensim_ext.runtime.vectors import unit

from .sense_sets import SenseUse, is_divided

_SECOND_SENSE = 0.1
_RECALLED_USES = 3
_FREQUENT = 100
_FREQUENCY_GAP = 0.2


def scored_words(uses: Sequence[SenseUse]) -> list[np.ndarray]:
    """Return the rows of each lemma with 20 labelled uses, a tenth of them in its second sense."""
    labelled = (row for row, use in enumerate(uses) if use.label is not None)
    return _divided(uses, ((uses[row].lemma, row) for row in labelled))


def scored_spellings(uses: Sequence[SenseUse]) -> list[np.ndarray]:
    """Return the rows of each spelling of those lemmas that meets the same rule by itself."""
    rows = (row for word in scored_words(uses) for row in word.tolist())
    return _divided(uses, (((uses[row].lemma, uses[row].spelling), row) for row in rows))


def _divided(uses: Sequence[SenseUse], keyed: Iterable[tuple[Hashable, int]]) -> list[np.ndarray]:
    groups = defaultdict(list)
    for key, row in keyed:
        groups[key].append(row)
    return [
        np.array(rows)
        for rows in groups.values()
        if is_divided(Counter(_labels(uses, rows)), _SECOND_SENSE)
    ]


def _labels(uses: Sequence[SenseUse], rows: Iterable[int]) -> list[str]:
    return [str(uses[row].label) for row in rows]


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [math.nan])


def probe_hits(
    uses: Sequence[SenseUse], vectors: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield each scored word's rows, their senses' numbers, and which rows the probe gets right.

    It takes the nearest sense centroid by cosine, with the use itself left out.
    """
    for rows in scored_words(uses):
        _, labels, sizes = np.unique(_labels(uses, rows), return_inverse=True, return_counts=True)
        points = unit(vectors[rows].astype(np.float64))
        sums = np.eye(len(sizes))[labels].T @ points
        cosines = points @ unit(sums).T
        own = (points * unit(sums[labels] - points)).sum(axis=1)
        cosines[np.arange(len(rows)), labels] = np.where(sizes[labels] > 1, own, -np.inf)
        yield rows, labels, cosines.argmax(axis=1) == labels


def balanced_probe(uses: Sequence[SenseUse], vectors: np.ndarray) -> float:
    """Return the probe's recall, as a mean over the senses with three uses and then the words."""
    recalls = []
    for _, labels, hits in probe_hits(uses, vectors):
        sizes = np.bincount(labels)
        recalls.append((np.bincount(labels, hits) / sizes)[sizes >= _RECALLED_USES].mean())
    return _mean(recalls)


def ari_by_spelling(uses: Sequence[SenseUse], clusters: Sequence[Hashable] | np.ndarray) -> float:
    """Return the adjusted Rand index of `clusters`, as a mean over the scored spellings."""
    return _mean(
        adjusted_rand_score(_labels(uses, rows), [str(clusters[row]) for row in rows])
        for rows in scored_spellings(uses)
    )


def agrees_with_its_cluster(
    uses: Sequence[SenseUse], clusters: Sequence[Hashable] | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scored spellings' rows, and whether each has its cluster's commonest label."""
    rows, agreeing = [], []
    for own in scored_spellings(uses):
        tallies: dict[Hashable, Counter[str | None]] = defaultdict(Counter)
        for row in own:
            tallies[clusters[row]][uses[row].label] += 1
        rows += own.tolist()
        agreeing += [tallies[clusters[row]].most_common(1)[0][0] == uses[row].label for row in own]
    return np.array(rows, np.int64), np.array(agreeing, bool)


def matched_words(
    counts: Mapping[str, int], one_sense: set[str], two_class: set[str]
) -> list[tuple[str, str]]:
    """Pair one-sense words of 100 uses with the unused two-class word nearest in frequency.

    The frequencies are within 20%, so that splitting frequent words more often earns nothing.
    """
    frequent = sorted(word for word, count in counts.items() if count >= _FREQUENT)
    unused, pairs = [word for word in frequent if word in two_class], []
    for word in filter(one_sense.__contains__, frequent):
        gaps = [abs(counts[other] / counts[word] - 1) for other in unused]
        if gaps and min(gaps) <= _FREQUENCY_GAP:
            pairs.append((word, unused.pop(gaps.index(min(gaps)))))
    return pairs


def split_shares(
    pairs: Sequence[tuple[str, str]], num_senses: Mapping[str, int]
) -> tuple[float, float]:
    """Return the shares of the one-sense and of the two-class words that have several senses."""
    one, two = (_mean(num_senses[pair[side]] > 1 for pair in pairs) for side in (0, 1))
    return one, two
