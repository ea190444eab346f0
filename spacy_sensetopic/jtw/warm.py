"""The warm start: closed-form estimates of every array, so that training begins at a useful model.

From a random start the posterior collapses on all but very large corpora.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from scipy.special import rel_entr

from gensim_ext.runtime.vectors import unit, whitening

from .cooccurrence import leading_eigenvectors, ppmi
from .parameters import Weights
from .sample import Run
from .statistics import WordStatistics
from .windows import standardize

# A context word of corpus share p has the weight a / (a + p) (Arora, Liang and Ma's SIF).
_SIF = 1e-3
_LEAST_DIVERGENCE = 0.01  # So that the most general word still counts a little.
# These were tuned on CoarseWSD-20's train split and half of MEN.
_TOPIC_SHARE = 0.4  # Of HCT's global vectors in a word's, beside 1 for its neighbours.
_WHITENING = 0.75
_VARIANCE_FLOOR = 0.01
BAG_GAINS = (6.0, 4.0, 1.0)  # The word, its bag, and the attention to words like it.
_OUTPUT_SCALE = 2.2  # The decoder's rows, at which the ELBO starts highest.
SIGMA = 0.4  # Near where training takes it.
# The share of the corpus's word distribution that is mixed into each topic's.
_TOPIC_SMOOTHING = 0.2
_TOPIC_RIDGE = 0.1  # Keeps the discriminant finite where topics outnumber dimensions.
_TOPIC_SHARPNESS = 0.5  # Softens it, since a window's words come from several topics.
# These three were tuned on half of MEN and on WordNet's synonyms.
_LEAST_COSINE = 0.3  # Of two forms of a word. It keeps "university" out of "universe".
_FORM_SHARE = 0.6  # Of another form's weight, beside the word's own.
_ENOUGH_USES = 2000  # A form weighs the square root of its uses, up to this many.
_BATCH = 1 << 14


def word_rows(vectors: np.ndarray, run: Run) -> Weights:
    """Return the pivot, context and output tables for unit word vectors (V, D).

    A context word weighs more the rarer it is, and the further its topics lie from the corpus's.
    """
    shares, topics = _shares(run.counts), run.topic_vectors
    weights = _SIF / (_SIF + shares)
    if topics is not None:
        divergence = rel_entr(topics, shares.astype(np.float32) @ topics).sum(axis=1)
        weights *= np.sqrt(np.maximum(divergence, _LEAST_DIVERGENCE))
    return {
        "pivot": vectors.astype(np.float32),
        "context": np.column_stack([vectors, np.log(weights)]).astype(np.float32),
        "output": np.column_stack([_OUTPUT_SCALE * vectors, np.log(shares)]).astype(np.float32),
    }


def topic_rows(run: Run) -> np.ndarray:
    """Return β as log(topic / corpus share), with the log share as its bias: (V, K + 1).

    At ζ = topic k, Equation 7 is then HCT's topic k, smoothed. This fixes the shared numbering.
    """
    shares, topic_counts = _shares(run.counts)[:, None], run.topic_counts
    sizes = topic_counts.sum(axis=0, dtype=np.float64)
    topics = np.where(sizes > 0, topic_counts / np.maximum(sizes, 1e-30), shares)
    beta = np.log((1 - _TOPIC_SMOOTHING) * topics / shares + _TOPIC_SMOOTHING)
    return np.column_stack([beta, np.log(shares)]).astype(np.float32)


def _shares(counts: np.ndarray) -> np.ndarray:
    return np.maximum(counts, 0.5) / np.maximum(counts, 0.5).sum()


def word_vectors(run: Run) -> np.ndarray:
    """Return centred unit vectors (V, D) from the PPMI matrix; zero for a lone word.

    A little of each word's topics is mixed in, which steadies rare words, and the result
    is partly whitened, so that a few broad subjects do not decide every cosine.
    """
    size, topics = run.settings.vector_size, run.topic_vectors
    matrix = ppmi(run.sample.corpus, len(topics), run.settings.window)
    vectors = unit(leading_eigenvectors(matrix, size, run.seed, run.workers))
    seen = vectors.any(axis=1)
    # Fewer words than dimensions share no direction worth removing, and might cancel out.
    if seen.sum() <= size:
        return vectors
    joint = np.hstack([_centred(vectors[seen]), _TOPIC_SHARE * _centred(np.sqrt(topics[seen]))])
    mixed = unit(joint @ np.linalg.eigh(joint.T @ joint)[1][:, : -size - 1 : -1])
    shares = _shares(run.counts)[seen]
    weights = shares / (_SIF + shares)
    mixed = mixed - np.average(mixed, axis=0, weights=weights)
    vectors[seen] = unit(mixed @ whitening(mixed.T * weights @ mixed, _WHITENING, _VARIANCE_FLOOR))
    return vectors


def _centred(rows: np.ndarray) -> np.ndarray:
    rows = rows - rows.mean(axis=0)
    # With one topic, or identical rows, only rounding errors are left.
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-2)


def pool_forms(
    words: Sequence[str], stems: Sequence[str], vectors: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Add to each unit row those of words with its stem, its subjects and at least its length.

    A longer form takes nothing from a shorter, since an ending often hints at a sense ("arms").
    """
    size = len(words)
    families = np.unique(np.array(stems, object), return_inverse=True)[1]
    members = scipy.sparse.csr_array((np.ones(size), (np.arange(size), families)))
    (takers, givers), lengths = (members @ members.T).nonzero(), np.array(list(map(len, words)))
    alike = np.einsum("ij,ij->i", vectors[takers], vectors[givers]) > _LEAST_COSINE
    shares = np.where(
        takers == givers, 1, _FORM_SHARE * (alike & (lengths[takers] <= lengths[givers]))
    )
    weighted = np.sqrt(counts.clip(1, _ENOUGH_USES))[:, None] * vectors
    return unit(scipy.sparse.csr_array((shares, (takers, givers))) @ weighted).astype(np.float32)


