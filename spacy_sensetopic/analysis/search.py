"""Ranks documents by the cosine of their vectors, joined to a BM25 score of their words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gensim_ext import frozen, kernel

from ..corpus.collocations import RunningWords
from ..corpus.inflections import stem

# The lexical score's share of the whole. Tuned on banking77 and StackOverflow.
_LEXICAL_SHARE = 0.3
# BM25's constants. A word's first use in a document of mean length scores 1 / (1 + k1) of its IDF.
_K1, _B = 1.2, 0.75
_LEVELS = 127


@dataclass(frozen=True)
class Hit:
    """A text's first position in the index, and how many documents are `copies` of it."""

    document: int
    score: float
    text: str
    copies: int = 1


class LexicalIndex:
    """Lucene's BM25 weights of every word and number, in the vocabulary or not, by their stems."""

    def __init__(self, words: RunningWords, lang: str) -> None:
        self.stems: dict[str, int] = {}
        ids = [self.stems.setdefault(text, len(self.stems)) for text in stem(words.keys, lang)]
        entries = np.ones(len(words.ids), np.float32), np.array(ids, int)[words.ids], words.offsets
        lengths = np.diff(words.offsets)
        self._weights = uses = sparse.csr_array(entries, (len(lengths), len(self.stems))).tocsc()
        uses.sum_duplicates()
        spread = np.diff(uses.indptr)
        idf = np.log1p((len(lengths) - spread + 0.5) / (spread + 0.5))
        damping = _K1 * (1 - _B + _B * lengths / (lengths.mean() or 1))
        uses.data *= idf.repeat(spread) / (uses.data + damping[uses.indices])

    def scores(self, stems: Sequence[str]) -> np.ndarray:
        """float32 (documents,), as a share of the most that these stems could score."""
        weights = self._weights[:, sorted({self.stems[s] for s in stems if s in self.stems})]
        return weights.sum(axis=1) / (weights.max(axis=0).sum() or 1)


def pack(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors at a byte a value: row n is `values[n] * scales[n]`."""
    values = np.rint(vectors * (_LEVELS / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-12)))
    lengths = np.linalg.norm(values, axis=1)
    return values.astype(np.int8), (lengths > 0) / lengths.clip(1)


def cosines(values: np.ndarray, scales: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Those of packed vectors with a unit vector."""
    return _dot_rows(frozen(values), frozen(vector.astype(np.float32))) * scales


def join_scores(cosine: np.ndarray, lexical: np.ndarray) -> np.ndarray:
    """From 0 to 1. A document that has a query's word scores above 0, whatever its vector."""
    return (1 - _LEXICAL_SHARE) * cosine.clip(0, 1) + _LEXICAL_SHARE * lexical


def best(scores: np.ndarray, topn: int) -> np.ndarray:
    """The positions of the highest scores above 0, in order. The earlier of two equals wins."""
    least = np.partition(scores, -topn)[-topn] if topn < len(scores) else 0
    found = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return found[np.argsort(-scores[found], kind="stable")[:topn]]


@kernel(fastmath={"reassoc", "contract"})
def _dot_rows(values: np.ndarray, vector: np.ndarray) -> np.ndarray:
    found = np.empty(len(values), np.float32)
    for row in range(len(values)):
        total = np.float32(0)
        for d in range(len(vector)):
            total += np.float32(values[row, d]) * vector[d]
        found[row] = total
    return found
