"""Learns the word vectors of a `DocumentSpace` from a sample of documents, in three steps.

1. Small HCT models with many fine topics give each document a Bag of Senses.
2. A word's vector starts as the mean Bag of Senses of its documents.
3. Contrastive training then draws each document towards its nearest neighbours.

All three count a word's inflections as one, by their stem. Constants were tuned on banking77,
StackOverflow titles and the tuning part of 20 Newsgroups.
"""

import numpy as np
from scipy import sparse

from gensim_ext import EncodedCorpus, HCTModel, resolve_workers, thread_runner
from gensim_ext.runtime.vectors import unit, whitening

from ..corpus.sampling import gather

_DIMENSIONS = 96
# Fine topics for each root of the documents: 160 for 8,000.
_TOPICS_PER_ROOT = 1.8
# Even for a handful of documents, so that later ones have room for subjects of their own.
_FEWEST_TOPICS = 32
_FINE_TOKENS = 250_000
# One model's topics owe much to its seed. What several agree on is the text's.
_FINE_MODELS = 3
# Sweeps times tokens for each, which is about a second on one core.
_FINE_WORK = 10_000_000
_MOST_SWEEPS = 200
# Imagined documents without a direction, which keep a rare word's vector short.
_PRIOR_DOCUMENTS = 2
_NEIGHBOURS = 50
# In a small corpus, the neighbours are at most this share of it.
_NEIGHBOUR_SHARE = 0.01
# Each round finds the neighbours anew.
_ROUNDS = 2
_EPOCHS = 8
_BATCH = 384
_TEMPERATURE = 0.4
_LEARNING_RATE = 0.07
_WORD_DROPOUT = 0.1
# A document whose sum is shorter than this gets no larger gradient for it.
_SHORTEST = 0.3
# Rounds in which new words that occur together come to share a direction.
_SPREADING_ROUNDS = 4
# A new word's first vector is short, so that the known words beside it decide where it goes.
_NEW_WORD_LENGTH = 0.3
_BLOCK_ROWS = 200  # Whose cosines with all the others a thread holds.


def learn_words(
    sample: EncodedCorpus, wider: EncodedCorpus, size: int, seed: int, workers: int | None
) -> np.ndarray:
    """Return float32 (size, D). `wider` places the words that the sample lacks."""
    sample = EncodedCorpus(sample.tokens, np.unique(sample.offsets))  # Without empty documents.
    counts = word_weights(sample, size)
    words = _mean_of_documents(counts, _bags_of_senses(sample, seed, workers))
    words *= np.linalg.norm(words, axis=1, keepdims=True)  # A word of many subjects shrinks.
    words /= _root_mean_square(counts @ words)
    drawn, rng = words.copy(), np.random.default_rng(seed)
    for _ in range(_ROUNDS):
        _draw_together(counts, drawn, _neighbours(unit(counts @ drawn), workers), rng)
    # Training sharpens small subjects and spreads out broad ones, which the start still holds.
    words += drawn / _root_mean_square(counts @ drawn)
    words /= _root_mean_square(words[counts.indices])
    if (missing := ~words.any(axis=1)).any():
        more = word_weights(wider, len(words))
        words[missing] = _mean_of_documents(more[:, missing], unit(more @ words))
    return words


def add_words(words: np.ndarray, sample: EncodedCorpus, seed: int) -> np.ndarray:
    """Give the sample's words that have no vector one, in place."""
    counts = word_weights(sample, len(words))
    new = ~words.any(axis=1) & (counts.sum(axis=0) > 0)
    noise = np.random.default_rng(seed).standard_normal((new.sum(), words.shape[1]), np.float32)
    words[new] = _NEW_WORD_LENGTH * unit(noise)
    for _ in range(_SPREADING_ROUNDS):
        words[new] = _mean_of_documents(counts[:, new], unit(counts @ words))
    return words


def word_weights(corpus: EncodedCorpus, size: int) -> sparse.csr_array:
    """float32 (documents, size): the root of each word's uses."""
    parts = (np.ones(len(corpus.tokens), np.float32), corpus.tokens, corpus.offsets)
    counts = sparse.csr_array(parts, (len(corpus), size), copy=True)
    counts.sum_duplicates()
    return counts.sqrt()


