"""Senses that a user teaches from a few sentences, as further rows of the student.

A few sentences give a noisy centre, which is the nearest one to hardly any use. But they give a
good direction away from the word's usual use.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Self

import numpy as np

from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.records import Array, Record

from .points import Space
from .view import ModelView

# A use is taken once it lies this share of the way from the usual use to the sentences' mean.
# Tuned on CoarseWSD-20's training sentences, to move few of the other senses' uses.
_WAY = 0.3
_SCALE = 0.5  # Of the scores, so that the sentences themselves are assigned with confidence.


@dataclass(frozen=True, eq=False)
class Uses(Record):
    """What the models make of some uses: points, HCT's μ and topics, and JTW's ζ and vectors."""

    points: Annotated[np.ndarray, Array(np.float32, "N", None)]
    weights: Annotated[np.ndarray, Array(np.float32, "N")]
    topics: Annotated[np.ndarray, Array(np.float32, "N", None)]
    context_topics: Annotated[np.ndarray, Array(np.float32, "N", None)]
    vectors: Annotated[np.ndarray, Array(np.float32, "N", None)]

    @classmethod
    def read(cls, view: ModelView, space: Space, rows: np.ndarray) -> Self:
        topics, encoded = view.topics(rows), [view.encoded(rows, one) for one in ("topics", "mean")]
        return cls(space.points(view, rows), topics[:, -1], topics[:, :-1], *encoded)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, one.name) for p in parts]) for one in fields(cls)))

    def mean(self) -> Self:
        """Return one row, their mean."""
        return type(self)(*(getattr(self, one.name).mean(0, keepdims=True) for one in fields(self)))


@dataclass(frozen=True, eq=False)
class LessonText(Record):
    """For each sentence, the (start, end) of the word in characters; and the words near it."""

    spans: list[tuple[int, int]]
    context_words: list[str]


@dataclass(frozen=True, eq=False)
class Lesson(Record):
    """What the model makes of a word in `size` sentences of a user's.

    Attributes:
        uses: their mean, or if they decide `by_angle` a row for each.
        variance: of their points, or 1 if that is not known.
        taken: the share that they take of each induced sense's uses, if that has been measured.
    """

    uses: Uses
    size: int
    variance: float
    substitutes: list[str]
    taken: list[float]
    by_angle: bool
    private: LessonText | None


def lesson_row(
    mean: np.ndarray, variance: float, centres: np.ndarray, support: np.ndarray
) -> np.ndarray:
    """Return weights and a bias that score the uses like `mean` above 0, given a word's senses.

    A sense that lies further from the mean than the sentences' variance explains keeps its uses.
    """
    usual = support / max(support.sum(), 1) @ centres
    reach = variance + np.square(mean - usual).sum() / 2
    held = centres[np.square(centres - mean).sum(axis=1) > reach] - usual
    offsets = np.vstack([mean - usual, held[held @ (mean - usual) > 0]])
    # The shortest weights that give the mean 1, and those senses no more than the usual use.
    weights = np.linalg.pinv(offsets, 1e-3)[:, 0]
    return _SCALE * np.append(weights, -weights @ usual - _WAY)


def decide_by_angle(
    points: np.ndarray,
    found: tuple[np.ndarray, np.ndarray],
    examples: dict[int, np.ndarray],
    centres: np.ndarray,
    support: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the senses and confidences that were `found`, after the lessons that go `by_angle`.

    Such a lesson takes a use that points from the usual one as its `examples` do. The numbers here
    are part of what a saved lesson means, and are not for tuning.
    """
    shares = support / max(support.sum(), 1)
    usual = shares @ centres
    bar, offsets = np.interp(len(usual), (8, 32, 100), (0.45, 0.3, 0.22)), unit(points - usual)
    _, spreads, axes = np.linalg.svd((centres - usual) * shares[:, None] ** 0.5, False)
    # Without BLAS, whose rounding depends on how many rows there are.
    induced = np.einsum("nw,dw->nd", offsets, unit(centres - usual) * (len(centres) > 1))
    held, scores = induced.max(axis=1) - 0.5 - bar, np.full((len(points), len(examples) + 1), bar)
    for column, own in enumerate((each - usual for each in examples.values()), 1):
        mean, variance = own.mean(axis=0), max((own**2).sum(axis=1).mean(), 1e-9)
        direction = mean + (axes @ mean * np.minimum(18 * spreads**2 / variance, 3)) @ axes
        directions = unit(np.vstack([direction, mean, own]))
        weighted, plain, *each = np.einsum("nw,dw->dn", offsets, directions)
        nearest = 2 * np.max(each, axis=0) - 1 - held.clip(0)
        scores[:, column] = np.maximum(np.minimum(weighted, plain - held), nearest)
    scores[~points.any(axis=1), 1:] = -np.inf
    best, (second, first) = scores.argmax(axis=1), np.sort(scores, axis=1)[:, -2:].T
    (numbers, confidences), lead = found, np.tanh(3 * (first - second))
    taught = np.where(best > 0, np.array(list(examples))[best - 1], numbers)
    doubted = np.where(best > 0, lead, np.minimum(confidences, lead))
    return taught, np.where((best > 0) & (taught == numbers), np.fmax(confidences, lead), doubted)
