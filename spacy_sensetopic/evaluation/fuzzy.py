"""SemEval-2013 task 13's measures of agreement between two graded labellings.

Both are from Jurgens and Klapaftis (2013). A labelling of one word is a matrix (uses, senses) of
weights from 0 to 1.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from .sense_sets import GradedKey, SenseUse

_BINS = 10


def fuzzy_b_cubed(gold: np.ndarray, found: np.ndarray) -> tuple[float, float]:
    """Return precision and recall: how much of one side's agreement on a pair the other has."""
    agreements = [_agreement(found), _agreement(gold)]
    common = np.minimum(*agreements)
    precision, recall = (
        np.mean((common / np.where(own, own, 1)).sum(axis=1) / (own > 0).sum(axis=1).clip(1))
        for own in agreements
    )
    return float(precision), float(recall)


def _agreement(weights: np.ndarray) -> np.ndarray:
    """Two different uses agree by 1 - |w - w'| for each sense that they both have."""
    left, right = weights[:, None], weights[None]
    agreement = ((1 - np.abs(left - right)) * (left > 0) * (right > 0)).sum(axis=2)
    np.fill_diagonal(agreement, 0)
    return agreement


def fuzzy_nmi(gold: np.ndarray, found: np.ndarray) -> float:
    """Return the mutual information over the larger entropy. Each sense is a variable of its own.

    It is the overlapping NMI of Lancichinetti et al. (2009), with the weights in ten bins.
    """
    sides = (gold, found), (found, gold)
    entropies = [sum(_entropy(_binned(sense)) for sense in own.T) for own, _ in sides]
    left = sum(_entropy_given(sense, other) for own, other in sides for sense in own.T)
    return (sum(entropies) - left) / 2 / max(entropies) if max(entropies) else 0.0


def _entropy_given(sense: np.ndarray, others: np.ndarray) -> float:
    """Return the least entropy of a sense given one of the others that is not its complement."""
    least = _entropy(_binned(sense))
    for other in others.T:
        neither, second, first, both = entr(
            np.bincount(2 * (sense > 0) + (other > 0), minlength=4) / len(sense)
        )
        if both + neither >= first + second:
            joint = _entropy(_binned(sense) * _BINS + _binned(other))
            least = min(least, joint - _entropy(_binned(other)))
    return least


def _binned(weights: np.ndarray) -> np.ndarray:
    return np.digitize(weights, np.arange(1, _BINS) / _BINS, right=True)


def _entropy(values: np.ndarray) -> float:
    return float(entr(np.bincount(values) / len(values)).sum())


def fuzzy_scores(gold: GradedKey, answers: GradedKey) -> dict[str, float]:
    """Return both measures over all the gold key's words, and their geometric mean, in percent."""
    scores = []
    for word, uses in gold.items():
        given = answers.get(word, {})
        # As in the task's own scorers, an answer for a use with no gold label counts as wrong.
        names = list(uses | given)
        matrices = [_matrix([side.get(name, {}) for name in names]) for side in (uses, given)]
        halves = np.array(fuzzy_b_cubed(*matrices)) * len(names) / len(uses)
        scores.append((*halves, fuzzy_nmi(*matrices)))
    precision, recall, nmi = (100 * np.mean(scores, axis=0)).tolist()
    b_cubed = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    mean = math.sqrt(b_cubed * max(nmi, 0))
    return {"Fuzzy B-cubed": b_cubed, "Fuzzy NMI": nmi, "Geometric mean": mean}


def _matrix(uses: Sequence[dict[str, float]]) -> np.ndarray:
    senses = sorted({sense for use in uses for sense in use})
    return np.array([[use.get(sense, 0.0) for sense in senses] for use in uses])


def answer_key(uses: Sequence[SenseUse], labels: Sequence[object] | np.ndarray) -> GradedKey:
    """Return the key that gives each of SemEval's uses its one label."""
    key: GradedKey = {}
    for use, label in zip(uses, labels, strict=True):
        key.setdefault(use.lemma, {})[use.id] = {str(label): 1.0}
    return key
