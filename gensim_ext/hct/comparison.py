"""Distances between the topics of two models."""

from typing import Any

import numpy as np
from gensim import matutils

from ..runtime.checks import check_choice

_DISTANCES = {
    "kullback_leibler": matutils.kullback_leibler,
    "hellinger": matutils.hellinger,
    "jaccard": matutils.jaccard_distance,
    "jensen_shannon": matutils.jensen_shannon,
}
_ABSENT = 1e-12
"""The probability of a word that a model lacks. Zero would make a KL divergence infinite."""


def diff(
    model: Any,
    other: Any,
    distance: str = "kullback_leibler",
    num_words: int = 100,
    n_ann_terms: int = 10,
    diagonal: bool = False,
    annotation: bool = True,
    normed: bool = True,
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the distances to `other`'s topics, and their shared and distinct words.

    `other` is any Gensim topic model. Words are matched by spelling, so it may have another
    vocabulary, as this model has after an update.
    """
    measure = _DISTANCES[check_choice("distance", distance, list(_DISTANCES))]
    if not (hasattr(other, "get_topics") and hasattr(other, "id2word")):
        raise ValueError(f"other is a {type(other).__name__}. Pass a Gensim topic model.")
    words, topics = _aligned(model, other)
    sizes = tuple(len(side) for side in topics)
    if diagonal and sizes[0] != sizes[1]:
        raise ValueError(f"The models have {sizes} topics. diagonal=True needs equal numbers.")
    tops = [
        [[words[i] for i in matutils.argsort(row, num_words, reverse=True)] for row in side]
        for side in topics
    ]
    shape = sizes[:1] if diagonal else sizes
    distances, annotations = np.zeros(shape), np.empty(shape, object)
    for cell in np.ndindex(shape):
        ours, theirs = tops[0][cell[0]], tops[1][cell[-1]]
        if distance == "jaccard":
            distances[cell] = measure(set(ours), set(theirs))
        else:
            distances[cell] = measure(topics[0][cell[0]], topics[1][cell[-1]])
        if annotation:
            both = set(ours) & set(theirs)
            shared = [word for word in ours if word in both]
            distinct = [word for word in ours + theirs if word not in both]
            annotations[cell] = [shared[:n_ann_terms], distinct[:n_ann_terms]]
    if normed and distances.max() > 1e-8:
        distances /= distances.max()
    return distances, annotations if annotation else None


def _aligned(*models: Any) -> tuple[list[str], list[np.ndarray]]:
    """Return the models' joint vocabulary, and each model's topics over it."""
    index: dict[str, int] = {}
    matrices = [model.get_topics() for model in models]
    columns = [
        [index.setdefault(model.id2word[i], len(index)) for i in range(matrix.shape[1])]
        for model, matrix in zip(models, matrices, strict=True)
    ]
    aligned = [np.full((len(matrix), len(index)), _ABSENT) for matrix in matrices]
    for target, places, matrix in zip(aligned, columns, matrices, strict=True):
        target[:, places] = matrix
    return list(index), aligned
