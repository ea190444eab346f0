"""The encoder's forward pass for the CPU, in which a token gets the same arithmetic in any batch.

network.py has the same equations in torch. Tables and layers here are `lanes.padded`.
"""

from typing import Any

import numpy as np

from gensim_ext import kernel
from gensim_ext.runtime.lanes import (
    LANES,
    clip,
    exp,
    fma,
    largest,
    load,
    maximum,
    padded_zeros,
    splat,
    store,
    store_edge,
    total,
)

from .windows import COMMON_PIVOT

Arrays = tuple[np.ndarray, ...]

LOG_SIGMA_LIMIT = 8.0
LOG_WEIGHT_LIMIT = 15.0  # Of a word's weight and of its attention. Their squared sum is finite.
NORM_FLOOR = 1e-6
LOG_FLOOR = -60.0  # Keeps exp, and products of its results, out of the slow subnormal range.


@kernel(forceinline=True, _nrt=False)
def _weighted_sum(
    table: np.ndarray,
    others: np.ndarray,
    shares: np.ndarray,
    count: int,
    out: np.ndarray,
    row: int,
    width: int,
) -> None:
    """Set `out[row, :width]` to the sum of the table's rows `others[:count]`, by `shares[0]`."""
    last = (width - 1) // LANES * LANES
    for c0 in range(0, width, 4 * LANES):  # Four sums at once, since each waits on its last step.
        c1, c2, c3 = min(c0 + LANES, last), min(c0 + 2 * LANES, last), min(c0 + 3 * LANES, last)
        a = b = c = d = splat(0.0)
        for index in range(count):
            share, other = splat(shares[0, index]), others[index]
            a, b = fma(share, load(table, other, c0), a), fma(share, load(table, other, c1), b)
            c, d = fma(share, load(table, other, c2), c), fma(share, load(table, other, c3), d)
        store(out, row, c0, a)
        store(out, row, c1, b)
        store(out, row, c2, c)
        store(out, row, c3, d)


@kernel(forceinline=True, _nrt=False)
def _direction(
    sums: np.ndarray, mask: np.ndarray, part: int, gain: float, out: np.ndarray, row: int
) -> None:
    """Set `out[row]` to `sums[0]` times `mask[part]`, scaled to the length `gain`."""
    squares = splat(0.0)
    for column in range(0, sums.shape[1], LANES):
        kept = load(mask, part, column) * load(sums, 0, column)
        squares = fma(kept, kept, squares)
    scale = splat(gain / max(np.sqrt(total(squares)), np.float32(NORM_FLOOR)))
    for column in range(0, sums.shape[1], LANES):
        kept = load(mask, part, column) * load(sums, 0, column)
        store(out, row, column, fma(scale, kept, splat(0.0)))  # Adding 0 turns -0 into 0.


@kernel(forceinline=True, _nrt=False)
def _attend(
    query: np.ndarray,
    word: int,
    context: np.ndarray,
    others: np.ndarray,
    count: int,
    gain: float,
    shares: np.ndarray,
) -> None:
    """Multiply `shares[0]` by exp(gain × the likeness of each of `others` to the word)."""
    for index in range(count):
        summed = splat(0.0)
        for column in range(0, context.shape[1], LANES):
            summed = fma(load(query, word, column), load(context, others[index], column), summed)
        shares[1, index] = total(summed)
    for i in range(0, count, LANES):
        logs = clip(splat(gain) * load(shares, 1, i), splat(LOG_FLOOR), splat(LOG_WEIGHT_LIMIT))
        store(shares, 0, i, load(shares, 0, i) * exp(logs))


def pooling_scratch(width: int, reach: int, bag_size: int) -> Arrays:
    """Room for a window's words, their shares and their sum, and masks of the bag and of all."""
    mask = (np.arange(width) < [[bag_size], [width]]).astype(np.float32)
    shares, sums = padded_zeros(2, 2 * reach + LANES), padded_zeros(1, width)
    return np.empty(2 * reach, np.uint32), shares, sums, mask