def fold_in(vectors: np.ndarray, run: Run) -> np.ndarray:
    """Place every word (V, D) at the PPMI-weighted direction of its neighbours among `vectors`."""
    weights = (_SIF / (_SIF + _shares(run.counts)[: len(vectors), None])).astype(np.float32)
    matrix = ppmi(run.sample.corpus, len(run.counts), run.settings.window)
    return unit(matrix[:, : len(vectors)] @ (weights * vectors))


def input_maps(inputs: np.ndarray, input_mean: np.ndarray, size: int) -> Weights:
    """Project an encoder's vectors on their principal directions."""
    width = len(input_mean)
    scatter = np.zeros((width, width))
    for start in range(0, len(inputs), _BATCH):
        vectors = standardize(inputs[start : start + _BATCH], input_mean)
        scatter += vectors.T @ vectors
    directions = np.zeros((width, size), np.float32)
    directions[:, : min(size, width)] = np.linalg.eigh(scatter)[1][:, ::-1][:, :size]
    decoder = np.vstack([directions.T, np.zeros(width, np.float32)])
    return {"pivot_map": directions, "context_map": directions.copy(), "pivot_decoder": decoder}


def start_heads(
    weights: Weights, words: WordStatistics, scatter: np.ndarray, topic_counts: np.ndarray
) -> None:
    """Set the layers above the mean, from a `survey` of it.

    The z-to-ζ layer is the linear discriminant of HCT's topics: each token counts towards a
    topic as its word does.
    """
    counts, totals, size = words.seen, words.seen[:, None] * words.means, len(scatter)
    shares = topic_counts / np.maximum(topic_counts.sum(axis=1, keepdims=True), 1e-30)
    masses = shares.T @ counts + 1e-3
    centres = shares.T @ totals / masses[:, None]
    covariance = (scatter - centres.T * masses @ centres) / counts.sum()
    covariance += (_TOPIC_RIDGE * abs(np.trace(covariance)) / size + SIGMA**2) * np.eye(size)
    layer = np.linalg.solve(covariance, centres.T)
    bias = -0.5 * (centres.T * layer).sum(axis=0)
    weights["topic"][:] = _TOPIC_SHARPNESS * np.vstack([layer, bias])
    weights["topic"][-1] += np.log(masses / masses.sum())

    if "context_decoder" in weights:
        weights["context_decoder"][:-1] = unit(centres @ weights["pivot_decoder"][:-1])
        weights["context_decoder"][-1] = 0
