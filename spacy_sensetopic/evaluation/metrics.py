"""The scores, as functions of plain arrays."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score, precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC

from gensim_ext.runtime.vectors import unit


def label_scores(gold: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Return macro precision, recall and F1."""
    scores = precision_recall_fscore_support(gold, predicted, average="macro", zero_division=0)
    return dict(zip(("Precision", "Recall", "F1"), map(float, scores), strict=False))


def cross_validate(features: Any, labels: np.ndarray, folds: int) -> dict[str, float]:
    """Return `label_scores` of a default `LinearSVC`, as the mean over stratified folds."""
    scores = []
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=0).split(features, labels):
        classifier = LinearSVC(random_state=0).fit(features[train], labels[train])
        scores.append(label_scores(labels[test], classifier.predict(features[test])))
    return {name: float(np.mean([fold[name] for fold in scores])) for name in scores[0]}


def similarity_correlation(left: np.ndarray, right: np.ndarray, ratings: Any) -> float:
    """Return Spearman's ρ between the pairs' cosines and their ratings; NaN if undefined."""
    # Rounding ties the pairs of a word with itself, whose cosines differ in their last bit.
    cosines = np.round((unit(left.astype(float)) * unit(right.astype(float))).sum(axis=1), 9)
    if len(set(cosines)) < 2 or len(set(ratings)) < 2:
        return math.nan
    return float(spearmanr(cosines, ratings).statistic)


def by_word(words: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the indices of each distinct word."""
    return (np.flatnonzero(words == word) for word in np.unique(words))


def probe_accuracy(
    vectors: np.ndarray, words: np.ndarray, labels: np.ndarray, scored: np.ndarray
) -> float:
    """Return the accuracy of the nearest sense centroid by cosine, as a mean over the words.

    The centroids come from the rows where `scored` is False, and are tested on the others.
    """
    accuracies = []
    for rows in by_word(words):
        train, test = rows[~scored[rows]], rows[scored[rows]]
        senses = np.unique(labels[train])
        centroids = np.array([vectors[train[labels[train] == s]].mean(axis=0) for s in senses])
        predicted = senses[(vectors[test] @ unit(centroids).T).argmax(axis=1)]
        accuracies.append(np.mean(predicted == labels[test]))
    return float(np.mean(accuracies))


def mean_ari(clusters: np.ndarray, words: np.ndarray, labels: np.ndarray) -> float:
    """Return the adjusted Rand index of each word's clusters, as a mean over the words."""
    return float(np.mean([adjusted_rand_score(labels[r], clusters[r]) for r in by_word(words)]))


def cluster_similarity(points: np.ndarray, clusters: np.ndarray) -> float:
    """Return the mean cosine between the centres of two different clusters; 1 for one cluster."""
    centres = unit(np.array([points[rows].mean(axis=0) for rows in by_word(clusters)]))
    if len(centres) == 1:
        return 1.0
    return float((centres @ centres.T)[np.triu_indices(len(centres), 1)].mean())


def neighbour_similarity(vectors: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return (words - 1,): entry n - 1 is the queries' mean cosine with their n nearest words."""
    vectors = unit(vectors)
    cosines = vectors[queries] @ vectors.T
    cosines[np.arange(len(queries)), queries] = -np.inf
    ranked = np.sort(cosines, axis=1)[:, :0:-1].mean(axis=0, dtype=np.float64)
    return np.cumsum(ranked) / np.arange(1, len(vectors))


def balanced_addition(target: np.ndarray, context: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Return BalAdd (JTW's Equation 10) for each row of `words`, given the context's vectors."""
    to_target = unit(words) @ unit(target)
    return (to_target + unit(words) @ unit(context).mean(axis=0)) / 2 if len(context) else to_target
