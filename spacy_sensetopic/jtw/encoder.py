"""Encoding tokens on the CPU, without torch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gensim_ext.runtime.lanes import padded, padded_empty

from .kernels import (
    LOG_SIGMA_LIMIT,
    LOG_WEIGHT_LIMIT,
    add_neighbours,
    add_to_columns,
    dense,
    pool_windows,
    write_exp,
    write_softmax,
)
from .parameters import Weights
from .settings import NEIGHBOURS, JTWSettings
from .windows import COMMON_PIVOT, Windows

# Tokens whose intermediate rows stay in the processor's cache together.
_BLOCK = 512
_LAYERS = ("hidden", "topic", "topic_hidden", "slot_output", "slot_linear")
# What the most frequent neighbours add to the slot network's units is worked out once, in so many
# floats. With the default sizes that is 2,700 of them, which are four in five of a text's tokens.
_READY_FLOATS = 1 << 21


@dataclass(frozen=True, eq=False)
class Encoding:
    """The posterior of each token, as float32 arrays with a row for every input token.

    Attributes:
        mean: (N, D), the contextual vector μ.
        sigma: (N, D), the standard deviation σ.
        topics: (N, K), the topic distribution ζ at the mean (Equation 6).
        slot: (N, D), the mean with the word itself hidden. Only the slot recipe has it.
        inputs: over a front end, the vectors that it gave.
    """

    mean: np.ndarray
    sigma: np.ndarray
    topics: np.ndarray
    slot: np.ndarray | None = None
    inputs: np.ndarray | None = None

    @classmethod
    def empty(cls, count: int, weights: Weights) -> "Encoding":
        """Return room for `count` tokens of the model with these `weights`."""
        size, topics = len(weights["topic"]) - 1, weights["topic"].shape[1]
        widths = (size, size, topics, size) if "neighbours" in weights else (size, size, topics)
        return cls(*(np.empty((count, width), np.float32) for width in widths))

    def arrays(self) -> list[np.ndarray]:
        """Return the encoder's own outputs, in the order above."""
        return [self.mean, self.sigma, self.topics, *([] if self.slot is None else [self.slot])]


class CPUEncoder:
    """The encoder's arrays, laid out for the kernels. Threads may share one."""

    def __init__(self, weights: Weights, settings: JTWSettings) -> None:
        self._weights, self._settings = weights, settings
        self._tables = _lay_out(weights) if "pivot" in weights else ()
        self._layers = {name: padded(weights[name]) for name in _LAYERS if name in weights}
        correction, log_sigma = np.hsplit(weights["posterior"], [-settings.vector_size])
        self._layers |= {"correction": padded(correction), "log_sigma": padded(log_sigma)}
        if "neighbours" in weights:
            self._lay_out_slots(weights["slot_hidden"], weights["neighbours"])

    def _lay_out_slots(self, layer: np.ndarray, table: np.ndarray) -> None:
        """Cut the slot network's first layer into the bag's part and each side's."""
        size, sides = self._settings.vector_size, 2 * NEIGHBOURS
        self._layers["slot_hidden"] = padded(np.vstack([layer[:size], layer[-1]]))
        parts = np.pad(np.split(layer[size:-1], sides), ((0, 0), (0, 1), (0, 0)))  # No bias.
        layers = padded(parts.reshape(-1, layer.shape[1])).reshape(*parts.shape[:2], -1)
        table = np.array(table, order="C")
        ready = padded_empty(
            sides * min(len(table), _READY_FLOATS // layers[:, 0].size), layer.shape[1]
        )
        for side, products in zip(layers, np.split(ready, sides), strict=True):
            dense(side, table, False, -np.inf, np.inf, products)
        self._neighbours = table, layers, ready

    def __call__(self, windows: Windows) -> Encoding:
        """Return the posterior q(z | pivot, window) of Section 3.2, and ζ at its mean."""
        found, recipe = Encoding.empty(len(windows.pivots), self._weights), self._settings.recipe
        size = self._settings.vector_size
        for rows, vectors, hidden in self._pooled_blocks(windows):
            units = self._apply("hidden", vectors, 0.0)
            if found.slot is None:
                dense(self._layers["correction"], units, recipe == "bag", -np.inf, np.inf, vectors)
            else:
                found.slot[rows] = hidden[:, :size]
            found.mean[rows] = vectors[:, :size]
            log_sigma = self._apply("log_sigma", units, -LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)
            write_exp(log_sigma, found.sigma[rows])
            if recipe == "paper":
                vectors = self._apply("topic_hidden", vectors, 0.0)
            write_softmax(self._apply("topic", vectors), found.topics[rows])
        return found

    def pool(self, windows: Windows) -> np.ndarray:
        """Return (N, D), what the layers that give σ and ζ start from."""
        size = self._settings.vector_size
        pooled = np.empty((len(windows.pivots), size), np.float32)
        for rows, vectors, _ in self._pooled_blocks(windows):
            pooled[rows] = vectors[:, :size]
        return pooled

    def _apply(
        self, name: str, rows: np.ndarray, low: float = -np.inf, high: float = np.inf
    ) -> np.ndarray:
        out = padded_empty(len(rows), self._layers[name].shape[1])
        dense(self._layers[name], rows, False, low, high, out)
        return out

    def _pooled_blocks(self, windows: Windows) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield some rows, and their pooled vectors with the word shown and with it hidden."""
        settings, weights = self._settings, self._weights
        tables = self._tables if windows.tables is None else _lay_out(windows.tables)
        rule = weights["distance"], weights["gains"], settings.bag_size, settings.recipe == "paper"
        count, width = len(windows.pivots), tables[0].shape[1]
        shown = padded_empty(min(count, _BLOCK), width)
        hidden, bags = np.split(
            padded_empty(0 if windows.near is None else 2 * len(shown), width), 2
        )
        for start in range(0, count, _BLOCK):
            rows = slice(start, start + _BLOCK)
            pivots, outputs = (
                windows.pivots[rows],
                (shown[: count - start], hidden[: count - start]),
            )
            pool_windows(windows.known, pivots, windows.gaps[rows], *tables, *rule, *outputs, bags)
            if windows.near is not None:
                slotted = np.flatnonzero(pivots != COMMON_PIVOT)
                values = self._slots(windows.near[rows][slotted], bags[: len(slotted)])
                for out in outputs:
                    add_to_columns(values, slotted, settings.bag_size, settings.vector_size, out)
            yield rows, *outputs

    def _slots(self, near: np.ndarray, bags: np.ndarray) -> np.ndarray:
        """The slot network."""
        layer, values = self._layers["slot_hidden"], self._apply("slot_linear", bags)
        units = padded_empty(len(bags), layer.shape[1])
        add_neighbours(near.astype(np.int32, copy=False), *self._neighbours, units)
        dense(layer, bags, True, 0.0, np.inf, units)
        dense(self._layers["slot_output"], units, True, -np.inf, np.inf, values)
        return values


def _lay_out(tables: Weights) -> tuple[np.ndarray, ...]:
    context = tables["context"]
    weights = np.exp(np.minimum(context[:, -1], np.float32(LOG_WEIGHT_LIMIT)))
    pivot, vectors = padded(tables["pivot"]), padded(context[:, :-1])
    return pivot, vectors if "neighbours" in tables else pivot, vectors, weights
