"""Word vectors from the positive pointwise mutual information (PPMI) of neighbouring words."""

from itertools import pairwise

import numpy as np
import scipy.sparse

from gensim_ext import EncodedCorpus, kernel, progress, thread_runner

from .kernels import FAST

# The matrix keeps at most this many pairs, 8 bytes each; the rarest go first.
MAX_PAIRS = 20_000_000
_LEVELS = 4096
# Kernels run on blocks of about this much work, so that Ctrl-C is heard between them.
_BLOCK = 1 << 22
_DENSE_TERMS = 1000
_SPARE_DIMENSIONS, _ITERATIONS = 28, 12


@kernel
def _group_by_word(tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Counting sort: word w's positions become `result[starts[w]:starts[w + 1]]`."""
    places, cursor = np.empty(len(tokens), np.int32), starts.copy()
    for place in range(len(tokens)):
        places[cursor[tokens[place]]] = place
        cursor[tokens[place]] += 1
    return places


@kernel
def _count_pairs(
    tokens: np.ndarray,
    documents: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    window: int,
    first: int,
    last: int,
    least: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Count the neighbours of words `first` to `last`: `window` if adjacent, 1 at the far edge.

    Returns, for pairs counted `least` or more, each word's number of pairs, their other words and
    their counts; and each word's total over all its pairs.
    """
    num_terms = len(starts) - 1
    room = min((starts[last] - starts[first]) * 2 * window, (last - first) * num_terms)
    others, counts = np.empty(room, np.int32), np.empty(room, np.float32)
    sizes, totals = np.zeros(last - first, np.int64), np.zeros(last - first)
    row, touched = np.zeros(num_terms, np.int64), np.empty(num_terms, np.int32)
    filled = 0
    for word in range(first, last):
        found = 0
        for place in places[starts[word] : starts[word + 1]]:
            for near in range(max(0, place - window), min(len(tokens), place + window + 1)):
                if near != place and documents[near] == documents[place]:
                    if row[tokens[near]] == 0:
                        touched[found] = tokens[near]
                        found += 1
                    row[tokens[near]] += window + 1 - abs(near - place)
        for other in touched[:found]:
            totals[word - first] += row[other]
            if row[other] >= least:
                others[filled], counts[filled] = other, row[other]
                sizes[word - first] += 1
                filled += 1
            row[other] = 0
    return sizes, others[:filled].copy(), counts[:filled].copy(), totals


@kernel(fastmath=FAST)
def _multiply(
    bounds: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    """Sparse rows times a dense matrix. SciPy's product is slower and holds one core."""
    for row in range(len(out)):
        total = out[row]
        total[:] = 0
        for entry in range(bounds[row], bounds[row + 1]):
            value, source = values[entry], dense[columns[entry]]
            for column in range(len(total)):
                total[column] += value * source[column]


def _blocks(bounds: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Cut rows into runs of about `size` entries, given the rows' cumulative `bounds`."""
    cuts = np.searchsorted(bounds, np.arange(size, bounds[-1], size))
    return list(pairwise(np.unique([0, *cuts, len(bounds) - 1]).tolist()))


def ppmi(
    corpus: EncodedCorpus, num_terms: int, window: int, max_pairs: int = MAX_PAIRS
) -> scipy.sparse.csr_array:
    """Return the symmetric PPMI matrix (V, V) of a corpus in memory with no unknown tokens."""
    tokens = np.array(corpus.tokens)
    documents = np.repeat(np.arange(len(corpus), dtype=np.int32), np.diff(corpus.offsets))
    starts = np.concatenate([[0], np.cumsum(corpus.word_counts(num_terms))])
    arguments = (tokens, documents, _group_by_word(tokens, starts), starts, window)
    blocks = _blocks(starts, max(1, _BLOCK // (2 * window)))

    # One threshold for all pairs keeps the matrix symmetric.
    histogram, totals = np.zeros(_LEVELS + 1, np.int64), np.zeros(num_terms)
    for first, last in blocks:
        _, _, counts, totals[first:last] = _count_pairs(*arguments, first, last, 1)
        histogram += np.bincount(np.minimum(counts, _LEVELS).astype(np.intp), None, _LEVELS + 1)
    least = int((np.cumsum(histogram[::-1]) > max_pairs).sum())

    scale = (np.sqrt(totals.sum()) / np.maximum(totals, 1)).astype(np.float32)
    parts = []
    for first, last in blocks:
        sizes, others, counts, _ = _count_pairs(*arguments, first, last, least)
        values = np.log(
            np.maximum(counts * (np.repeat(scale[first:last], sizes) * scale[others]), 1)
        )
        bounds = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
        parts.append(scipy.sparse.csr_array((values, others, bounds), (last - first, num_terms)))
        parts[-1].eliminate_zeros()
    return scipy.sparse.vstack(parts, format="csr")


def leading_eigenvectors(
    matrix: scipy.sparse.csr_array, size: int, seed: int, workers: int
) -> np.ndarray:
    """Return (V, size) eigenvectors of the largest positive eigenvalues; zeros past the last one.

    A truncated SVD would also keep negative eigenvalues, along which words that occur together
    point apart.
    """
    num_terms = matrix.shape[0]
    if num_terms <= max(_DENSE_TERMS, 2 * (size + _SPARE_DIMENSIONS)):
        values, vectors = np.linalg.eigh(matrix.toarray().astype(np.float64))
    else:
        values, vectors = _subspace_iteration(matrix, size + _SPARE_DIMENSIONS, seed, workers)
    kept = np.flatnonzero(values > 1e-4 * max(values[-1], 1e-3))[::-1][:size]
    result = np.zeros((num_terms, size), np.float32)
    result[:, : len(kept)] = vectors[:, kept]
    result[np.diff(matrix.indptr) == 0] = 0  # Rounding noise is no direction for an unseen word.
    return result


def _subspace_iteration(
    matrix: scipy.sparse.csr_array, size: int, seed: int, workers: int
) -> tuple[np.ndarray, np.ndarray]:
    """Approximate eigenpairs, ascending, by multiplying a whole block of vectors at a time."""
    blocks = _blocks(matrix.indptr, _BLOCK // 8)
    product = np.random.default_rng([seed, 1]).standard_normal((matrix.shape[0], size), np.float32)
    for _ in progress(range(_ITERATIONS), description="JTW warm start"):
        basis = _orthonormal(_orthonormal(product))  # Once is too rough in float32.
        entries = matrix.indices, matrix.data, basis
        with thread_runner(workers) as run:
            run(_multiply, [(matrix.indptr[a : b + 1], *entries, product[a:b]) for a, b in blocks])
        values, rotation = np.linalg.eigh(basis.T @ product)
        # The shift speeds up the positive end of the spectrum against the negative end.
        product += np.float32(0.3 * np.median(np.abs(values))) * basis
    return values, product @ rotation / np.maximum(np.linalg.norm(product @ rotation, axis=0), 1e-9)


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    """Whiten the columns: several times faster than a QR decomposition of so tall a matrix."""
    values, rotation = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    floor = max(values[-1] * 1e-7, 1e-30)
    return vectors @ (rotation / np.sqrt(np.maximum(values, floor))).astype(np.float32)
