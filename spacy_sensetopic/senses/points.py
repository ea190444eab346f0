"""The points by which uses are assigned to senses: cheap to compute, and fixed through updates.

A point joins JTW's slot, which says what could stand in the word's place, to a window over a table
of word vectors, which says what the text around it is about.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from gensim_ext import frozen, kernel
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.records import Array, Record

from .vectors import project
from .view import ModelView

HCT_FIELD = "sense_vectors"
_ADJACENT_LENGTH = 0.7  # Of each adjacent token's part, so that the two count as much as a window.


@dataclass(frozen=True, eq=False)
class Window(Record):
    """A table with a row for each word, and how it is read around a use.

    Attributes:
        codes, scales: their product is the table. Windows read its rows at random, and bytes keep
            most of them in the processor's cache.
        weights: of the neighbouring topic words, by their distance.
        attention: how strongly neighbours that are related to the word outweigh the rest. This
            keeps the passing subject of a text from deciding.
        adjacent: the leading columns that are also read for the token before the word, and for
            the one after. If there are any, rows for JTW's fillers follow the words'.
    """

    codes: Annotated[np.ndarray, Array(np.int8, "rows", None)]
    scales: Annotated[np.ndarray, Array(np.float32, "rows", low=0)]
    weights: Annotated[np.ndarray, Array(np.float32, None, low=0)]
    attention: float
    adjacent: int = 0

    def __post_init__(self) -> None:
        if not (0 <= self.attention <= 10 and 0 <= self.adjacent <= self.codes.shape[1]):
            raise ValueError("its window is out of range")

    @property
    def width(self) -> int:
        return self.codes.shape[1] + 2 * self.adjacent

    @cached
    def _lengths(self) -> np.ndarray:
        return np.linalg.norm(self.codes.astype(np.float32), axis=1).clip(1)

    @cached
    def _leading(self) -> np.ndarray:
        """Each row's leading columns, and zeros last for an unknown token."""
        rows = np.pad(self.codes[:, : self.adjacent], ((0, 1), (0, 0))).astype(np.float32)
        return unit(rows) * np.float32(_ADJACENT_LENGTH)

    def parts(self, view: ModelView, rows: np.ndarray) -> list[np.ndarray]:
        table = self.codes, self.scales, self._lengths, self.weights
        arrays = map(frozen, (view.text.tokens, rows, *view.bounds(rows), *table))
        parts = [_rescale(_window_sums(*arrays, self.attention, view.num_words))]
        if self.adjacent:
            parts += list(self._leading[view.neighbours(rows, np.array([-1, 1])).T.clip(-1)])
        return parts


@dataclass(frozen=True, eq=False)
class Space(Record):
    """Unit vectors that join a `window`'s parts to a mapped field of JTW's `Encoding`.

    Attributes:
        field: "slot"; over an encoder "inputs"; "mean" for a JTW that has neither. The HCT paper's
            method takes `HCT_FIELD` as it is, with no map and no window.
        matrix, shift, length: the field's map, and the length that its result is given.
    """

    field: str
    width: int
    matrix: Annotated[np.ndarray | None, Array(np.float32, "mapped", None)] = None
    shift: Annotated[np.ndarray | None, Array(np.float32, "mapped")] = None
    length: float = 1.0
    window: Window | None = None

    def __post_init__(self) -> None:
        mapped = 0 if self.matrix is None or self.shift is None else len(self.matrix)
        width = mapped + (0 if self.window is None else self.window.width)
        if self.field != HCT_FIELD and (
            self.field not in ("slot", "inputs", "mean") or not 0 < width == self.width
        ):
            raise ValueError(f"it reads {self.field!r} into {width} of {self.width} dimensions")

    def points(self, view: ModelView, rows: np.ndarray) -> np.ndarray:
        """Return float32 (rows, width), with zeros for a word that has no context."""
        if self.field == HCT_FIELD:
            return np.ascontiguousarray(_checked(view.sense_vectors(rows), self.width), np.float32)
        parts = [] if self.window is None else self.window.parts(view, rows)
        if self.matrix is not None and self.shift is not None:
            states = _checked(view.encoded(rows, self.field), self.matrix.shape[1])
            mapped = project(np.ascontiguousarray(states), self.matrix, self.shift)
            parts.append(_rescale(mapped, self.length))
        points = _rescale(np.hstack(parts))
        if self.field != "inputs" and getattr(view.jtw, "input_width", None) is None:
            points[view.amounts(rows) == 0] = 0
        return points


def _rescale(rows: np.ndarray, length: float = 1.0) -> np.ndarray:
    """Give each row this length, in place: `unit` would make two copies of every token's."""
    rows *= np.float32(length) / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-12)[:, None]
    return rows


def _checked(vectors: np.ndarray, width: int) -> np.ndarray:
    if vectors.shape[1] != width:
        raise ValueError(
            f"The vectors have {vectors.shape[1]} dimensions, but these senses were induced with "
            f"{width}. Use the models that they were induced with."
        )
    return vectors


@kernel(fastmath=True)
def _window_sums(
    tokens: np.ndarray,
    rows: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    codes: np.ndarray,
    scales: np.ndarray,
    lengths: np.ndarray,
    weights: np.ndarray,
    attention: float,
    num_words: int,
) -> np.ndarray:
    """Return the sum of the neighbours' vectors for each row, from `lows` to `highs`.

    The d-th topic word away has the weight `weights[d - 1] * exp(attention * cosine)`, by its
    cosine with the row's word. Repeats of that word are left out: they say nothing of its sense.
    """
    sums = np.zeros((len(rows), codes.shape[1]), np.float32)
    own = np.zeros(codes.shape[1], np.float32)
    for index, row in enumerate(rows):
        pivot = tokens[row]
        for column in range(len(own)):
            own[column] = codes[pivot, column] * np.float32(attention) / lengths[pivot]
        for step in (-1, 1):
            other, distance = row + step, 0
            while lows[index] <= other < highs[index] and distance < len(weights):
                word, other = tokens[other], other + step
                distance += 0 <= word < num_words
                if 0 <= word < num_words and word != pivot:
                    overlap = np.float32(0)
                    for column in range(len(own)):
                        overlap += own[column] * np.float32(codes[word, column])
                    weight = weights[distance - 1] * scales[word] * np.exp(overlap / lengths[word])
                    for column in range(len(own)):
                        sums[index, column] += weight * np.float32(codes[word, column])
    return sums
