"""The vectors by which a word's uses are clustered and assigned.

JTW's slot is its decoder's state with the word hidden. The scores of all words for that place are
linear in it, so two uses have like slots when the same words could replace them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from gensim_ext import Bundle, progress, thread_runner
from gensim_ext.runtime.vectors import whitening

from .clustering import coherence
from .source import ModelView, SenseCorpus
from .vectors import group_sums, normalize, project
from .window import WindowSpace

FIELDS = ("slot", "inputs", "mean")
ROWS_AT_ONCE = 20_000  # Uses whose vectors a thread holds.
_BACKGROUND = 30_000  # Uses that the map is estimated from.
_MAX_WIDTH = 256  # DistilBERT's further axes gained on SemCor what they lost on TWSI.
_WHITENING = 0.5  # Half way: a corpus's few broad subjects then hide no finer differences.
_VARIANCE_FLOOR = 1e-3
_LEAST_SPREAD = 0.3  # Below it, uses differ by little more than rounding and noise.


@dataclass(frozen=True, eq=False)
class ModelSpace:
    """A field of JTW's `Encoding`, centred, half whitened and scaled to unit length.

    Attributes:
        field: "slot"; over a pretrained encoder "inputs"; "mean" for a JTW that has neither.
        matrix, shift: float32 (width, the field's width) and (width,), the map.
        spread: over an encoder, 1 minus the usual cosine between two uses of one word. It is the
            yardstick for the distance between senses, so that one threshold serves every encoder.
    """

    field: str
    matrix: np.ndarray
    shift: np.ndarray
    spread: float | None

    @classmethod
    def build(cls, source: SenseCorpus, seed: int, workers: int) -> "ModelSpace":
        field, size = field_of(source.jtw), len(source.known.tokens)
        positions = np.random.default_rng(seed).choice(size, min(_BACKGROUND, size), replace=False)
        (states,) = read_at(source, positions, [lambda view, at: view.encoded(at, field)], workers)
        states = states.astype(np.float32)
        centre = states.mean(axis=0)
        scatter = ((states - centre).T @ (states - centre)).astype(np.float64)
        axes = whitening(scatter, _WHITENING, _VARIANCE_FLOOR)[:, :_MAX_WIDTH]
        matrix = np.ascontiguousarray(axes.T, np.float32)
        words, labels = np.unique(source.known.tokens[positions], return_inverse=True)
        points = normalize((states - centre) @ matrix.T)
        sums, sizes = group_sums(points, labels.astype(np.int32), len(words))
        repeated = [coherence(*pair) for pair in zip(sums, sizes, strict=True) if pair[1] > 1]
        spread = 1 - np.average(repeated, weights=sizes[sizes > 1]) if repeated else 1
        return cls(
            field,
            matrix,
            -matrix @ centre,
            max(float(spread), _LEAST_SPREAD) if field == "inputs" else None,
        )

    @property
    def width(self) -> int:
        return len(self.matrix)

    def points(self, view: ModelView, rows: np.ndarray) -> np.ndarray:
        """Return unit vectors, (rows, width); zeros for a word with no context."""
        states = view.encoded(rows, self.field)
        if states.shape[1] != self.matrix.shape[1]:
            raise ValueError(
                f"JTW's vectors have {states.shape[1]} dimensions, but these senses were induced "
                f"with {self.matrix.shape[1]}. Use the JTW model that they were induced with."
            )
        points = normalize(project(np.ascontiguousarray(states), self.matrix, self.shift))
        if self.field != "inputs":
            points[view.amounts(rows) == 0] = 0
        return points

    def to_bundle(self) -> Bundle:
        meta = {"field": self.field, "spread": self.spread}
        return Bundle("sense-map", meta, {"matrix": self.matrix, "shift": self.shift})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "ModelSpace":
        field, spread = bundle.value("field", str), bundle.value("spread", (float, type(None)))
        if field not in FIELDS or not (spread is None or 0 < spread <= 1):
            raise bundle.damaged(f"it reads {field!r} with a spread of {spread}")
        matrix = bundle.array("matrix", np.float32, (None, None))
        return cls(field, matrix, bundle.array("shift", np.float32, (len(matrix),)), spread)


@dataclass(frozen=True)
class TopicSpace:
    """The HCT paper's features: its sense vectors as they are, compared by distance."""

    width: int

    def points(self, view: ModelView, rows: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(view.sense_vectors(rows), np.float32)


Space: TypeAlias = ModelSpace | TopicSpace | WindowSpace
RowReader: TypeAlias = Callable[[ModelView, np.ndarray], np.ndarray]


def field_of(jtw: Any) -> str:
    """Return the field of this model's `Encoding` that says most about a use."""
    if jtw.input_width is not None:
        return "inputs"
    return "slot" if jtw.settings.recipe == "slot" else "mean"


def read_at(
    source: SenseCorpus, positions: np.ndarray, readers: Sequence[RowReader], workers: int
) -> list[np.ndarray]:
    """Return each reader's rows for these topic words, as float16."""
    order = np.argsort(positions)
    rising = positions[order]

    def read(first: int, end: int, span: slice) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        view = source.view(first, end)
        rows = view.places[rising[span] - source.known.offsets[first]]
        for low in range(0, len(rows), ROWS_AT_ONCE):
            part = rows[low : low + ROWS_AT_ONCE]
            found = [reader(view, part).astype(np.float16) for reader in readers]
            yield order[span][low : low + ROWS_AT_ONCE], found

    outputs: list[np.ndarray] = []
    calls = list(source.batches(rising))
    for parts in in_waves(lambda *call: list(read(*call)), calls, workers, "Reading uses"):
        for indices, found in parts:
            outputs = outputs or [np.empty((len(order), *f.shape[1:]), np.float16) for f in found]
            for output, rows in zip(outputs, found, strict=True):
                output[indices] = rows
    return outputs


def in_waves(
    function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], workers: int, description: str
) -> Iterator[Any]:
    """Yield the calls' results in order. Short waves keep the bar moving and Ctrl-C quick."""
    bar = progress(total=len(calls), description=description, unit="block")
    # BLAS's own threads would spin on the cores that ours need.
    with bar, thread_runner(workers) as run, threadpool_limits(1, "blas"):
        for first in range(0, len(calls), 4 * workers):
            results = run(function, calls[first : first + 4 * workers])
            bar.update(len(results))
            yield from results
