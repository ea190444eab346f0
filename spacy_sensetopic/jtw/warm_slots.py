"""The warm start of the slot recipe: which words stand in the same slots, from counts alone."""

import numpy as np
import scipy.sparse
from scipy.linalg import orthogonal_procrustes

from gensim_ext.runtime.vectors import unit, whitening

from .parameters import Weights
from .sample import Run, TrainingSample

# All of these were tuned on TWSI, SemCor, half of MEN and the substitution task's trial items.
# The word is quieter than its context, or its inflections would differ more than its senses.
GAINS = (2.0, 3.0, 1.5)
_OFFSET_WEIGHTS = {-2: 0.6, -1: 1.0, 1: 1.0, 2: 0.6}
_CONTEXTS = 3000  # Rarer neighbours add time and noise.
_SMOOTHING = 0.75  # Of the neighbours' shares, which keeps PMI from favouring rare ones.
_DIMENSIONS = 100
_ITERATIONS = 3
_SLOT_SHARE = 1.8  # Of a word's slots in its decoder row, beside 1 for its subjects.
_WHITENING = 0.5  # Of those rows, or a few parts of speech would decide every vector.
_OUTPUT_SCALE = 4.0
_NEIGHBOUR_SCALE = 1.5
_LINEAR = 3.0  # The bag's weight in the slot's dimensions, before training.


def slot_vectors(sample: TrainingSample, num_terms: int, num_rows: int, seed: int) -> np.ndarray:
    """Return unit rows (V, any) from each word's PPMI with its neighbour at each offset."""
    from sklearn.preprocessing import normalize  # A loaded model does not wait for this import.
    from sklearn.utils.extmath import randomized_svd

    assert sample.near is not None
    words, blocks = sample.corpus.tokens, []
    counts = sample.corpus.word_counts(num_terms)
    for offset, weight in _OFFSET_WEIGHTS.items():
        beside = sample.near[:, sample.near.shape[1] // 2 + offset - (offset > 0)]
        shape, ones = (num_terms, num_rows), np.ones(len(words), np.float32)
        pairs = scipy.sparse.csc_array((ones, (words, beside)), shape)
        totals = np.bincount(beside, minlength=num_rows)
        common = np.argsort(-totals, kind="stable")[:_CONTEXTS]
        shares, block = totals[common] ** _SMOOTHING, pairs[:, common].tocoo()
        ratios = block.data / (counts[block.row] * shares[block.col] / shares.sum())
        block.data = (weight * np.log(np.maximum(ratios, 1))).astype(np.float32)
        block.eliminate_zeros()
        blocks.append(block)
    matrix = normalize(scipy.sparse.hstack(blocks, format="csr"))
    size = min(_DIMENSIONS + 1, *matrix.shape)
    left, values, _ = randomized_svd(matrix, size, n_iter=_ITERATIONS, random_state=seed % 2**32)
    # The first direction is what all words share.
    vectors = (left * np.sqrt(values * (values > 1e-4)))[:, 1:]
    vectors[np.diff(matrix.indptr) == 0] = 0
    return unit(vectors).astype(np.float32)


def start_slots(weights: Weights, run: Run) -> None:
    """Set the slot network's tables from the word vectors. Untrained, it passes the bag on."""
    vectors, split, table = weights["pivot"], run.settings.bag_size, weights["neighbours"]
    slots, rest = slot_vectors(run.sample, len(vectors), len(table), run.seed), vectors[:, split:]
    size = min(table.shape[1], slots.shape[1])
    table[-len(vectors) :] = 0
    table[-len(vectors) :, :size] = unit(slots[:, :size])
    table *= _NEIGHBOUR_SCALE

    joint = np.hstack([_SLOT_SHARE * unit(slots - slots.mean(axis=0)), rest])
    rows = joint @ whitening(joint.T @ joint, _WHITENING, 1e-3)[:, : rest.shape[1]]
    # Turned to face the word vectors, the decoder can read the bag from the first step.
    rows = rows @ orthogonal_procrustes(rows, rest)[0]
    weights["output"][:, :-1] = _OUTPUT_SCALE * unit(np.hstack([vectors[:, :split], rows]))
    weights["slot_linear"][split:-1] = _LINEAR * np.eye(rest.shape[1])
    weights["gains"][:] = GAINS


def fold_in(weights: Weights, vectors: np.ndarray) -> list[np.ndarray]:
    """Return decoder and neighbour rows for new words' `vectors`, by regression on the old."""
    old = weights["context"][:, :-1]
    known = weights["output"][:, :-1], weights["neighbours"][-len(old) :]
    gram = old.T @ old + np.eye(old.shape[1], dtype=np.float32)
    return [vectors @ np.linalg.solve(gram, old.T @ rows) for rows in known]
