"""Every sense of every word, a row each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import softmax

from gensim_ext import Bundle

from .records import Example
from .settings import MAX_SENSES
from .vectors import classify, normalize, project

LISTED_WORDS = 10  # A sense's context words, and its substitutes.
# Turns cosines into log odds. It best predicted agreement with TWSI's and SemCor's labels.
SHARPNESS = 12.0
_ARRAYS = ("words", "counts", "support", "centres", "context_words", "substitutes", "clarity")


@dataclass(frozen=True, eq=False)
class SenseRows:
    """Senses in any order.

    Attributes:
        words: int32 (S,), each sense's word.
        counts: int64 (S,), its tokens in the corpus.
        support: int64 (S,), how many sampled contexts it was made from.
        centres: float16 (S, width), their mean.
        context_words, substitutes: int32 (S, 10), padded with -1.
        clarity: float32 (S,), how clearly its word is ambiguous, from 0 to 1.
    """

    words: np.ndarray
    counts: np.ndarray
    support: np.ndarray
    centres: np.ndarray
    context_words: np.ndarray
    substitutes: np.ndarray
    clarity: np.ndarray
    examples: list[list[Example]]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Format 1's pickles lack substitutes and clarity."""
        vars(self).update(vars(SenseRows.blank(state["words"], 0)) | state)

    @classmethod
    def blank(cls, words: np.ndarray, width: int) -> "SenseRows":
        """One sense each for words that the corpus lacks."""
        size = len(words)
        return cls(
            words.astype(np.int32),
            np.zeros(size, np.int64),
            np.zeros(size, np.int64),
            np.zeros((size, width), np.float16),
            np.full((size, LISTED_WORDS), -1, np.int32),
            np.full((size, LISTED_WORDS), -1, np.int32),
            np.zeros(size, np.float32),
            [[] for _ in range(size)],
        )

    @classmethod
    def join(cls, parts: Sequence["SenseRows"]) -> "SenseRows":
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS}
        return cls(**arrays, examples=[found for part in parts for found in part.examples])

    def take(self, rows: np.ndarray) -> "SenseRows":
        arrays = {name: getattr(self, name)[rows] for name in _ARRAYS}
        return SenseRows(**arrays, examples=[self.examples[row] for row in rows.tolist()])

    def sums(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return the summed contexts of these senses, float32 (rows, width)."""
        return self.centres[rows].astype(np.float32) * self.support[rows, None].astype(np.float32)

    def to_bundle(self) -> Bundle:
        flat = [example for found in self.examples for example in found]
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        # Scraped text can hold lone surrogates, which plain UTF-8 refuses.
        text = "".join(example.text for example in flat).encode("utf-8", "surrogatepass")
        arrays["example_text"] = np.frombuffer(text, np.uint8)
        spans = [(len(example.text), example.start, example.end) for example in flat]
        arrays["example_spans"] = np.array(spans, np.int32).reshape(-1, 3)
        arrays["example_counts"] = np.array([len(found) for found in self.examples], np.int32)
        return Bundle("sense-rows", {}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_words: int, width: int | None) -> "SenseRows":
        words = bundle.array("words", np.int32, (None,), 0, num_words - 1)
        size, senses = len(words), np.bincount(words, minlength=num_words)
        if (words[1:] < words[:-1]).any() or not ((senses > 0) & (senses <= MAX_SENSES)).all():
            raise bundle.damaged(f"its words are out of order, or lack 1 to {MAX_SENSES} senses")
        listed = np.int32, (size, LISTED_WORDS), -1, num_words - 1
        blank, first_format = cls.blank(words, 0), bundle.version == 1
        return cls(
            words,
            bundle.array("counts", np.int64, (size,), 0),
            bundle.array("support", np.int64, (size,), 0),
            bundle.array("centres", np.float16, (size, width)),
            bundle.array("context_words", *listed),
            blank.substitutes if first_format else bundle.array("substitutes", *listed),
            blank.clarity if first_format else bundle.array("clarity", np.float32, (size,), 0, 1),
            _read_examples(bundle, size),
        )


@dataclass(frozen=True, eq=False)
class SenseTable:
    """Rows sorted by word and then by sense number, with at least one for every word.

    Attributes:
        euclidean: whether the nearest centre is found by distance rather than by cosine.
    """

    rows: SenseRows
    euclidean: bool

    @cached_property
    def starts(self) -> np.ndarray:
        """(V + 1,): word w's senses are the rows from `starts[w]` to `starts[w + 1]`."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.rows.words))])

    @cached_property
    def ambiguous(self) -> np.ndarray:
        """bool (V,): which words have several senses."""
        return np.diff(self.starts) > 1

    @cached_property
    def _classifier(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Offsets, weights and biases for the ambiguous words' rows alone."""
        starts = np.concatenate([[0], np.cumsum(np.diff(self.starts) * self.ambiguous)])
        centres = self.rows.centres[self.ambiguous[self.rows.words]].astype(np.float32)
        if self.euclidean:
            return starts, centres, -np.einsum("ij,ij->i", centres, centres) / np.float32(2)
        return starts, normalize(centres), np.zeros(len(centres), np.float32)

    def of(self, word: int) -> slice:
        """Return a word's rows."""
        return slice(int(self.starts[word]), int(self.starts[word + 1]))

    def nearest(
        self, points: np.ndarray, words: np.ndarray, amounts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the sense numbers, int16, and confidences of uses of ambiguous words.

        A tie gives sense 0. `amounts` says how much context each use has, from 0 to 1.
        """
        self._check_width(points)
        return classify(points, words, *self._classifier, np.float32(SHARPNESS) * amounts)

    def probabilities(self, word: int, points: np.ndarray) -> np.ndarray:
        """Return (points, the word's senses), for uses that have ample context."""
        self._check_width(points)
        starts, weights, biases = self._classifier
        if not self.ambiguous[word]:
            return np.ones((len(points), 1), np.float32)
        own = slice(starts[word], starts[word + 1])
        return softmax(SHARPNESS * project(points, weights[own], biases[own]), axis=1)

    def _check_width(self, points: np.ndarray) -> None:
        if points.shape[1] != self.rows.centres.shape[1]:
            raise ValueError(
                f"The vectors have {points.shape[1]} dimensions, but these senses were induced "
                f"with {self.rows.centres.shape[1]}. Use the models that they were induced with."
            )


def _read_examples(bundle: Bundle, size: int) -> list[list[Example]]:
    numbers = bundle.array("example_counts", np.int32, (size,), 0)
    lengths, starts, ends = bundle.array("example_spans", np.int32, (int(numbers.sum()), 3), 0).T
    data = bundle.array("example_text", np.uint8, (None,)).tobytes()
    try:
        text = data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError as error:
        raise bundle.damaged("its example sentences are not UTF-8") from error
    if lengths.sum() != len(text) or (starts > ends).any() or (ends > lengths).any():
        raise bundle.damaged("its example sentences do not match their offsets")
    texts = [text[start:end] for start, end in pairwise([0, *np.cumsum(lengths).tolist()])]
    flat = list(map(Example, texts, starts.tolist(), ends.tolist()))
    return [flat[start:end] for start, end in pairwise([0, *np.cumsum(numbers).tolist()])]
