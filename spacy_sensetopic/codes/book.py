"""A codebook, and how it codes a text: by adding up the weights of the text's words."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Array, Length, Record

from ..themes.space import SentenceEncoder
from .words import Keywords, Language, clauses, pieces

# From a margin to a confidence, which then rises about as fast as the share of right codings.
_STEEPNESS = 4.0
_BATCH = 1024


@dataclass(frozen=True)
class Code(Record):
    """`examples` counts the coded texts that have it. The scores come from cross-validation."""

    name: str
    keywords: list[str]
    examples: int = 0
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None


class Mention(NamedTuple):
    """A code that applies to a text, in which `text[start:end]` is the clause that earned it."""

    name: str
    confidence: float
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class CodedTexts(Record):
    """`marks` is 1 where a code applies, 0 where not, and -1 if it was defined later."""

    texts: Annotated[list[str], Length("N")]
    names: Annotated[list[str], Length("M")]
    marks: Annotated[np.ndarray, Array(np.int8, "N", "M", low=-1, below=2)]

    def under(self, names: list[str], others: int = -1) -> "CodedTexts":
        """With a column for each of `names`. A new one has the mark `others`."""
        marks = np.pad(self.marks, ((0, 0), (0, 1)), constant_values=others)
        columns = [self.names.index(name) if name in self.names else -1 for name in names]
        return CodedTexts(self.texts, names, marks[:, columns])


@dataclass(frozen=True, eq=False)
class Weights(Record):
    """What each part of a text adds to each code's margin. A code applies if that is above 0.

    Attributes:
        terms: the words, and after a "#" the pieces that stand in for any other word.
        rarity: how much each word counts, and last any other word.
        of_keywords: what a code gains if one of its keywords is found.
        of_sentence: for each dimension of the sentence encoder, if there is one.
    """

    terms: Annotated[list[str], Length("T")]
    rarity: Annotated[np.ndarray, Array(np.float32, "T+1", low=0)]
    of_terms: Annotated[np.ndarray, Array(np.float32, "T", "C")]
    of_keywords: Annotated[np.ndarray, Array(np.float32, "C")]
    of_sentence: Annotated[np.ndarray, Array(np.float32, None, "C")]
    start: Annotated[np.ndarray, Array(np.float32, "C")]

    @cached
    def _numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    def of_words(self, texts: Sequence[list[str]]) -> np.ndarray:
        """float32 (texts, codes), from each text's words."""
        words, numbers = list(set(chain(*texts))), self._numbers
        rows = np.array([numbers.get(word, -1) for word in words], int)
        parts = [[word] if word in numbers else marked_pieces(word) for word in words]
        weights = incidence(parts, numbers) @ self.of_terms
        weights /= np.sqrt(np.array(list(map(len, parts)), np.float32))[:, None]
        counts = incidence(texts, {word: number for number, word in enumerate(words)})
        return weighted(counts, self.rarity[rows]) @ weights


