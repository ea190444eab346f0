"""A word's vector gains from its other forms: "dog" from "dogs", with no lemmatizer."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np
import scipy.sparse

from gensim_ext.runtime.vectors import unit

_STEM = 3  # Letters that two forms share, at least.
_ENDING = 3  # Letters of each that may follow those, at most.
_MOST_FORMS = 60  # More spellings than this on one stem are codes or numbers.
# These three were tuned on half of MEN and on WordNet's synonyms.
_LEAST_COSINE = 0.3  # Keeps "start" out of "star".
_SHARE = 0.6  # Of another form's weight, beside the word's own.
_ENOUGH_USES = 2000  # A form weighs the square root of its uses, up to this many.


def pool_forms(words: Sequence[str], vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Add to each unit row those of words with its stem, its subjects and at least its length.

    A longer form takes nothing from a shorter, since an ending often hints at a sense ("arms").
    """
    stems = defaultdict(list)
    for row, word in enumerate(words):
        for length in range(max(_STEM, len(word) - _ENDING), len(word) + 1):
            stems[word[:length]].append(row)
    pairs = {
        (row, other)
        for rows in stems.values()
        if len(rows) <= _MOST_FORMS
        for row, other in permutations(rows, 2)
        if len(words[row]) <= len(words[other])
    }
    takers, givers = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
    alike = np.einsum("ij,ij->i", vectors[takers], vectors[givers]) > _LEAST_COSINE
    shares = np.where(alike, _SHARE, 0), (takers, givers)
    weighted = np.sqrt(counts.clip(1, _ENOUGH_USES))[:, None] * vectors
    pooled = weighted + scipy.sparse.csr_array(shares, (len(words), len(words))) @ weighted
    return unit(pooled).astype(np.float32)
