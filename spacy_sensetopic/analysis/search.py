"""Ranks documents by the cosine of their vectors, joined to a BM25 score of their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse

from gensim_ext import frozen, kernel
from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Array, Length, Record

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


@dataclass(frozen=True, eq=False)
class PackedVectors(Record):
    """Unit vectors at a byte a value: row n is `values[n] * scales[n]`."""

    values: Annotated[np.ndarray, Array(np.int8, "N", "D")]
    scales: Annotated[np.ndarray, Array(np.float32, "N", low=0)]

    @classmethod
    def blank(cls, rows: int, width: int) -> "PackedVectors":
        return cls(np.zeros((rows, width), np.int8), np.zeros(rows, np.float32))

    def put(self, rows: slice, vectors: np.ndarray) -> None:
        self.values[rows] = np.rint(
            vectors * (_LEVELS / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-12))
        )
        lengths = np.linalg.norm(self.values[rows].astype(np.float32), axis=1)
        self.scales[rows] = (lengths > 0) / lengths.clip(1)

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        """float32 (rows,), with a unit vector."""
        found = np.empty(len(self.scales), np.float32)
        _dot_rows(frozen(self.values), frozen(vector.astype(np.float32)), found)
        found *= self.scales
        return found


@dataclass(frozen=True, eq=False)
class LexicalIndex(Record):
    """BM25 weights of every word and number, in the vocabulary or not.

    Stem s has `weights[starts[s] : starts[s + 1]]`, in the `documents` at the same places.
    """

    stems: Annotated[list[str], Length("S")]
    starts: Annotated[np.ndarray, Array(np.int64, "S+1", low=0)]
    documents: Annotated[np.ndarray, Array(np.int32, "P", low=0, below="N")]
    weights: Annotated[np.ndarray, Array(np.float32, "P", low=0)]

    @classmethod
    def build(cls, words: RunningWords, lang: str) -> "LexicalIndex":
        """Lucene's form of BM25."""
        numbers: dict[str, int] = {}
        ids = np.array(
            [numbers.setdefault(s, len(numbers)) for s in stem(words.keys, lang)], np.int32
        )
        lengths = np.diff(words.offsets)
        entries = np.ones(len(words.ids), np.float32), ids[words.ids], words.offsets
        uses = sparse.csr_array(entries, (len(lengths), len(numbers))).tocsc()
        uses.sum_duplicates()
        spread = np.diff(uses.indptr)
        idf = np.log1p((len(lengths) - spread + 0.5) / (spread + 0.5))
        damping = _K1 * (1 - _B + _B * lengths / (lengths.mean() or 1))
        weights = idf.repeat(spread) * uses.data / (uses.data + damping[uses.indices])
        return cls(list(numbers), uses.indptr, uses.indices, weights.astype(np.float32))

    @cached
    def numbers(self) -> dict[str, int]:
        return {text: number for number, text in enumerate(self.stems)}

    def scores(self, stems: Sequence[str], size: int) -> np.ndarray:
        """float32 (size,), for each document a share of the most that these stems could score."""
        found, most = np.zeros(size, np.float32), 0.0
        for column in sorted({self.numbers[text] for text in stems if text in self.numbers}):
            own = slice(*self.starts[column : column + 2])
            found[self.documents[own]] += self.weights[own]
            most += float(self.weights[own].max())
        return found / np.float32(most or 1)


def join_scores(cosines: np.ndarray, lexical: np.ndarray) -> np.ndarray:
    """From 0 to 1. A document that has a query's word scores above 0, whatever its vector."""
    return (1 - _LEXICAL_SHARE) * cosines.clip(0, 1) + _LEXICAL_SHARE * lexical


def best(scores: np.ndarray, topn: int) -> np.ndarray:
    """The positions of the highest scores above 0, in order. The earlier of two equals wins."""
    least = np.partition(scores, -topn)[-topn] if topn < len(scores) else 0
    found = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return found[np.argsort(-scores[found], kind="stable")[:topn]]


@kernel(fastmath={"reassoc", "contract"})
def _dot_rows(values: np.ndarray, vector: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(values)):
        total = np.float32(0)
        for d in range(len(vector)):
            total += np.float32(values[row, d]) * vector[d]
        found[row] = total
