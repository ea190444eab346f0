"""Senses that a user teaches from a few sentences, and the rule that gives uses to them.

A taught sense is a direction away from its word's usual use. Three sentences give a noisy centre,
which is nearer than an induced centre to hardly any use, but they give a good direction.
"""

from dataclasses import dataclass

import numpy as np

from gensim_ext import Bundle
from gensim_ext.runtime.vectors import unit

from ..senses.uses import Uses

# These were tuned on TWSI, SemCor and CoarseWSD-20's training sentences.
# The cosine with a taught direction that a use must pass, by the number of dimensions. Chance
# gives about one over its square root.
_WIDTHS, _BARS = (8, 32, 100), (0.45, 0.3, 0.22)
# A lesson counts more along an axis between induced senses, by the axis's share of the variance.
_AXIS_GAIN, _MOST_GAIN = 18.0, 3.0
_HOLD = 0.5  # An induced sense keeps a use whose cosine with it is this much above a lesson's.
_SHARPNESS = 6.0  # Turns cosines into log odds.


@dataclass(frozen=True, eq=False)
class Lesson:
    """What the model makes of a word in a user's sentences.

    Attributes:
        uses: a row for each sentence, from the word's first use in it.
        spans: for each sentence, the (start, end) of that use in characters.
    """

    uses: Uses
    spans: list[tuple[int, int]]
    context_words: list[str]
    substitutes: list[str]

    def to_bundle(self) -> Bundle:
        meta = {"context_words": self.context_words, "substitutes": self.substitutes}
        arrays = self.uses._asdict() | {"spans": np.array(self.spans, np.int64)}
        return Bundle("lesson", meta, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle, sentences: int) -> "Lesson":
        shapes = dict.fromkeys(Uses._fields, (sentences, None)) | {"weights": (sentences,)}
        return cls(
            Uses(*(bundle.array(name, np.float32, shape) for name, shape in shapes.items())),
            list(map(tuple, bundle.array("spans", np.int64, (sentences, 2), 0).tolist())),
            bundle.value("context_words", list),
            bundle.value("substitutes", list),
        )


class TeachingRule:
    """Decides which of one word's uses go to its taught senses.

    Args:
        centres, sizes: (S, W) and (S,), of the word's induced senses.
        examples: by a taught sense's position among the word's senses, its points, (n, W).
    """

    def __init__(
        self, centres: np.ndarray, sizes: np.ndarray, examples: dict[int, np.ndarray]
    ) -> None:
        shares = sizes / max(sizes.sum(), 1)
        self._usual = shares @ centres
        self._positions = np.array(list(examples))
        self._bar = np.interp(len(self._usual), _WIDTHS, _BARS)
        between = (centres - self._usual) * shares[:, None] ** 0.5
        _, spreads, axes = np.linalg.svd(between, full_matrices=False)
        self._induced = unit(centres - self._usual) * (len(centres) > 1)
        self._directions = []
        for points in examples.values():
            offsets = points - self._usual
            mean, variance = offsets.mean(axis=0), max((offsets**2).sum(axis=1).mean(), 1e-9)
            gains = np.minimum(_AXIS_GAIN * spreads**2 / variance, _MOST_GAIN)
            direction = mean + (axes @ mean * gains) @ axes
            self._directions.append(unit(np.vstack([direction, mean, offsets])))

    def apply(
        self, points: np.ndarray, numbers: np.ndarray, confidences: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return these uses' senses and confidences, given those that the induced senses give."""
        offsets = unit(points - self._usual)
        scores = np.full((len(points), len(self._directions) + 1), self._bar)
        held = _cosines(offsets, self._induced).max(axis=1) - _HOLD - self._bar
        for column, directions in enumerate(self._directions, 1):
            weighted, plain, *examples = _cosines(offsets, directions).T
            # A use that is nearly one of the examples counts too, however much those differ.
            nearest = 2 * np.max(examples, axis=0) - 1 - held.clip(0)
            scores[:, column] = np.maximum(np.minimum(weighted, plain - held), nearest)
        scores[~points.any(axis=1), 1:] = -np.inf  # A word with no context stays where it was.
        best, (second, first) = scores.argmax(axis=1), np.sort(scores, axis=1)[:, -2:].T
        lead = np.tanh(_SHARPNESS * (first - second) / 2)
        taught = np.where(best > 0, self._positions[best - 1], numbers)
        agreed = (best > 0) & (taught == numbers)
        doubted = np.where(best > 0, lead, np.minimum(confidences, lead))
        return taught, np.where(agreed, np.maximum(confidences, lead), doubted)


def _cosines(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Without BLAS, whose rounding depends on how many rows there are."""
    return np.einsum("nw,dw->nd", rows, directions)
