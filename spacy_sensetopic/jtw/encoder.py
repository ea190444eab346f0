"""Encoding tokens on the CPU, without torch."""

from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from gensim_ext.runtime.lanes import padded, padded_empty

from . import kernels
from .kernels import LOG_SIGMA_LIMIT, LOG_WEIGHT_LIMIT, dense
from .parameters import Weights
from .settings import JTWSettings
from .windows import COMMON_PIVOT, Windows

# Tokens whose intermediate rows stay in the processor's cache together.
_BLOCK = 512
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
            # What each neighbour adds to the slot network's units, from each side.
            layer, size, self._products = weights["slot_hidden"], settings.vector_size, []
            self._layers["slot_hidden"] = padded(np.vstack([layer[:size], layer[-1]]))
            for part in np.split(layer[size:-1], 2 * settings.neighbours):
                unbiased = padded(np.pad(part, ((0, 1), (0, 0))))
                self._products.append(_apply(unbiased, np.array(weights["neighbours"])))

    def __call__(self, windows: Windows) -> Encoding:
        """Return the posterior q(z | pivot, window) of Section 3.2, and ζ at its mean."""
        settings, weights, layers = self._settings, self._weights, self._layers
        count = len(windows.pivots)
        found, recipe, size = Encoding.empty(count, weights), settings.recipe, settings.vector_size
        tables = self._tables if windows.tables is None else _lay_out(windows.tables)
        rule = weights["distance"], weights["gains"], settings.bag_size, recipe == "paper"
        room = np.split(padded_empty(3 * min(count, _BLOCK), size), 3)
        scratch = kernels.pooling_scratch(room[0].shape[1], settings.reach, settings.bag_size)
        for start in range(0, count, _BLOCK):
            rows = slice(start, start + _BLOCK)
            pivots, vectors = windows.pivots[rows], room[0][: count - start]
            hidden, bags = room[1][: len(pivots) if recipe == "slot" else 0], room[2]
            places = windows.known, pivots, windows.gaps[rows]
            kernels.pool_windows(places, tables, rule, scratch, (vectors, hidden, bags))
            if windows.near is not None and found.slot is not None:
                slotted = np.flatnonzero(pivots != COMMON_PIVOT)
                values = self._slots(windows.near[rows][slotted], bags[: len(slotted)])
                for out in (vectors, hidden):
                    kernels.add_rows(slotted, values, out, settings.bag_size, size)
                found.slot[rows] = hidden[:, :size]
            units = _apply(layers["hidden"], vectors, 0.0)
            if recipe != "slot":
                dense(layers["correction"], units, recipe == "bag", -np.inf, np.inf, vectors)
            found.mean[rows] = vectors[:, :size]
            log_sigma = _apply(layers["log_sigma"], units, -LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)
            kernels.write_exp(log_sigma, found.sigma[rows])
            if recipe == "paper":
                vectors = _apply(layers["topic_hidden"], vectors, 0.0)
            kernels.write_softmax(_apply(layers["topic"], vectors), found.topics[rows])
        return found

    def _slots(self, near: np.ndarray, bags: np.ndarray) -> np.ndarray:
        """The slot network."""
        sides = (table.take(ids, 0) for table, ids in zip(self._products, near.T, strict=True))
        units, values = reduce(iadd, sides), _apply(self._layers["slot_linear"], bags)
        dense(self._layers["slot_hidden"], bags, True, 0.0, np.inf, units)
        dense(self._layers["slot_output"], units, True, -np.inf, np.inf, values)
        return values


def _apply(layer: np.ndarray, rows: np.ndarray, low: float = -np.inf, high: float = np.inf) -> Any:
    out = np.empty((len(rows), layer.shape[1]), np.float32)
    dense(layer, rows, False, low, high, out)
    return out


def _lay_out(tables: Weights) -> tuple[np.ndarray, ...]:
    context = tables["context"]
    weights = np.exp(np.minimum(context[:, -1], np.float32(LOG_WEIGHT_LIMIT)))
    pivot, vectors = padded(tables["pivot"]), padded(context[:, :-1])
    return pivot, vectors if "neighbours" in tables else pivot, vectors, weights
