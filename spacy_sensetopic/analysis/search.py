"""Ranks documents by the cosine of their vectors, joined to a BM25 score of their words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from gensim_ext import Bundle, EncodedCorpus, frozen, kernel

from ..corpus import TokenStore
from ..corpus.inflections import stem
from ..corpus.strings import Strings, pack_strings

# The lexical score's share of the whole. Tuned on banking77 and StackOverflow.
_LEXICAL_SHARE = 0.3
# BM25's constants. A word's first use in a document of mean length scores 1 / (1 + k1) of its IDF.
_K1, _B = 1.2, 0.75
_LEVELS = 127


@dataclass(frozen=True)
class Hit:
    """`document` is the text's position in the index. A higher `score` is better."""

    document: int
    score: float
    text: str


@dataclass(frozen=True, eq=False)
class PackedVectors:
    """Unit vectors at a byte a value: row n is `values[n] * scales[n]`."""

    values: np.ndarray
    scales: np.ndarray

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
class LexicalIndex:
    """BM25 weights, (documents, stems), of every word and number, in the vocabulary or not."""

    stems: list[str]
    weights: sparse.csc_array

    @classmethod
    def build(cls, store: TokenStore, lang: str) -> "LexicalIndex":
        from bm25s import BM25

        numbers: dict[str, int] = {}
        parts = []
        for shard in store.shards:
            found = lexical_stems(shard.keys.tolist(), lang)
            ids = np.array([numbers.setdefault(s, len(numbers)) if s else -1 for s in found])
            tokens = ids.astype(np.int32)[shard.form_keys][shard.tokens >> 1]
            parts.append(EncodedCorpus(tokens, shard.offsets).known())
        shape = (len(store), len(numbers))
        if not numbers:
            return cls([], sparse.csc_array(shape, dtype=np.float32))
        scorer = BM25(_K1, _B, csc_backend="scipy")
        built = scorer.build_index_from_ids(list(numbers.values()), _Lists(parts), False)
        arrays = tuple(built[name] for name in ("data", "indices", "indptr"))
        return cls(list(numbers), sparse.csc_array(arrays, shape))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {text: number for number, text in enumerate(self.stems)}

    def scores(self, stems: Sequence[str]) -> np.ndarray:
        """float32 (documents,), as a share of the most that these stems could score."""
        columns = sorted({self.numbers[text] for text in stems if text in self.numbers})
        found, most = np.zeros(self.weights.shape[0], np.float32), 0.0
        for column in columns:
            own = slice(*self.weights.indptr[column : column + 2])
            found[self.weights.indices[own]] += self.weights.data[own]
            most += float(self.weights.data[own].max())
        return found / np.float32(most or 1)

    def to_bundle(self) -> Bundle:
        arrays = {
            "weights": self.weights.data,
            "documents": self.weights.indices.astype(np.int32, copy=False),
            "starts": self.weights.indptr.astype(np.int64),
        }
        return Bundle("lexical-index", {}, arrays | pack_strings("stems", self.stems))

    @classmethod
    def from_bundle(cls, bundle: Bundle, size: int) -> "LexicalIndex":
        stems = Strings(bundle, "stems").tolist()
        weights = bundle.array("weights", np.float32, (None,), 0)
        documents = bundle.array("documents", np.int32, weights.shape, 0, size - 1)
        starts = bundle.array("starts", np.int64, (len(stems) + 1,), 0, len(weights))
        return cls(stems, sparse.csc_array((weights, documents, starts), (size, len(stems))))


def lexical_stems(keys: Sequence[str], lang: str) -> list[str]:
    """Each key's stem, or "" for punctuation and spaces."""
    return stem([key if any(map(str.isalnum, key)) else "" for key in keys], lang)


def join_scores(cosines: np.ndarray, lexical: np.ndarray) -> np.ndarray:
    """From 0 to 1. A document that has a query's word scores above 0, whatever its vector."""
    return (1 - _LEXICAL_SHARE) * cosines.clip(0, 1) + _LEXICAL_SHARE * lexical


def best(scores: np.ndarray, topn: int) -> np.ndarray:
    """The positions of the highest scores above 0, in order. The earlier of two equals wins."""
    least = np.partition(scores, -topn)[-topn] if topn < len(scores) else 0
    found = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return found[np.argsort(-scores[found], kind="stable")[:topn]]


@dataclass
class _Lists:
    """Documents as the lists of ids that bm25s reads, made one at a time to save memory."""

    parts: list[EncodedCorpus]

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __iter__(self) -> Iterator[list[int]]:
        for part in self.parts:
            for start, end in pairwise(part.offsets.tolist()):
                yield part.tokens[start:end].tolist()


@kernel(fastmath={"reassoc", "contract"})
def _dot_rows(values: np.ndarray, vector: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(values)):
        total = np.float32(0)
        for d in range(len(vector)):
            total += np.float32(values[row, d]) * vector[d]
        found[row] = total