def _bags_of_senses(sample: EncodedCorpus, seed: int, workers: int | None) -> np.ndarray:
    """float32 (documents, D): square-rooted, centred, and on their principal axes."""
    cut = gather(sample, np.arange(len(sample)), _FINE_TOKENS)
    used, tokens = np.unique(cut.tokens, return_inverse=True)
    cut = EncodedCorpus(tokens.astype(np.int32), cut.offsets)
    models = (
        HCTModel(
            cut,
            max(round(_TOPICS_PER_ROOT * np.sqrt(len(sample))), _FEWEST_TOPICS),
            {number: str(number) for number in range(len(used))},
            iterations=min(_FINE_WORK // len(tokens), _MOST_SWEEPS),
            random_state=own_seed,
            workers=workers,
            device="cpu",
        )
        for own_seed in np.random.default_rng(seed).integers(2**31, size=_FINE_MODELS).tolist()
    )
    bags = np.sqrt(np.hstack([fine.document_vectors(cut) for fine in models]))
    # One document is its own mean, and would be left with no direction.
    bags = unit(bags - bags.mean(axis=0) * (len(bags) > 1))
    return unit(bags @ whitening(bags.T @ bags, 0, 1)[:, :_DIMENSIONS]).astype(np.float32)


def _mean_of_documents(counts: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    holds = counts.sign()
    return (holds.T @ vectors) / (holds.sum(axis=0) + _PRIOR_DOCUMENTS)[:, None]


def _root_mean_square(rows: np.ndarray) -> np.float32:
    return np.sqrt(np.square(rows).sum(axis=1).mean()) + np.float32(1e-12)


def _neighbours(vectors: np.ndarray, workers: int | None) -> np.ndarray:
    """int64 (documents, k): each one's nearest, itself among them."""
    size = min(_NEIGHBOURS, 1 + int(_NEIGHBOUR_SHARE * len(vectors)))

    def nearest(first: int) -> np.ndarray:
        cosines = vectors[first : first + _BLOCK_ROWS] @ vectors.T
        return np.argpartition(cosines, -size)[:, -size:].copy()

    with thread_runner(resolve_workers(workers)) as run:
        return np.vstack(run(nearest, [(at,) for at in range(0, len(vectors), _BLOCK_ROWS)]))


def _draw_together(
    counts: sparse.csr_array, words: np.ndarray, neighbours: np.ndarray, rng: np.random.Generator
) -> None:
    """Train `words` in place by row-wise Adagrad, on a symmetric InfoNCE loss."""
    size, squares = min(_BATCH, len(neighbours)), np.ones(len(words), np.float32)
    for _ in range(_EPOCHS * len(neighbours) // size):
        anchors = rng.integers(len(neighbours), size=size)
        partners = neighbours[anchors, rng.integers(neighbours.shape[1], size=size)]
        batch = counts[np.concatenate([anchors, partners])]
        present = np.bincount(batch.indices) > 0  # np.unique would sort, which is slower.
        used, columns = np.flatnonzero(present), np.cumsum(present)[batch.indices] - 1
        kept = batch.data * (rng.random(batch.nnz) > _WORD_DROPOUT)
        batch = sparse.csr_array((kept, columns, batch.indptr), (2 * size, len(used)))
        gradient = batch.T @ pair_gradient(batch @ words[used])
        squares[used] += np.einsum("wd,wd->w", gradient, gradient)
        words[used] -= _LEARNING_RATE * gradient / np.sqrt(squares[used])[:, None]


def pair_gradient(sums: np.ndarray) -> np.ndarray:
    """The loss's gradient, times the temperature, where row i of each half of `sums` is a pair.

    The loss is the cross-entropy of finding each row's partner by cosine, in both directions.
    """
    vectors = unit(sums)
    left, right = np.split(vectors, 2)
    odds = np.exp((left @ right.T - 1) / _TEMPERATURE)
    errors = odds / odds.sum(axis=1, keepdims=True) + odds / odds.sum(axis=0)
    errors[np.diag_indices(len(left))] -= 2
    gradient = np.vstack([errors @ right, errors.T @ left])
    gradient -= vectors * np.einsum("nd,nd->n", gradient, vectors)[:, None]
    return gradient / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), _SHORTEST)
