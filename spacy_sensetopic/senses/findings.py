"""All that a fit or an update has found out about the senses, as it is saved."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Array, Length, Record

from .kept import KeptText
from .points import Space
from .settings import SenseSettings
from .student import Student
from .tables import Dots, Examples, Profiles, SenseTable
from .view import ModelView

ROWS_AT_ONCE = 20_000  # Uses whose points a thread holds.


@dataclass(frozen=True, eq=False)
class SenseText(Record):
    """What quotes the corpus."""

    examples: Examples
    kept: KeptText | None


@dataclass(frozen=True, eq=False)
class Findings(Record):
    """Each word's senses and the rule that assigns them, before any edit.

    Attributes:
        teacher: the name of the model that taught them, if one did.
        first_words: the topic words of the first fit, from which JTW's encoder learned, or 0.
        counts: each of the `table`'s senses' tokens, in all the text so far.
        clarity: for each word, how clearly it is ambiguous, from 0 to 1.
    """

    words: Annotated[list[str], Length("V")]
    settings: SenseSettings
    teacher: str | None
    first_words: int
    space: Space
    student: Student
    table: SenseTable
    counts: Annotated[np.ndarray, Array(np.int64, None, low=0)]
    clarity: Annotated[np.ndarray, Array(np.float32, "V", low=0)]
    profiles: Profiles
    dots: Dots
    private: SenseText | None

    def __post_init__(self) -> None:
        sizes, student, size = self.sizes, self.student, len(self.words)
        if not 0 < size == len(self.ids) or not sizes.all():
            raise ValueError("its words are not distinct, or one has no sense")
        if not self.space.width == student.weights.shape[1] == self.table.centres.shape[1]:
            raise ValueError("its points have different widths")
        if self.space.window is not None and len(self.space.window.codes) < size:
            raise ValueError("its window lacks some words")
        if (
            len(self.counts) != len(self.table.words)
            or (sizes != count_senses(student, size)).any()
            or (np.bincount(self.profiles.words, minlength=size) != sizes * (sizes > 1)).any()
            or (self.dots.senses >= sizes[self.dots.words]).any()
        ):
            raise ValueError("its parts disagree on the number of a word's senses")

    @cached
    def ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached
    def sizes(self) -> np.ndarray:
        """(V,), each word's number of senses."""
        return np.bincount(self.table.words, minlength=len(self.words))

    @cached
    def word_counts(self) -> np.ndarray:
        """(V,), each word's tokens."""
        return np.bincount(self.table.words, self.counts).astype(np.int64)

    def check_models(self, jtw: Any, *, grown: bool) -> None:
        """Refuse a JTW model that the senses were not induced with, or an update of it."""
        from gensim_ext import words_of

        words, size = words_of(jtw.id2word), self.profiles.vectors.shape[1]
        if (words[: len(self.words)] if grown else words) != self.words or jtw.vector_size != size:
            raise ValueError(
                f"The models have a vocabulary of {len(words):,} words and {jtw.vector_size} "
                f"dimensions, and the senses one of {len(self.words):,} and {size}. Use the models "
                "that the senses were induced with, and call update() when they have gained words."
            )


def count_senses(student: Student, num_words: int) -> np.ndarray:
    """Return each word's number of senses."""
    sizes = np.ones(num_words, np.int64)
    np.maximum.at(sizes, student.words, student.senses.astype(np.int64) + 1)
    return sizes


def classify_rows(
    view: ModelView, space: Space, student: Student, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return these tokens' senses and confidences; -1 and 0 for all but topic words."""
    words = view.text.tokens[rows]
    known = (words >= 0) & (words < view.num_words)
    numbers, confidences = known.astype(np.int16) - 1, known.astype(np.float32)
    ambiguous = np.flatnonzero(np.isin(words, student.words, kind="table"))
    for low in range(0, len(ambiguous), ROWS_AT_ONCE):
        part = ambiguous[low : low + ROWS_AT_ONCE]
        own = rows[part]
        found = student.classify(space.points(view, own), words[part], view.amounts(own))
        numbers[part], confidences[part] = found
    return numbers, confidences