@dataclass(frozen=True, eq=False)
class Codebook(Record):
    """It carries all that it needs to code a string, and so depends on no fit."""

    codes: Annotated[list[Code], Length("C")]
    language: Language
    weights: Weights
    encoder: SentenceEncoder | None = None
    private: CodedTexts | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"private": None}

    @property
    def names(self) -> list[str]:
        return [code.name for code in self.codes]

    @cached
    def _keywords(self) -> Keywords:
        return Keywords([code.keywords for code in self.codes], self.language)

    @cached
    def _coded(self) -> dict[str, np.ndarray]:
        """For each coded text, 1 or -1 where the user gave or denied a code, and 0 if not asked."""
        if self.private is None:
            return {}
        signs = np.array([-1, 1, 0])[self.private.under(self.names).marks]
        return dict(zip(self.private.texts, signs, strict=True))

    def _of_wording(self, texts: Sequence[str]) -> np.ndarray:
        stems = self.language.stems(texts)
        found = self._keywords.find(stems)
        margins = self.weights.of_words(list(map(self.language.words, stems)))
        margins += found * self.weights.of_keywords + self.weights.start
        worded = np.array([any(map(str.isalnum, text)) for text in texts], bool)
        return np.where(found | worded[:, None], margins, -np.inf)

    def margins(self, texts: Sequence[str], sentences: np.ndarray | None = None) -> np.ndarray:
        """float32 (texts, codes). `sentences` are the encoder's vectors, if they are at hand."""
        starts = range(0, len(texts) or 1, _BATCH)
        margins = np.vstack([self._of_wording(texts[at : at + _BATCH]) for at in starts])
        if self.encoder is not None and len(
            texts
        ):  # Unlike BLAS, einsum rounds alike in any batch.
            sentences = self.encoder(texts) if sentences is None else sentences
            margins += np.einsum("nd,dc->nc", sentences, self.weights.of_sentence)
        for row, text in enumerate(texts if self._coded else ()):
            if (signs := self._coded.get(text.strip())) is not None:  # The user has the last word.
                margins[row] = np.where(signs * np.sign(margins[row]) < 0, signs, margins[row])
        return margins

    def applies(self, texts: Sequence[str]) -> np.ndarray:
        """bool (texts, codes)."""
        return self.margins(texts) > 0

    def confidences(
        self, texts: Sequence[str], sentences: np.ndarray | None = None
    ) -> list[dict[str, float]]:
        """For each text, the codes that apply, the surest first. A confidence is above a half."""
        margins, names = self.margins(texts, sentences), self.names
        rows, codes = np.nonzero(margins > 0)
        sure = 1 / (1 + np.exp(-_STEEPNESS * margins[rows, codes].astype(float)))
        found: list[dict[str, float]] = [{} for _ in texts]
        for at in np.argsort(-sure, kind="stable").tolist():
            found[rows[at]][names[codes[at]]] = round(float(sure[at]), 3)
        return found

    def read(
        self, texts: Sequence[str], found: Sequence[dict[str, float]] | None = None
    ) -> list[list[Mention]]:
        """`confidences`, or those `found` already, each with the clause that scores highest."""
        found = self.confidences(texts) if found is None else found
        spans = [clauses(text) if own else [] for text, own in zip(texts, found, strict=True)]
        rivals = [t[a:b] for t, own in zip(texts, spans, strict=True) if own[1:] for a, b in own]
        margins, columns = self._of_wording(rivals), {name: n for n, name in enumerate(self.names)}
        mentions = []
        for own, codes in zip(spans, found, strict=True):
            best = [0] * len(columns)
            if own[1:]:
                best, margins = margins[: len(own)].argmax(axis=0), margins[len(own) :]
            mentions.append([Mention(n, sure, *own[best[columns[n]]]) for n, sure in codes.items()])
        return mentions

    def doubts(self, texts: Sequence[str], topn: int) -> list[int]:
        """Positions of texts that are not coded yet. The codes take turns to name their closest."""
        seen = set(map(str.casefold, self._coded))
        distances = np.abs(self.margins(texts))
        turns = distances.argsort(axis=0, kind="stable").ravel()
        chosen: list[int] = []
        for row in turns[np.isfinite(distances[turns, 0])].tolist():
            if len(chosen) < topn and (text := texts[row].strip().casefold()) not in seen:
                seen.add(text)
                chosen.append(row)
        return chosen


def marked_pieces(word: str) -> list[str]:
    return [f"#{piece}" for piece in pieces(word)]


def incidence(rows: Sequence[list[str]], numbers: dict[str, int]) -> sparse.csr_array:
    """float32 (rows, numbers): 1 for each item that has a number, in the row's own order."""
    columns = [[numbers[item] for item in row if item in numbers] for row in rows]
    ends = np.cumsum([0, *map(len, columns)])
    parts = np.ones(ends[-1], np.float32), np.fromiter(chain(*columns), np.int32, ends[-1]), ends
    return sparse.csr_array(parts, (len(rows), len(numbers)))


def weighted(counts: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    """TF-IDF over the root of its length, since a long text can mention more than a short one."""
    lengths = np.repeat(counts @ rarity**2, np.diff(counts.indptr))
    values = rarity[counts.indices] / np.sqrt(np.sqrt(lengths))
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)
