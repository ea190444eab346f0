"""The training documents as rows of numbers, or a weighted sample if they are many.

Shares, intervals and findings are worked out from the rows when they are shown, so they follow any
length of period, any merge and any cut of the themes.
"""

import io
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self
from zipfile import BadZipFile

import numpy as np

from gensim_ext import Bundle
from gensim_ext.storage.records import Array, Length, Record

from ..corpus.metadata import Groups, is_period
from ..corpus.sampling import draw_weighted

UNKNOWN = -2  # In place of a topic, theme or code, for a row that is left out of their shares.
BLANK, BRIEF, LONG = range(3)  # A text has no known word, or few tokens, or more.
_BRIEF_TOKENS = 5  # Longer texts are seldom equal by chance.
_FEW_WORDS = 5  # Known tokens. With fewer, even eighths of θ can point to a text's words.
_BY_ROW = ("weights", "units", "copies", "sizes", "main_topics", "subthemes", "topics", "codes")


@dataclass(frozen=True, eq=False)
class SampleText(Record):
    """The rows' exact θ, texts and units' names. None is not known.

    Each of `uses` holds a row; an ambiguous word's id; how many senses it had then, since an update
    may add one; a sense's number; and that sense's count in the row.
    """

    topics: Annotated[np.ndarray, Array(np.float32, "N", "K", low=0)]
    uses: Annotated[np.ndarray, Array(np.int32, None, 5, low=0)]
    texts: Annotated[list[str | None], Length("N")]
    units: Annotated[list[str | None], Length("N")]


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentSample(Record):
    """N documents in the order of the input, with nothing that points to a document's words.

    Attributes:
        weights: how many documents a row stands for.
        units, copies: the same number for rows of one unit, or with one text; otherwise -1.
        sizes: BLANK, BRIEF or LONG.
        main_topics, subthemes: -1 for none, or UNKNOWN. Subthemes are the theme model's.
        topics: θ, as `coarse` rounds it.
        codes: 1 where a code applies, 0 where it does not, or UNKNOWN.
        averaged: some rows are the means of whole groups, which give shares and nothing more.
    """

    weights: Annotated[np.ndarray, Array(np.float64, "N", low=0)]
    labels: Groups
    dates: Groups
    units: Annotated[np.ndarray, Array(np.int32, "N", low=-1)]
    copies: Annotated[np.ndarray, Array(np.int32, "N", low=-1)]
    sizes: Annotated[np.ndarray, Array(np.int8, "N", low=BLANK, below=LONG + 1)]
    topics: Annotated[np.ndarray, Array(np.float32, "N", "K", low=0)]
    main_topics: Annotated[np.ndarray, Array(np.int32, "N", low=UNKNOWN, below="K")]
    subthemes: Annotated[np.ndarray, Array(np.int32, "N", low=UNKNOWN)]
    codes: Annotated[np.ndarray, Array(np.int8, "N", None, low=UNKNOWN)]
    averaged: bool = False
    private: SampleText | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(name, str) for name in self.labels.names + self.dates.names):
            raise ValueError("its labels or dates are not text")
        if not all(map(is_period, self.dates.names)):
            raise ValueError("its dates are malformed")
        if self.private and (self.private.uses[:, 0] >= len(self.weights)).any():
            raise ValueError("it counts senses in a document that it lacks")

    @property
    def text(self) -> SampleText:
        """`private`, or as much of it as can be told without."""
        unknown: list[str | None] = [None] * len(self.weights)
        return self.private or SampleText(self.topics, np.empty((0, 5), np.int32), unknown, unknown)

    def plus(self, other: Self) -> Self:
        """A unit or a text in both is one, if both have their text."""
        parts, first, second = (self, other), self.text, other.text
        if self.codes.shape[1] != (width := other.codes.shape[1]):
            parts = replace(self, codes=np.full((len(self.weights), width), UNKNOWN)), other
        rows: dict[str, Any] = {
            name: np.concatenate([getattr(one, name) for one in parts]) for name in _BY_ROW
        }
        uses = np.vstack([first.uses, second.uses + np.array([len(self.weights), 0, 0, 0, 0])])
        texts, units = first.texts + second.texts, first.units + second.units
        later = np.arange(len(texts)) >= len(self.weights)
        for name, known, least in (("copies", texts, 2), ("units", units, 1)):
            keys = zip(known, later.tolist(), rows[name].tolist(), strict=True)
            rows[name] = number_alike([k or (None if n < 0 else (b, n)) for k, b, n in keys], least)
        labels = Groups.of(self.labels.values + other.labels.values)
        private = SampleText(np.vstack([first.topics, second.topics]), uses, texts, units)
        return replace(
            self,
            **rows,
            labels=labels.commonest(rows["weights"]),
            dates=Groups.of(self.dates.values + other.dates.values),
            private=private if self.private or other.private else None,
        )

    def take(self, rows: np.ndarray) -> Self:
        text, places = self.text, np.full(len(self.weights), -1)
        places[rows] = np.arange(len(rows))
        uses = np.column_stack([places[text.uses[:, 0]], text.uses[:, 1:]])
        texts, units = ([column[row] for row in rows] for column in (text.texts, text.units))
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in _BY_ROW},
            labels=self.labels.take(rows),
            dates=self.dates.take(rows),
            private=self.private
            and SampleText(text.topics[rows], uses[uses[:, 0] >= 0], texts, units),
        )

    def thinned(self, size: int, seed: int) -> Self:
        """About `size` of the rows, weighted to stand for the rest."""
        if len(self.weights) <= size:
            return self
        columns = [self.labels, self.dates.by_period(weights=self.weights)]
        rows, weights = draw_weighted(self.weights, size, columns, seed)
        return replace(self.take(rows), weights=weights)

    def to_bundle(self) -> Bundle:
        """The rows are mostly zeros and small numbers, and take ten bytes each once compressed."""
        bundle, file = super().to_bundle(), io.BytesIO()
        public: dict[str, Any] = bundle.split()[0].arrays
        np.savez_compressed(file, **public)
        bundle.arrays = {name: one for name, one in bundle.arrays.items() if name not in public}
        bundle.arrays["packed"] = np.frombuffer(file.getvalue(), np.uint8)
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, **sizes: int) -> Self:
        if "packed" in bundle.arrays:
            try:
                with np.load(io.BytesIO(bundle.arrays["packed"].tobytes())) as arrays:
                    bundle = replace(bundle, arrays=bundle.arrays | dict(arrays))
            except (ValueError, EOFError, BadZipFile) as error:
                raise bundle.damaged("its rows cannot be unpacked") from error
        return super().from_bundle(bundle, **sizes)


