"""Word vectors from the positive pointwise mutual information (PPMI) of neighbouring words."""

from itertools import pairwise

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from gensim_ext import EncodedCorpus, progress, thread_runner

# The matrix keeps at most this many pairs, 8 bytes each; the rarest go first.
MAX_PAIRS = 20_000_000
_DENSE_TERMS = 1000  # Up to here a full decomposition is as quick.
_TOLERANCE = 0.03  # Of an eigenvalue. Closer ones cost time and gave no better words.


def ppmi(
    corpus: EncodedCorpus, num_terms: int, window: int, max_pairs: int = MAX_PAIRS
) -> scipy.sparse.csr_array:
    """Return the symmetric PPMI matrix (V, V) of a corpus in memory with no unknown tokens.

    Two adjacent words count `window` times, and two at the window's edge once.
    """
    documents = np.repeat(np.arange(len(corpus), dtype=np.int32), np.diff(corpus.offsets))
    half = scipy.sparse.csr_array((num_terms, num_terms), dtype=np.float32)  # Each pair once.
    for apart in range(1, window + 1):
        together = documents[apart:] == documents[:-apart]
        left, right = corpus.tokens[:-apart][together], corpus.tokens[apart:][together]
        weights = np.full(len(left), window + 1 - apart, np.float32)
        pairs = np.minimum(left, right), np.maximum(left, right)
        half += scipy.sparse.csr_array((weights, pairs), half.shape)
    totals = half @ np.ones(num_terms) + np.ones(num_terms) @ half
    scale = (np.sqrt(totals.sum()) / np.maximum(totals, 1)).astype(np.float32)
    rows = np.repeat(np.arange(num_terms, dtype=np.int32), np.diff(half.indptr))
    twice = np.where(rows == half.indices, np.float32(2), np.float32(1))  # On the diagonal.
    counts, dropped = half.data * twice, half.nnz - max_pairs // 2
    kept = counts > (np.partition(counts, dropped - 1)[dropped - 1] if dropped > 0 else 0)
    half.data = np.log(np.maximum(counts * scale[rows] * scale[half.indices], 1)) * kept / twice
    half.eliminate_zeros()
    return half + half.T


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
    cuts = matrix.indptr.searchsorted(np.linspace(0, matrix.nnz, workers + 1)[1:-1])
    parts = [(matrix[a:b],) for a, b in pairwise([0, *cuts, matrix.shape[0]])]
    start = np.random.default_rng([seed, 1]).standard_normal(matrix.shape[0], np.float32)
    bar = progress(description="JTW warm start", unit="product")
    with bar, thread_runner(workers) as run:

        def multiply(vector: np.ndarray) -> np.ndarray:
            bar.update()
            return np.concatenate(run(lambda part: part @ vector, parts))

        operator = LinearOperator(matrix.shape, multiply, dtype=np.float32)
        return eigsh(operator, size, which="LA", v0=start, tol=_TOLERANCE)
