"""Lexical substitution (Section 5.2): how well other words would stand in a token's place."""

import numpy as np

from .parameters import Weights
from .similarity import cosine

# In nats beside the decoder's logit. The first two were tuned on the substitution task's trial
# items, and the others by reading lists of substitutes.
_BAG_WEIGHT = 3.0  # Of the logit's part that comes from the wide bag.
_NEARNESS = 16.0  # For a cosine of 1 between a candidate's vector and the token's.
_LIKENESS = 20.0  # For a cosine of 1 with the word itself.
_FREQUENCY = 0.4  # The share of the decoder's bias. With all of it, common words fit anywhere.
_REPEAT = 12.0  # Against a word that already stands nearby, which the bag would favour.


def fit_in_slot(
    rows: np.ndarray, means: np.ndarray, slot: np.ndarray, mean: np.ndarray, bag_size: int
) -> np.ndarray:
    """Score candidates with these decoder `rows` (Equation 5) and word `means`, for one token."""
    weighted = np.where(np.arange(len(slot)) < bag_size, _BAG_WEIGHT * slot, slot)
    return rows[:, :-1] @ weighted + _NEARNESS * cosine(means, mean)


def likely_substitutes(
    weights: Weights, word: int, nearby: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    """Return a prior over the vocabulary, much of which would fit a slot but change its sense.

    Candidates that a user gives need none: they have been chosen for their meaning already.
    """
    prior = _FREQUENCY * weights["output"][ids, -1] - _REPEAT * np.isin(ids, nearby)
    if word < 0:
        return prior
    output = weights["output"][:, :-1] - weights["output"][:, :-1].mean(axis=0)
    slots = cosine(output[ids], output[word])
    subjects = cosine(weights["context"][ids, :-1], weights["context"][word, :-1])
    return prior + _LIKENESS * (slots + subjects) / 2
