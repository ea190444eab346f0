"""Finds the subjects that are new in an update's texts, by the terms that have become common.

The earlier texts need not be at hand: the model keeps how many of them had each term.
"""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from .contents import Terms
from .model import ThemeModel
from .tree import pool

# Tuned on banking77, StackOverflow and CLINC150, each with some labels left out of the first fit.
# A term has risen if its rate has grown this many times, and this many texts have it.
_GROWTH = 2
_FEWEST_TEXTS = 4
# A subject is new if the rise of its terms is this unlikely, as the log of a likelihood ratio.
_SURPRISE = 7
# It needs this share of the texts, within these numbers. Fewer are often one writer's.
_SMALLEST_SHARE, _SMALLEST = 0.01, (5, 10)
# Added to the earlier texts that had a term, since a rare one was not counted.
_UNCOUNTED = 0.5
# A term marks a subject that has this share of its texts beyond chance, the earlier ones included.
_MARKING = 0.03
# A text belongs to a subject if the shares of its marking terms add up to this, times the root
# of the number of its terms.
_BELONGS = 0.13
_ROUNDS = 3
_MOST_SUBJECTS = 40
# How far a word that a subject alone uses moves, where a typical word has the length 1.
_SHIFT = 4


def find_subjects(
    terms: Terms, holds: sparse.csr_array, themes: np.ndarray, earlier: ThemeModel
) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's new subject or -1, and (subjects, terms): how far each word marks it.

    `themes` are those that the `earlier` model gives the texts.
    """
    old, now, is_word = earlier.contents, holds.sum(axis=0), terms.lengths == 1
    places = np.array([old.terms.numbers.get(own, -1) for own in terms.stems], int)
    counts = pool(earlier.theme_of[:-1], old.counts)
    # Each theme's size in these texts beside its earlier size, by the uses of the earlier words.
    # A theme that has merely grown explains the rise of its terms.
    sizes = pool(themes, holds @ (is_word & (places >= 0)), len(earlier.names))
    old_sizes = counts @ (old.terms.lengths == 1)
    overall = (sizes.sum() + 1) / (old_sizes.sum() + 1)
    growth = np.append(np.maximum(sizes / (old_sizes + 1), overall), overall)
    before = np.append(old.term_totals, 0)[places]
    uncounted = _UNCOUNTED + terms.least_counts(before) * (places < 0)
    expected = np.append(growth[:-1] @ counts, 0)[places]
    expected, before = expected + uncounted * (growth[themes] @ holds) / now, before + uncounted
    scale = expected / before
    subjects, marks = np.full(holds.shape[0], -1), list[np.ndarray]()
    smallest = np.clip(_SMALLEST_SHARE * len(subjects), *_SMALLEST)
    surprise, lengths = _surprise(now, before, scale), holds.sum(axis=1)
    for seed in np.argsort(-surprise, kind="stable")[: np.count_nonzero(surprise)]:
        free = subjects < 0
        members = start = free & (holds[:, [seed]].toarray()[:, 0] > 0)
        if start.sum() < _FEWEST_TEXTS:
            continue
        for _ in range(_ROUNDS):
            uses, chance = members @ holds, now * lengths[members].sum() / lengths.sum()
            shares = (uses - chance - np.sqrt(chance)) / (now + before * np.sqrt(scale))
            shares[shares < _MARKING] = 0
            members = start | (free & (holds @ shares > _BELONGS * np.sqrt(lengths)))
        own = _surprise(members @ holds, before, scale)
        unlikely = max(own[seed], own @ (shares * is_word)) >= _SURPRISE
        if unlikely and members.sum() >= smallest and len(marks) < _MOST_SUBJECTS:
            subjects[members] = len(marks)
            marks.append(shares * is_word)
    return subjects, np.reshape(marks, (len(marks), len(terms)))


def mark_words(
    words: np.ndarray, rows: np.ndarray, marks: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """Move each subject's words, which have these `rows`, in a direction that no theme uses."""
    words, centres = words.astype(np.float32), centres[:, : words.shape[1]]
    unused = np.linalg.eigh(centres.T @ centres)[1].T[: len(marks)]
    np.add.at(words, rows, _SHIFT * marks.T @ unused)
    return words


def _surprise(now: np.ndarray, before: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Dunning's log-likelihood ratio for the terms that have risen enough, and 0 for the rest."""
    expected = (now + before) / (1 + scale)
    ratio = xlogy(now, now / (expected * scale)) + xlogy(before, before / expected)
    return ratio * (now >= np.maximum(before * _GROWTH * scale, _FEWEST_TEXTS))
