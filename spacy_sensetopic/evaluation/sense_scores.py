"""Scores on the sense sets. Each takes one value, or one row, for each of a set's uses."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from statistics import fmean, mode
from typing import TYPE_CHECKING

import numpy as np
from sklearn.metrics import adjusted_rand_score

from gensim_ext.runtime.vectors import unit

from .sense_sets import SenseUse, is_divided

if TYPE_CHECKING:
    from spacy.language import Language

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


def balanced_probe(uses: Sequence[SenseUse], vectors: np.ndarray) -> float:
    """Return the recall of the nearest sense centroid by cosine, with the use itself left out.

    It is a mean over the senses with three uses, and then over the words.
    """
    recalls = []
    for rows in scored_words(uses):
        _, labels, sizes = np.unique(_labels(uses, rows), return_inverse=True, return_counts=True)
        points = unit(vectors[rows].astype(np.float64))
        sums = np.eye(len(sizes))[labels].T @ points
        cosines = points @ unit(sums).T
        own = (points * unit(sums[labels] - points)).sum(axis=1)
        cosines[np.arange(len(rows)), labels] = np.where(sizes[labels] > 1, own, -np.inf)
        hits = cosines.argmax(axis=1) == labels
        recalls.append((np.bincount(labels, hits) / sizes)[sizes >= _RECALLED_USES].mean())
    return _mean(recalls)


def ari_by_spelling(uses: Sequence[SenseUse], clusters: Sequence[Hashable] | np.ndarray) -> float:
    """Return the adjusted Rand index of `clusters`, as a mean over the scored spellings."""
    return _mean(
        adjusted_rand_score(_labels(uses, rows), [str(clusters[row]) for row in rows])
        for rows in scored_spellings(uses)
    )


def unseen_gain(uses: Sequence[SenseUse], clusters: np.ndarray, unseen: Container[str]) -> float:
    """Return how many more of the uses in `unseen` sentences are right than with one sense.

    A cluster stands for the commonest label among the other uses of its spelling.
    """
    gains: list[int] = []
    for rows in scored_spellings(uses):
        labels, own = np.array(_labels(uses, rows)), clusters[rows]
        new = np.array([uses[row].text in unseen for row in rows])
        for label, cluster in zip(labels[new], own[new], strict=True):
            usual = mode([*labels[~new]] or [""])
            given = mode([*labels[~new & (own == cluster)]] or [usual])
            gains.append(int(given == label) - int(usual == label))
    return _mean(gains)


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


def annotate(nlp: "Language", uses: Sequence[SenseUse], *attributes: str) -> list[np.ndarray]:
    """Return each use's `sense`, or else these attributes, from one pass over each sentence."""
    rows, found = defaultdict(list), {}
    for row, use in enumerate(uses):
        rows[use.text].append(row)
    for doc, own in zip(nlp.pipe(rows), rows.values(), strict=True):
        for row in own:
            token = doc[int(np.searchsorted(doc.to_array("IDX"), uses[row].start, "right")) - 1]
            # Copies, since a view would keep its whole Doc's matrix alive.
            found[row] = [np.array(token._.get(name)) for name in attributes or ["sense"]]
    return list(map(np.array, zip(*map(found.get, range(len(uses))), strict=True)))