@kernel(_nrt=False)
def pool_windows(
    windows: Arrays, tables: Arrays, rule: tuple[Any, ...], scratch: Arrays, outputs: Arrays
) -> None:
    """Write each token's pivot vector plus the direction of its weighted bag to `out`.

    A word weighs more the more its context row is like the pivot's `query` row. The bag fills the
    first `bag_size` columns. With `plain` it is the paper's bare sum instead.
    Unless they have no rows, `hidden` gets the same for a hidden pivot, and `bags` the whole
    direction of that bag for each token but the common fillers.
    """
    (known, pivots, gaps), (out, hidden, bags) = windows, outputs
    pivot, query, context, word_weights = tables
    distance, gains, bag_size, plain = rule
    others, shares, sums, mask = scratch
    width, reach = out.shape[1], len(distance) - 1
    filled = 0
    for token in range(len(pivots)):
        word, count = pivots[token], 0
        first, before, after, last = gaps[token, 0], gaps[token, 1], gaps[token, 2], gaps[token, 3]
        for start, stop, centre in (
            (max(first, before - reach), before, before),
            (after, min(last, after + reach), after - 1),
        ):
            for place in range(start, stop):
                other, apart = np.uint32(known[np.uint64(place)]), abs(place - centre)
                weight = np.float32(1) if plain else word_weights[other]
                others[np.uint64(count)] = other
                shares[0, np.uint64(count)] = distance[np.uint64(apart)] * weight
                count += plain or other != word  # A repeat says nothing about its sense.

        if len(hidden):
            slotted = word != COMMON_PIVOT
            _weighted_sum(context, others, shares, count, sums, 0, width if slotted else bag_size)
            _direction(sums, mask, 0, gains[1], hidden, token)
            if slotted:
                _direction(sums, mask, 1, np.float32(1), bags, filled)
                filled += 1
        if plain:
            _weighted_sum(context, others, shares, count, out, token, width)
        else:
            if word >= 0:
                _attend(query, word, context, others, count, gains[2], shares)
            if word >= 0 or not len(hidden):
                _weighted_sum(context, others, shares, count, sums, 0, bag_size)
            _direction(sums, mask, 0, gains[1], out, token)
        for column in range(0, width if word >= 0 else 0, LANES):
            own = fma(splat(gains[0]), load(pivot, word, column), load(out, token, column))
            store(out, token, column, own)


@kernel(fastmath=True, _nrt=False)
def add_rows(ids: np.ndarray, rows: np.ndarray, totals: np.ndarray, start: int, end: int) -> None:
    """Add the leading columns of each row to `totals[id, start:end]`, in order."""
    for index in range(len(ids)):
        row, summed = rows[index], totals[ids[index], start:end]
        for column in range(len(summed)):
            summed[column] += row[column]


@kernel(_nrt=False)
def dense(
    layer: np.ndarray, rows: np.ndarray, residual: bool, low: float, high: float, out: np.ndarray
) -> None:
    """Set `out` to `rows @ layer[:-1] + layer[-1]`, plus `out` itself if `residual`, clipped.

    Six tokens go together: each load then serves six sums, which just fit AVX2's registers.
    """
    size, end, lows, highs = len(layer) - 1, len(out) - 1, splat(low), splat(high)
    for t0 in range(0, len(out), 6):
        t1, t2, t3 = min(t0 + 1, end), min(t0 + 2, end), min(t0 + 3, end)
        t4, t5 = min(t0 + 4, end), min(t0 + 5, end)
        for column in range(0, out.shape[1], LANES):
            a = b = c = d = e = f = load(layer, size, column)
            if residual:
                a, b = a + load(out, t0, column), b + load(out, t1, column)
                c, d = c + load(out, t2, column), d + load(out, t3, column)
                e, f = e + load(out, t4, column), f + load(out, t5, column)
            for index in range(size):
                row = load(layer, index, column)
                a, b = fma(splat(rows[t0, index]), row, a), fma(splat(rows[t1, index]), row, b)
                c, d = fma(splat(rows[t2, index]), row, c), fma(splat(rows[t3, index]), row, d)
                e, f = fma(splat(rows[t4, index]), row, e), fma(splat(rows[t5, index]), row, f)
            store(out, t0, column, clip(a, lows, highs))
            store(out, t1, column, clip(b, lows, highs))
            store(out, t2, column, clip(c, lows, highs))
            store(out, t3, column, clip(d, lows, highs))
            store(out, t4, column, clip(e, lows, highs))
            store(out, t5, column, clip(f, lows, highs))


@kernel(_nrt=False)
def write_exp(logs: np.ndarray, out: np.ndarray) -> None:
    """Set the unpadded `out` to exp(`logs`)."""
    for row in range(len(out)):
        for column in range(0, out.shape[1], LANES):
            store_edge(out, row, column, exp(load(logs, row, column)))


@kernel(_nrt=False)
def write_softmax(logits: np.ndarray, out: np.ndarray) -> None:
    """Set the unpadded `out` to the softmax of `logits`, which it overwrites. Padding is -inf."""
    columns = range(0, out.shape[1], LANES)
    for row in range(len(out)):
        top, summed = splat(-np.inf), splat(0.0)
        for column in columns:
            top = maximum(load(logits, row, column), top)
        top = splat(largest(top))
        for column in columns:
            shifted = clip(load(logits, row, column) - top, splat(LOG_FLOOR), splat(0.0))
            values = exp(shifted)
            store(logits, row, column, values)
            summed += values
        scale = splat(np.float32(1) / total(summed))
        for column in columns:
            store_edge(out, row, column, scale * load(logits, row, column))
