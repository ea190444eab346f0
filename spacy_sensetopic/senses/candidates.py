"""Kernels that choose a word's possible substitutes, and weigh them in its uses.

Every word of the vocabulary passes through them. As many small NumPy calls, they kept a second
thread waiting for the interpreter.
"""

import numpy as np

from gensim_ext import kernel
from gensim_ext.runtime.lanes import LANES, exp, load, maximum, splat, store

from ..jtw.kernels import dense
from .vectors import dot

_HALVINGS = 60  # Enough for probabilities, most of which are nearly 0.
_STEM = 3  # Letters that two forms of a word share at least.
_LEAST_LOGIT = -30.0  # Lower ones give subnormal numbers, which are slow.


@kernel
def _count_above(values: np.ndarray, bound: np.float32) -> int:
    count = np.int32(0)
    for place in range(len(values)):
        count = np.int32(count + (values[place] > bound))
    return int(count)


@kernel
def top_places(values: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` largest values, which are cosines or probabilities.

    It finds their bound by bisection, since counting is far faster than partitioning. Of values
    that are equal but for rounding, the earlier ones win.
    """
    low, high, above = np.float32(-2), np.float32(2), 0  # `above` counts those over `high`.
    for _ in range(_HALVINGS):
        middle = (low + high) / np.float32(2)
        found = _count_above(values, middle)
        low, high, above = (middle, high, above) if found > count else (low, middle, found)
        if found == count:
            break
    places, size, spare = np.empty(min(count, len(values)), np.int64), 0, count - above
    for place in range(len(values)):
        if values[place] > high or (spare > 0 and values[place] > low):
            places[size], size, spare = place, size + 1, spare - (values[place] <= high)
    return places[:size]


@kernel
def choose_candidates(
    word: int,
    promise: np.ndarray,
    count: int,
    pool: np.ndarray,
    letters: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:
    """Return the `count` most promising places in the pool, less the word and its inflections.

    Those are told by spelling alone, in any language: they differ at most from the shorter one's
    last letter on. Word w is spelled `letters[starts[w]:starts[w + 1]]`.
    """
    places, kept = top_places(promise, count), 0
    own = letters[starts[word] : starts[word + 1]]
    for place in places:
        other = letters[starts[pool[place]] : starts[pool[place] + 1]]
        shorter, shared = min(len(own), len(other)), 0
        while shared < shorter and own[shared] == other[shared]:
            shared += 1
        if pool[place] != word and shared < max(_STEM, shorter - 1):
            places[kept], kept = place, kept + 1
    return places[:kept]


@kernel(fastmath=True)
def weigh_candidates(
    places: np.ndarray,
    outputs: np.ndarray,
    biases: np.ndarray,
    slots: np.ndarray,
    shares: np.ndarray,
    temperature: float,
) -> tuple[np.ndarray, float]:
    """Give each use a distribution over the candidates, and return the means that `shares` weigh.

    The second result is the variety: the mean squared Hellinger distance between two uses.

    Args:
        places, biases: (C,), the candidates' rows in `outputs`, and what to add to their logits.
        slots: (uses, D).
        shares: (S, uses), for S means.
    """
    uses, width = slots.shape
    layer = np.zeros((width + 1, (uses // LANES + 1) * LANES), np.float32)
    rows = np.empty((len(places), width), np.float32)
    for column in range(width):
        for use in range(uses):
            layer[column, use] = slots[use, column]
    for row, place in enumerate(places):
        for column in range(width):
            rows[row, column] = outputs[place, column]
    odds = np.empty((len(places), layer.shape[1]), np.float32)  # A column for each use.
    totals = np.empty((1, layer.shape[1]), np.float32)
    dense(layer, rows, False, -np.inf, np.inf, odds)
    for column in range(0, uses, LANES):
        top, total = splat(-np.inf), splat(0.0)
        for row in range(len(odds)):
            logits = (load(odds, row, column) + splat(biases[row])) * splat(1 / temperature)
            store(odds, row, column, logits)
            top = maximum(logits, top)
        for row in range(len(odds)):
            values = exp(maximum(load(odds, row, column) - top, splat(_LEAST_LOGIT)))
            store(odds, row, column, values)
            total += values
        store(totals, 0, column, total)
    means, overlap = np.empty((len(shares), len(odds)), np.float32), 0.0
    for row in range(len(odds)):
        own, roots = odds[row, :uses], np.float32(0)
        for use in range(uses):
            own[use] /= totals[0, use]
            roots += np.sqrt(own[use])
        overlap += float(roots * roots)
        for sense in range(len(shares)):
            means[sense, row] = dot(shares[sense], own)
    return means, 1 - max((overlap - uses) / max(uses * (uses - 1), 1), 0.0)
