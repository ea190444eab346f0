"""Each word's global sense vector (Definition 3), and its weight in a Bag of Senses."""

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.compiled import frozen, kernel
from .schedule import ROUND_TOKENS

PASSAGE_TOKENS = 256
_BACKGROUND = 0.6
_OWN = 0.1
_CELLS = 1 << 20


def own_vectors(counts: np.ndarray, eta: float) -> np.ndarray:
    """Return p(topic | word) from float32 (words, topics) counts, as in Equation 6."""
    vectors = counts + np.float32(eta)
    vectors /= vectors.sum(axis=1, keepdims=True)
    return vectors


def hybrid_vectors(
    counts: np.ndarray, eta: float, corpus: EncodedCorpus, assignments: np.ndarray
) -> np.ndarray:
    """Return global vectors that also draw on the passages in which each word occurs.

    Gibbs sampling puts all of a rare word into one or two topics, so its counts say little about
    related ones. The mean topics of its passages do. Most of the corpus's own topic shares are
    taken off, since every passage has those:

        v_w ∝ max(mean passage topics − 0.6 corpus topics, 0) + 0.1 p(topic | w)
    """
    vectors, passages = np.zeros_like(counts), np.zeros(len(counts), np.int64)
    for start, stop in corpus.batch_bounds(ROUND_TOKENS):
        batch, first = corpus.slice(start, stop), corpus.offsets[start]
        topics = assignments[first : first + len(batch.tokens)]
        longest = PASSAGE_TOKENS if corpus.ordered else len(topics)
        _average_passages(frozen(batch.tokens), batch.offsets, topics, longest, vectors, passages)
    background = np.float32(_BACKGROUND) * _topic_shares(counts, eta)
    for rows in _row_blocks(counts):
        mixed = np.maximum(vectors[rows] - background, 0)
        mixed += np.float32(_OWN) * own_vectors(counts[rows], eta)
        vectors[rows] = mixed / mixed.sum(axis=1, keepdims=True)
    return vectors


def keep_earlier(vectors: np.ndarray, earlier: np.ndarray, shares: np.ndarray) -> None:
    """After an update, mix in the `earlier` vectors, by each word's share of earlier tokens."""
    for rows in _row_blocks(earlier):
        share = shares[rows, None].astype(np.float32)
        vectors[rows] = share * earlier[rows] + (1 - share) * vectors[rows]


def weigh_words(vectors: np.ndarray, counts: np.ndarray, eta: float) -> np.ndarray:
    """Return each word's weight in a Bag of Senses, float32 (words,).

    It is the KL divergence of the word's vector from the corpus's topics, so that a word that says
    nothing about the topic counts for next to nothing.
    """
    background, weights = _topic_shares(counts, eta), np.empty(len(counts), np.float32)
    for rows in _row_blocks(counts):
        weights[rows] = (vectors[rows] * np.log(vectors[rows] / background)).sum(axis=1)
    return np.maximum(weights, np.float32(1e-3))


def _topic_shares(counts: np.ndarray, eta: float) -> np.ndarray:
    sizes = counts.sum(axis=0, dtype=np.float64) + len(counts) * eta
    return (sizes / sizes.sum()).astype(np.float32)


def _row_blocks(table: np.ndarray) -> list[slice]:
    step = 1 + _CELLS // table.shape[1]
    return [slice(start, min(start + step, len(table))) for start in range(0, len(table), step)]


@kernel
def _average_passages(
    tokens: np.ndarray,
    offsets: np.ndarray,
    assignments: np.ndarray,
    longest: int,
    means: np.ndarray,
    passages: np.ndarray,
) -> None:
    """Fold each passage's topic shares into the running mean of each distinct word in it.

    A document is cut into equal passages of at most `longest` tokens. A running mean, unlike a
    float32 sum, stays meaningful past 2^24 passages.
    """
    shares = np.empty(means.shape[1], np.float32)
    last_seen = np.full(len(means), -1, np.int64)
    for document in range(len(offsets) - 1):
        first, length = offsets[document], offsets[document + 1] - offsets[document]
        parts = (length + longest - 1) // max(longest, 1)
        for part in range(parts):
            start, stop = first + length * part // parts, first + length * (part + 1) // parts
            shares[:] = 0
            for i in range(start, stop):
                shares[assignments[i]] += 1
            for k in range(len(shares)):
                shares[k] /= stop - start
            for i in range(start, stop):
                word = tokens[i]
                if last_seen[word] != start:
                    last_seen[word] = start
                    passages[word] += 1
                    rate = np.float32(1 / passages[word])
                    for k in range(len(shares)):
                        means[word, k] += rate * (shares[k] - means[word, k])
