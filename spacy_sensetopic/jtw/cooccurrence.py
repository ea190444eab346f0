"""Word vectors from the positive pointwise mutual information (PPMI) of neighbouring words."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from threadpoolctl import threadpool_limits

from gensim_ext import EncodedCorpus, kernel, progress, thread_runner

# The matrix keeps at most this many pairs, 8 bytes each; the rarest go first.
MAX_PAIRS = 20_000_000
_LEVELS = 4096
# Kernels run on blocks of about this much work, so that Ctrl-C is heard between them.
_BLOCK = 1 << 22
_DENSE_TERMS = 1000  # Up to here a full decomposition is as quick.
_TOLERANCE = 0.03  # Of an eigenvalue. Closer ones cost time and gave no better words.


@kernel
def _group_by_word(tokens: np.ndarray, cursor: np.ndarray, places: np.ndarray) -> None:
    """Counting sort: write each word's positions to `places`, from `cursor[word]` on."""
    for place in range(len(tokens)):
        places[cursor[tokens[place]]] = place
        cursor[tokens[place]] += 1


@kernel
def _count_pairs(
    tokens: np.ndarray,
    documents: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    window: int,
    row: np.ndarray,
    bounds: np.ndarray,
    others: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill a sparse row for each word of `starts`: `window` for adjacent words, 1 at the edge."""
    filled = 0
    for word in range(len(starts) - 1):
        for index in range(starts[word], starts[word + 1]):
            place = places[index]
            for near in range(max(0, place - window), min(len(tokens), place + window + 1)):
                if near != place and documents[near] == documents[place]:
                    others[filled] = tokens[near]
                    filled += row[tokens[near]] == 0
                    row[tokens[near]] += window + 1 - abs(near - place)
        for entry in range(bounds[word], filled):
            counts[entry], row[others[entry]] = row[others[entry]], 0
        bounds[word + 1] = filled


def _blocks(bounds: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Cut rows into runs of about `size` entries, given the rows' cumulative `bounds`."""
    cuts = np.searchsorted(bounds, np.arange(size, bounds[-1], size))
    return list(pairwise(np.unique([0, *cuts, len(bounds) - 1]).tolist()))


def _pair_counts(
    corpus: EncodedCorpus, num_terms: int, window: int
) -> Iterator[tuple[slice, scipy.sparse.csr_array]]:
    """Yield the co-occurrence matrix a block of rows at a time."""
    tokens, places = np.array(corpus.tokens), np.empty(len(corpus.tokens), np.int32)
    documents = np.repeat(np.arange(len(corpus), dtype=np.int32), np.diff(corpus.offsets))
    starts = np.concatenate([[0], np.cumsum(corpus.word_counts(num_terms))])
    _group_by_word(tokens, starts.copy(), places)
    row = np.zeros(num_terms, np.int64)
    for first, last in _blocks(starts, max(1, _BLOCK // (2 * window))):
        run = starts[first : last + 1]
        room = 1 + np.minimum(np.diff(run) * 2 * window, num_terms).sum()
        bounds = np.zeros(len(run), np.int32)
        others, counts = np.empty(room, np.int32), np.empty(room, np.float32)
        _count_pairs(tokens, documents, places, run, window, row, bounds, others, counts)
        entries = counts[: bounds[-1]], others[: bounds[-1]], bounds
        yield slice(first, last), scipy.sparse.csr_array(entries, (last - first, num_terms))


def ppmi(
    corpus: EncodedCorpus, num_terms: int, window: int, max_pairs: int = MAX_PAIRS
) -> scipy.sparse.csr_array:
    """Return the symmetric PPMI matrix (V, V) of a corpus in memory with no unknown tokens."""
    histogram, totals = np.zeros(_LEVELS + 1, np.int64), np.zeros(num_terms)
    for rows, block in _pair_counts(corpus, num_terms, window):
        totals[rows] = block @ np.ones(num_terms)
        histogram += np.bincount(np.minimum(block.data, _LEVELS).astype(np.intp), None, _LEVELS + 1)
    # One threshold for all pairs keeps the matrix symmetric.
    least = int((np.cumsum(histogram[::-1]) > max_pairs).sum())

    scale = (np.sqrt(totals.sum()) / np.maximum(totals, 1)).astype(np.float32)
    parts = []
    for rows, block in _pair_counts(corpus, num_terms, window):
        ratios = block.data * (np.repeat(scale[rows], np.diff(block.indptr)) * scale[block.indices])
        block.data = np.log(np.maximum(ratios, 1)) * (block.data >= least)
        block.eliminate_zeros()
        parts.append(block.copy())  # The copy frees the room of the dropped pairs.
    return scipy.sparse.vstack(parts, format="csr")


def leading_eigenvectors(
    matrix: scipy.sparse.csr_array, size: int, seed: int, workers: int
) -> np.ndarray:
    """Return (V, size) eigenvectors of the largest positive eigenvalues; zeros past the last one.

    A truncated SVD would also keep negative eigenvalues, along which words that occur together
    point apart.
    """
    seen = np.flatnonzero(np.diff(matrix.indptr))
    result = np.zeros((matrix.shape[0], size), np.float32)
    if len(seen) <= max(_DENSE_TERMS, 3 * size):
        values, vectors = np.linalg.eigh(matrix[seen][:, seen].toarray().astype(np.float64))
    else:
        values, vectors = _lanczos(matrix, size, seed, workers)
        vectors = vectors[seen]
    kept = np.flatnonzero(values > 1e-4 * values.max(initial=1e-3))[::-1][:size]
    result[seen, : len(kept)] = vectors[:, kept]
    return result


def _lanczos(
    matrix: scipy.sparse.csr_array, size: int, seed: int, workers: int
) -> tuple[np.ndarray, np.ndarray]:
    """SciPy's eigenpairs, ascending, with each product shared among the threads."""
    parts = [(matrix[a:b],) for a, b in _blocks(matrix.indptr, -(-matrix.nnz // workers))]
    start = np.random.default_rng([seed, 1]).standard_normal(matrix.shape[0], np.float32)
    bar = progress(description="JTW warm start", unit="product")
    # Waiting BLAS threads would spin on the cores that the products need.
    with bar, thread_runner(workers) as run, threadpool_limits(1, "blas"):

        def multiply(vector: np.ndarray) -> np.ndarray:
            bar.update()
            return np.concatenate(run(lambda part: part @ vector, parts))

        operator = LinearOperator(matrix.shape, multiply, dtype=np.float32)
        return eigsh(operator, size, which="LA", v0=start, tol=_TOLERANCE)
