"""Encoding tokens on the CPU, without torch."""

from dataclasses import dataclass

import numpy as np

from gensim_ext.runtime.lanes import padded, padded_empty

from .kernels import (
    LOG_SIGMA_LIMIT,
    LOG_WEIGHT_LIMIT,
    add_neighbours,
    add_rows,
    dense,
    pool_windows,
    pooling_scratch,
    write_exp,
    write_softmax,
)
from .parameters import Weights
from .settings import JTWSettings
from .windows import COMMON_PIVOT, Windows

# Tokens whose intermediate rows stay in the processor's cache together.
_BLOCK = 1024
_LAYERS = ("hidden", "topic", "topic_hidden", "slot_output", "slot_linear")


@dataclass(frozen=True, eq=False)
class Encoding:
    """The posterior of each token, as float32 arrays with a row for every input token.

    Attributes:
        mean: (N, D), the contextual vector μ.
        sigma: (N, D), the standard deviation σ.
        topics: (N, K), the topic distribution ζ at the mean (Equation 6).
        slot: (N, D), the mean with the word itself hidden. Only the slot recipe has it.
        inputs: over an encoder, the vectors that it gave.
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
        self._layers["topic"][-1, weights["topic"].shape[1] :] = -np.inf
        correction, log_sigma = np.hsplit(weights["posterior"], [-settings.vector_size])
        self._layers |= {"correction": padded(correction), "log_sigma": padded(log_sigma)}
        if "neighbours" in weights:
            self._lay_out_slots(weights["slot_hidden"], weights["neighbours"])

    def _lay_out_slots(self, layer: np.ndarray, table: np.ndarray) -> None:
        """Work out once what each neighbour adds to the slot network's units, from each side."""
        size, sides = self._settings.vector_size, 2 * self._settings.neighbours
        self._layers["slot_hidden"] = padded(np.vstack([layer[:size], layer[-1]]))
        self._products = padded_empty(sides * len(table), layer.shape[1])
        table, parts = np.array(table), np.split(layer[size:-1], sides)
        for part, out in zip(parts, np.split(self._products, sides), strict=True):
            dense(padded(np.pad(part, ((0, 1), (0, 0)))), table, False, -np.inf, np.inf, out)

    def __call__(self, windows: Windows) -> Encoding:
        """Return the posterior q(z | pivot, window) of Section 3.2, and ζ at its mean."""
        settings, weights, count = self._settings, self._weights, len(windows.pivots)
        found, recipe, size = Encoding.empty(count, weights), settings.recipe, settings.vector_size
        tables = self._tables if windows.tables is None else _lay_out(windows.tables)
        rule = weights["distance"], weights["gains"], settings.bag_size, recipe == "paper"
        room = np.split(padded_empty(3 * min(count, _BLOCK), size), 3)
        scratch = pooling_scratch(room[0].shape[1], settings.reach, settings.bag_size)
        for start in range(0, count, _BLOCK):
            rows = slice(start, start + _BLOCK)
            pivots, vectors = windows.pivots[rows], room[0][: count - start]
            hidden, bags = room[1][: len(pivots) if recipe == "slot" else 0], room[2]
            places = windows.known, pivots, windows.gaps[rows]
            pool_windows(places, tables, rule, scratch, (vectors, hidden, bags))
            if windows.near is not None and found.slot is not None:
                slotted = np.flatnonzero(pivots != COMMON_PIVOT)
                values = self._slots(windows.near[rows][slotted], bags[: len(slotted)])
                for out in (vectors, hidden):
                    add_rows(slotted, values, out, settings.bag_size, size)
                found.slot[rows] = hidden[:, :size]
            units = self._apply("hidden", vectors, 0.0)
            if recipe != "slot":
                dense(self._layers["correction"], units, recipe == "bag", -np.inf, np.inf, vectors)
            found.mean[rows] = vectors[:, :size]
            log_sigma = self._apply("log_sigma", units, -LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)
            write_exp(log_sigma, found.sigma[rows])
            if recipe == "paper":
                vectors = self._apply("topic_hidden", vectors, 0.0)
            write_softmax(self._apply("topic", vectors), found.topics[rows])
        return found

    def _apply(
        self, name: str, rows: np.ndarray, low: float = -np.inf, high: float = np.inf
    ) -> np.ndarray:
        out = padded_empty(len(rows), self._layers[name].shape[1])
        dense(self._layers[name], rows, False, low, high, out)
        return out

    def _slots(self, near: np.ndarray, bags: np.ndarray) -> np.ndarray:
        """The slot network."""
        layer, values = self._layers["slot_hidden"], self._apply("slot_linear", bags)
        units = padded_empty(len(bags), layer.shape[1])
        add_neighbours(near.astype(np.int32, copy=False), self._products, units)
        dense(layer, bags, True, 0.0, np.inf, units)
        dense(self._layers["slot_output"], units, True, -np.inf, np.inf, values)
        return values


def _lay_out(tables: Weights) -> tuple[np.ndarray, ...]:
    context = tables["context"]
    weights = np.exp(np.minimum(context[:, -1], np.float32(LOG_WEIGHT_LIMIT)))
    pivot, vectors = padded(tables["pivot"]), padded(context[:, :-1])
    return pivot, vectors if "neighbours" in tables else pivot, vectors, weights
