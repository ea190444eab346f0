"""Learns the word vectors of a `DocumentSpace` from a sample of documents, in three steps.

1. Small HCT models with many fine topics give each document a Bag of Senses.
2. A word's vector starts as the mean Bag of Senses of its documents.
3. Contrastive training then draws each document towards its nearest neighbours.

Constants were tuned on banking77 and StackOverflow titles, and for agreement between seeds.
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
_FEWEST_MODELS, _MOST_MODELS = 5, 10
# Sweeps times tokens for all of them, which is under two seconds on one core.
_FINE_WORK = 20_000_000
_MOST_SWEEPS = 80
# Imagined documents without a direction, which keep a rare word's vector short.
_PRIOR_DOCUMENTS = 2
_NEIGHBOURS = 30
# In a small corpus, the neighbours are at most this share of it.
_NEIGHBOUR_SHARE = 0.01
# Each round finds the neighbours anew.
_ROUNDS = 2
_STEPS = 12
_LEARNING_RATE = 0.25
# Adagrad's sum of squares at the start, which keeps a rare word's first steps short.
_FIRST_SQUARES = 1 / 16
# A document whose sum is shorter than this gets no larger gradient for it.
_SHORTEST = 0.3
_BLOCK_ROWS = 200  # Whose cosines with all the others a thread holds.


def learn_words(sample: EncodedCorpus, size: int, seed: int, workers: int | None) -> np.ndarray:
    """Return float32 (6, size, D): the vectors, and five variants such as other seeds would give.

    Each variant starts from one of the fine models alone. A word that the sample lacks is zero.
    """
    if not len(sample.tokens):
        return np.zeros((1 + _FEWEST_MODELS, size, _DIMENSIONS), np.float32)
    sample = EncodedCorpus(sample.tokens, np.unique(sample.offsets))  # Without empty documents.
    counts, bags = word_weights(sample, size), _bags_of_senses(sample, seed, workers)
    bags = [np.sum(bags, axis=0), *bags[:_FEWEST_MODELS]]
    starts = np.array([_mean_of_documents(counts, unit(own)) for own in bags])
    starts *= np.linalg.norm(starts, axis=2, keepdims=True)  # A word of many subjects shrinks.
    for start in starts:
        start /= _root_mean_square(counts @ start)
    drawn = starts[0].copy()
    for _ in range(_ROUNDS):
        _draw_together(counts, drawn, _neighbours(unit(counts @ drawn), workers))
    # Training sharpens small subjects and spreads out broad ones, which the start still holds.
    words = starts + drawn / _root_mean_square(counts @ drawn)
    return words / _root_mean_square(words[0, counts.indices])


def place_words(words: np.ndarray, corpus: EncodedCorpus) -> np.ndarray:
    """`words`, where each without a vector has the mean of its documents in `corpus`."""
    counts = word_weights(corpus, len(words))
    placed = words.any(axis=1, keepdims=True)
    return np.where(placed, words, _mean_of_documents(counts, unit(counts @ words)))


def word_weights(corpus: EncodedCorpus, size: int) -> sparse.csr_array:
    """float32 (documents, size): the root of each word's uses."""
    parts = (np.ones(len(corpus.tokens), np.float32), corpus.tokens, corpus.offsets)
    counts = sparse.csr_array(parts, (len(corpus), size), copy=True)
    counts.sum_duplicates()
    return counts.sqrt()


def _bags_of_senses(sample: EncodedCorpus, seed: int, workers: int | None) -> list[np.ndarray]:
    """Each model's float32 (documents, D): square-rooted, centred, and on shared axes."""
    cut = gather(sample, np.arange(len(sample)), _FINE_TOKENS)
    used, tokens = np.unique(cut.tokens, return_inverse=True)
    cut = EncodedCorpus(tokens.astype(np.int32), cut.offsets)
    count = np.clip(_FINE_WORK // (_MOST_SWEEPS * len(tokens)), _FEWEST_MODELS, _MOST_MODELS)
    models = (
        HCTModel(
            cut,
            max(round(_TOPICS_PER_ROOT * np.sqrt(len(sample))), _FEWEST_TOPICS),
            {number: str(number) for number in range(len(used))},
            iterations=min(_FINE_WORK // int(count * len(tokens)), _MOST_SWEEPS),
            random_state=own_seed,
            workers=workers,
            device="cpu",
        )
        for own_seed in np.random.default_rng(seed).integers(2**31, size=count).tolist()
    )
    bags = np.sqrt(np.hstack([fine.document_vectors(cut) for fine in models]))
    # One document is its own mean, and would be left with no direction.
    bags = unit(bags - bags.mean(axis=0) * (len(bags) > 1))
    axes = whitening(bags.T @ bags, 0, 1)[:, :_DIMENSIONS].astype(np.float32)
    return list(map(np.matmul, np.hsplit(bags, count), np.vsplit(axes, count)))


def _mean_of_documents(counts: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    holds = counts.sign()
    return (holds.T @ vectors) / (holds.sum(axis=0) + _PRIOR_DOCUMENTS)[:, None]


def _root_mean_square(rows: np.ndarray) -> np.float32:
    return np.sqrt(np.square(rows).sum(axis=1).mean()) + np.float32(1e-12)


def _neighbours(vectors: np.ndarray, workers: int | None) -> sparse.csr_array:
    """Symmetric (documents, documents): links to each one's nearest. A row's mean sum is 1."""
    size = min(_NEIGHBOURS, 1 + int(_NEIGHBOUR_SHARE * len(vectors)))

    def nearest(first: int) -> np.ndarray:
        cosines = vectors[first : first + _BLOCK_ROWS] @ vectors.T
        return np.argpartition(cosines, -size)[:, -size:].flatten()

    with thread_runner(resolve_workers(workers)) as run:
        found = np.hstack(run(nearest, [(at,) for at in range(0, len(vectors), _BLOCK_ROWS)]))
    parts = np.full(len(found), 0.5 / size, np.float32), found, np.arange(0, len(found) + 1, size)
    links = sparse.csr_array(parts, (len(vectors), len(vectors)))
    return links + links.T


def _draw_together(counts: sparse.csr_array, words: np.ndarray, links: sparse.csr_array) -> None:
    """Train `words` in place by row-wise Adagrad. Each step sees every document."""
    squares = np.full(len(words), _FIRST_SQUARES, np.float32)
    for _ in range(_STEPS):
        gradient = counts.T @ contrastive_gradient(counts @ words, links)
        squares += np.einsum("wd,wd->w", gradient, gradient)
        words -= _LEARNING_RATE * gradient / np.sqrt(squares)[:, None]


def contrastive_gradient(sums: np.ndarray, links: sparse.csr_array) -> np.ndarray:
    """The gradient of each document's InfoNCE loss by its own row of `sums`.

    The loss is a soft maximum of its cosines with all documents, less its mean cosine with its
    neighbours. To second order, that maximum is their mean plus half their variance.
    A harder maximum would spread out broad subjects, which a coarse cut needs whole.
    """
    vectors = unit(sums)
    mean = vectors.mean(axis=0)
    covariance = vectors.T @ vectors / len(vectors) - np.outer(mean, mean)
    crowd = mean + vectors @ covariance
    gradient = links.sum(axis=1)[:, None] * crowd - links @ vectors
    gradient -= vectors * np.einsum("nd,nd->n", gradient, vectors)[:, None]
    return gradient / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), _SHORTEST)
