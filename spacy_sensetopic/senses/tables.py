"""What is saved of the senses: tables whose rows are sorted by word."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Annotated, Any, Self

import numpy as np

from gensim_ext.storage.records import Array, Length, Record

from ..text.excerpts import Source

LISTED_WORDS = 10  # A sense's collocates, and its substitutes.
_Words = Annotated[np.ndarray, Array(np.int32, "N", LISTED_WORDS, low=-1, below="V")]


@dataclass(frozen=True, eq=False)
class ByWord(Record):
    """Every field has an item for each row. `words` holds the rows' word ids, in order."""

    words: Annotated[np.ndarray, Array(np.int32, "N", low=0, below="V")]

    def __post_init__(self) -> None:
        if (self.words[1:] < self.words[:-1]).any():
            raise ValueError("its words are out of order")

    def of(self, word: int) -> slice:
        """Return a word's rows."""
        return slice(*self.words.searchsorted(np.array([word, word + 1], self.words.dtype)))

    def take(self, rows: np.ndarray) -> Self:
        """Return the rows with these numbers."""
        return type(self)(*(_take(getattr(self, one.name), rows) for one in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Self], rows: np.ndarray | None = None) -> Self:
        """Return these rows of the parts, counted through them all, or else every row."""
        if rows is None:
            rows = np.concatenate([part.words for part in parts]).argsort(kind="stable")
        columns = []
        for one in fields(cls):
            own = [getattr(part, one.name) for part in parts]
            whole = list(chain(*own)) if isinstance(own[0], list) else np.concatenate(own)
            columns.append(_take(whole, rows))
        return cls(*columns)

    def after(self, earlier: Self | None) -> Self:
        """Return these rows, with the earlier ones of every word that they lack."""
        if earlier is None or not len(earlier.words):
            return self
        return self.join([self, earlier.take(np.flatnonzero(~np.isin(earlier.words, self.words)))])


def _take(column: Any, rows: np.ndarray) -> Any:
    return [column[row] for row in rows.tolist()] if isinstance(column, list) else column[rows]


@dataclass(frozen=True, eq=False)
class SenseTable(ByWord):
    """A row for every sense of every word, in the order of their numbers.

    Attributes:
        centres, support: the mean point of some of a sense's uses, and how many those are.
        substitutes, collocates: word ids, the best first, padded with -1.
        meetings, scores: each collocate's count and logDice. A count of 0 is not known.
        named_by_substitutes: whether they name the sense, and not its collocates.
    """

    centres: Annotated[np.ndarray, Array(np.float16, "N", None)]
    support: Annotated[np.ndarray, Array(np.int64, "N", low=0)]
    substitutes: _Words
    named_by_substitutes: Annotated[np.ndarray, Array(np.bool_, "N")]
    collocates: _Words
    meetings: Annotated[np.ndarray, Array(np.int32, "N", LISTED_WORDS, low=0)]
    scores: Annotated[np.ndarray, Array(np.float32, "N", LISTED_WORDS)]


@dataclass(frozen=True, eq=False)
class Profiles(ByWord):
    """A row for each sense of an ambiguous word: its uses' mean topics, ζ and contextual vector."""

    topics: Annotated[np.ndarray, Array(np.float16, "N", None, low=0)]
    context_topics: Annotated[np.ndarray, Array(np.float16, "N", None, low=0)]
    vectors: Annotated[np.ndarray, Array(np.float32, "N", None)]


@dataclass(frozen=True, eq=False)
class Dots(ByWord):
    """A row for each use that a `Portrait` plots. A confidence of -1 is not known."""

    points: Annotated[np.ndarray, Array(np.float16, "N", 2)]
    senses: Annotated[np.ndarray, Array(np.int16, "N", low=0)]
    weights: Annotated[np.ndarray, Array(np.float16, "N", low=0)]
    confidences: Annotated[np.ndarray, Array(np.float16, "N", low=-1)]


@dataclass(frozen=True, eq=False)
class Examples(ByWord):
    """A row for each example sentence, a sense's best first. `spans` are the word's characters."""

    senses: Annotated[np.ndarray, Array(np.int16, "N", low=0)]
    spans: Annotated[np.ndarray, Array(np.int32, "N", 2, low=0)]
    texts: Annotated[list[str], Length("N")]
    sources: Annotated[list[Source | None], Length("N")]

    def quoted(self, word: int, sense: int) -> list[tuple[str, tuple[int, ...], Source | None]]:
        """Return a sense's sentences, each with its span and its source."""
        own = self.of(word)
        rows = own.start + np.flatnonzero(self.senses[own] == sense)
        return [
            (self.texts[row], tuple(self.spans[row].tolist()), self.sources[row]) for row in rows
        ]

    @property
    def keys(self) -> np.ndarray:
        """Equal for the examples of one sense."""
        return self.words.astype(np.int64) << 16 | self.senses
