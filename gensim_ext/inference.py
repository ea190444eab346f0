"""Running a back end's inference on a corpus."""

import numpy as np

from .backends.base import Analysis, Backend
from .checks import require_memory
from .corpus import EncodedCorpus
from .rule import Tables


def analyze(
    corpus: EncodedCorpus, tables: Tables, backend: Backend, workers: int, per_token: bool
) -> Analysis:
    """Return the results for a validated corpus; those for tokens are empty unless `per_token`."""
    topics, tokens = len(tables.alpha), len(corpus.tokens) if per_token else 0
    require_memory(
        8 * (topics + 1) * (tokens + len(corpus)),
        f"The vectors of {tokens or len(corpus):,} {'tokens' if tokens else 'documents'}",
        "Pass the text in smaller batches.",
    )
    shapes = [(tokens, topics), (tokens,)] * 2 + [(len(corpus), topics)] * 2
    out = Analysis(corpus.offsets, *(np.empty(shape, np.float32) for shape in shapes))
    backend.analyze(corpus, tables, out, workers)
    return out


def weigh_words(counts: np.ndarray, eta: float) -> np.ndarray:
    """Return each word's weight in a Bag of Senses, float32 (words,).

    It is the KL divergence of the word's topics from the corpus's, so that a word that says
    nothing about the topic counts for next to nothing.
    """
    sizes = counts.sum(axis=0, dtype=np.float64) + len(counts) * eta
    background = (sizes / sizes.sum()).astype(np.float32)
    weights, step = np.empty(len(counts), np.float32), 1 + (1 << 20) // counts.shape[1]
    for start in range(0, len(counts), step):
        rows = counts[start : start + step] + np.float32(eta)
        rows /= rows.sum(axis=1, keepdims=True)
        weights[start : start + step] = (rows * np.log(rows / background)).sum(axis=1)
    return np.maximum(weights, np.float32(1e-3))
