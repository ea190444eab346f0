"""A codebook, and how it codes a text: by adding up the weights of the text's words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, repeat
from typing import Annotated, Any

import numpy as np

from gensim_ext import Bundle
from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Array, Length, Record

from ..themes.space import SentenceEncoder
from .words import REMEMBERED_WORDS, Keywords, Language, clauses, pieces

# From a margin to a confidence, which then rises about as fast as the share of right codings.
_STEEPNESS = 4.0
_BATCH = 256


@dataclass(frozen=True)
class Code(Record):
    """`examples` counts the coded texts that have it. The scores come from cross-validation."""

    name: str
    keywords: list[str]
    examples: int = 0
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None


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

    @cached
    def _of_pieces(self) -> Callable[[str], np.ndarray]:
        @lru_cache(REMEMBERED_WORDS)
        def of_pieces(word: str) -> np.ndarray:
            own = pieces(word)
            rows = [self._numbers[piece] for piece in own if piece in self._numbers]
            return self.of_terms[rows].sum(axis=0) / len(own) ** 0.5

        return of_pieces

    def of_words(self, texts: Sequence[list[str]]) -> np.ndarray:
        """float32 (texts, codes), from each text's words."""
        words, sizes = list(chain(*texts)), np.array(list(map(len, texts)), int)
        rows = np.fromiter(map(self._numbers.get, words, repeat(-1)), int, len(words))
        weights = self.of_terms[rows]
        for at in np.flatnonzero(rows < 0).tolist():
            weights[at] = self._of_pieces(words[at])
        weights *= amounts(self.rarity[rows], sizes)[:, None]
        sums = np.zeros((len(texts), weights.shape[1]), np.float32)
        sums[sizes > 0] = np.add.reduceat(weights, (sizes.cumsum() - sizes)[sizes > 0])
        return sums


@dataclass(frozen=True, eq=False)
class Codebook(Record):
    """It carries all that it needs to code a string, and so depends on no fit."""

    codes: Annotated[list[Code], Length("C")]
    language: Language
    weights: Weights
    encoder: SentenceEncoder | None = None
    private: CodedTexts | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """As it is saved: without the coded texts, or the words that it has met since."""
        return _unpickle, (self.to_bundle().to_bytes(),)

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
        found = self._keywords.find(texts, stems)
        margins = self.weights.of_words(list(map(self.language.words, stems)))
        margins += found * self.weights.of_keywords + self.weights.start
        worded = np.array([any(map(str.isalnum, text)) for text in texts], bool)
        return np.where(found | worded[:, None], margins, -np.inf)

    def margins(self, texts: Sequence[str], sentences: np.ndarray | None = None) -> np.ndarray:
        """float32 (texts, codes). `sentences` are the encoder's vectors, if they are at hand."""
        starts = range(0, len(texts) or 1, _BATCH)
        margins = np.vstack([self._of_wording(texts[at : at + _BATCH]) for at in starts])
        if self.encoder is not None and len(texts):
            sentences = self.encoder(texts) if sentences is None else sentences
            # Unlike BLAS, einsum rounds alike in any batch.
            margins += np.einsum("nd,dc->nc", sentences, self.weights.of_sentence)
        # The user has the last word on a text that they have coded.
        if rows := [row for row, text in enumerate(texts) if text.strip() in self._coded]:
            signs = np.array([self._coded[texts[row].strip()] for row in rows])
            margins[rows] = np.where(signs * np.sign(margins[rows]) < 0, signs, margins[rows])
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
        order = np.argsort(-sure, kind="stable")
        columns = (one[order].tolist() for one in (rows, codes, sure.round(3)))
        for row, code, confidence in zip(*columns, strict=True):
            found[row][names[code]] = confidence
        return found

    def evidence(self, texts: Sequence[str]) -> Iterator[dict[str, str]]:
        """For each text, by each code's name, the clause that scores highest."""
        parts = list(map(clauses, texts))
        margins = self._of_wording([clause for own in parts if own[1:] for clause in own])
        for own in parts:
            best = [0] * len(self.codes)
            if own[1:]:
                best, margins = margins[: len(own)].argmax(axis=0).tolist(), margins[len(own) :]
            yield {code.name: own[at] for code, at in zip(self.codes, best, strict=True)}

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


def amounts(rarity: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For the words of texts of these sizes, TF-IDF over the root of the text's length in it.

    Over the whole length, a long text could mention no more than a short one.
    """
    texts = np.arange(len(sizes)).repeat(sizes)
    return (rarity / np.bincount(texts, rarity**2)[texts] ** 0.25).astype(np.float32)


def _unpickle(data: bytes) -> Codebook:
    return Codebook.from_bundle(Bundle.from_bytes(data, Codebook.__name__))