def coarse(theta: np.ndarray, known: np.ndarray, order: np.ndarray) -> np.ndarray:
    """θ in eighths, or in halves for a text of few `known` tokens, so that it shows no word.

    What one row loses goes to the next in `order`, which keeps a group's sum. Other rows get zeros.
    """
    rounded, few = np.zeros_like(theta), known[order] < _FEW_WORDS
    for rows, parts in ((order[few], 2), (order[~few], 8)):
        steps = np.round(parts * np.cumsum(theta[rows], axis=0, dtype=np.float64))
        rounded[rows] = np.diff(steps, axis=0, prepend=0) / parts
    return rounded


def size_of(tokens: Any, known: Any) -> np.ndarray:
    """BLANK, BRIEF or LONG, for texts of so many tokens and known tokens."""
    return np.where(known, np.where(np.less_equal(tokens, _BRIEF_TOKENS), BRIEF, LONG), BLANK)


def number_alike(keys: Sequence[Hashable], least: int) -> np.ndarray:
    """A number for each key that occurs at `least` so often, and -1 for the rest and for None."""
    common = (key for key, count in Counter(keys).items() if count >= least and key is not None)
    numbers = {key: number for number, key in enumerate(common)}
    return np.array([numbers.get(key, -1) for key in keys], np.int32)
