"""Lexical substitution (Section 5.2): how well other words would stand in a token's place."""

import numpy as np

from .parameters import Weights
from .similarity import cosine

# Tuned on the substitution task's trial items.
_LIKENESS = 9.0  # Nats for a cosine of 1 with the word, so that a substitute keeps its meaning.
_FREQUENCY = 0.5  # The share of the decoder's bias. With all of it, common words fit anywhere.


def score_in_slot(weights: Weights, slot: np.ndarray, word: int, ids: np.ndarray) -> np.ndarray:
    """Return each candidate's logit in the `slot` (Equation 5), plus its likeness to `word`."""
    rows, output = weights["output"][ids], weights["output"][:, :-1]
    scores = rows[:, :-1] @ slot + _FREQUENCY * rows[:, -1]
    if word < 0:
        return scores
    centre = output.mean(axis=0)
    slots = cosine(rows[:, :-1] - centre, output[word] - centre)
    subjects = cosine(weights["pivot"][ids], weights["pivot"][word])
    return scores + _LIKENESS * (slots + subjects) / 2
