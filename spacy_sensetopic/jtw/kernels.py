"""The encoder's forward pass for the CPU. Every token gets the same arithmetic in any batch.

network.py has the same equations in torch. Tables and layers here are `lanes.padded`.
"""

import numpy as np

from gensim_ext import kernel
from gensim_ext.runtime.lanes import LANES, clip, fma, load, splat, store, total

from .windows import COMMON_PIVOT

LOG_SIGMA_LIMIT = 8.0
LOG_WEIGHT_LIMIT = 15.0  # Of a word's weight and of its attention. Their squared sum is finite.
NORM_FLOOR = 1e-6


@kernel(inline="always")
def _weighted_sum(
    table: np.ndarray,
    others: np.ndarray,
    shares: np.ndarray,
    count: int,
    out: np.ndarray,
    row: int,
    width: int,
) -> None:
    """Set `out[row, :width]` to the sum of the table's rows `others[:count]`, by their shares."""
    last = (width - 1) // LANES * LANES
    for c0 in range(0, width, 4 * LANES):  # Four sums at once, since each waits on its last step.
        c1, c2, c3 = min(c0 + LANES, last), min(c0 + 2 * LANES, last), min(c0 + 3 * LANES, last)
        a = b = c = d = splat(0.0)
        for index in range(count):
            share, other = splat(shares[index]), others[index]
            a, b = fma(share, load(table, other, c0), a), fma(share, load(table, other, c1), b)
            c, d = fma(share, load(table, other, c2), c), fma(share, load(table, other, c3), d)
        store(out, row, c0, a)
        store(out, row, c1, b)
        store(out, row, c2, c)
        store(out, row, c3, d)


@kernel(inline="always")
def _direction(
    sums: np.ndarray, mask: np.ndarray, part: int, gain: float, out: np.ndarray, row: int
) -> None:
    """Set `out[row]` to `sums[0]` times `mask[part]`, scaled to the length `gain`."""
    zero = squares = splat(0.0)
    for column in range(0, sums.shape[1], LANES):
        kept = fma(load(mask, part, column), load(sums, 0, column), zero)
        squares = fma(kept, kept, squares)
        store(out, row, column, kept)
    scale = splat(gain / max(np.sqrt(total(squares)), np.float32(NORM_FLOOR)))
    for column in range(0, sums.shape[1], LANES):
        store(out, row, column, fma(scale, load(out, row, column), zero))


@kernel
def pool_windows(
    known: np.ndarray,
    pivots: np.ndarray,
    gaps: np.ndarray,
    pivot: np.ndarray,
    query: np.ndarray,
    context: np.ndarray,
    word_weights: np.ndarray,
    distance: np.ndarray,
    gains: np.ndarray,
    bag_size: int,
    plain: bool,
    out: np.ndarray,
    hidden: np.ndarray,
    bags: np.ndarray,
) -> None:
    """Write each token's pivot vector plus the direction of its weighted bag to `out`.

    A word weighs more the more its context row is like the pivot's `query` row. The bag fills the
    first `bag_size` columns. With `plain` it is the paper's bare sum instead.
    Unless they have no rows, `hidden` gets the same for a hidden pivot, and `bags` the whole
    direction of that bag for each token but the common fillers.
    """
    width, reach, zero = out.shape[1], len(distance) - 1, splat(0.0)
    others = np.empty(2 * reach, np.int32)
    shares, likeness = np.empty(2 * reach, np.float32), np.empty(2 * reach, np.float32)
    sums, mask = np.zeros((1, width), np.float32), np.ones((2, width), np.float32)
    mask[0, bag_size:] = 0
    filled = 0
    for token in range(len(pivots)):
        word = pivots[token]
        first, before, after, last = gaps[token, 0], gaps[token, 1], gaps[token, 2], gaps[token, 3]
        same_gap = token > 0 and gaps[token - 1, 0] == first and gaps[token - 1, 3] == last
        slotted = len(hidden) > 0 and word != COMMON_PIVOT
        same_gap = same_gap and word < 0 and pivots[token - 1] < 0 and gaps[token - 1, 1] == before
        if same_gap and not slotted:
            for column in range(0, width, LANES):
                store(out, token, column, load(out, token - 1, column))
                if len(hidden):
                    store(hidden, token, column, load(out, token, column))
            continue

        count = 0
        for place in range(max(first, before - reach), min(last, after + reach)):
            other, apart = known[place], before - place if place < before else place - after + 1
            # A repeat of the pivot says nothing about its sense.
            if (plain or other != word) and not before <= place < after:
                others[count] = other
                shares[count] = distance[apart] * (np.float32(1) if plain else word_weights[other])
                count += 1
        if slotted:
            _weighted_sum(context, others, shares, count, sums, 0, width)
            _direction(sums, mask, 0, gains[1], hidden, token)
            _direction(sums, mask, 1, np.float32(1), bags, filled)
            filled += 1
        if word >= 0 and not plain:
            for index in range(count):
                product, other = zero, others[index]
                for column in range(0, width, LANES):
                    product = fma(load(query, word, column), load(context, other, column), product)
                likeness[index] = gains[2] * total(product)
            for index in range(count):
                shares[index] *= np.exp(min(likeness[index], np.float32(LOG_WEIGHT_LIMIT)))
        if plain:
            _weighted_sum(context, others, shares, count, out, token, width)
        else:
            _weighted_sum(context, others, shares, count, sums, 0, bag_size)
            _direction(sums, mask, 0, gains[1], out, token)
        for column in range(0, width, LANES):
            bag = load(out, token, column)
            if word >= 0:
                store(out, token, column, fma(splat(gains[0]), load(pivot, word, column), bag))
            elif len(hidden):
                store(hidden, token, column, bag)


@kernel(fastmath=True)
def gather_neighbours(table: np.ndarray, near: np.ndarray, start: int, out: np.ndarray) -> None:
    """Lay the table's rows `near` (N, R) side by side in `out`, from the column `start`."""
    size = table.shape[1]
    for row in range(len(near)):
        for side in range(near.shape[1]):
            source, target = table[near[row, side]], out[row, start + side * size :]
            for column in range(size):
                target[column] = source[column]


@kernel(fastmath=True)
def add_to_columns(
    values: np.ndarray, rows: np.ndarray, start: int, end: int, out: np.ndarray
) -> None:
    """Add the leading columns of `values` to `out[rows, start:end]`."""
    for index in range(len(rows)):
        source, target = values[index], out[rows[index], start:end]
        for column in range(len(target)):
            target[column] += source[column]


@kernel
def dense(
    layer: np.ndarray, rows: np.ndarray, residual: bool, low: float, high: float, out: np.ndarray
) -> None:
    """Set `out` to `rows @ layer[:-1] + layer[-1]`, plus `out` itself if `residual`, clipped.

    Four tokens and two vectors of columns go together, so that each load serves several sums.
    """
    size, end, lows, highs = len(layer) - 1, len(out) - 1, splat(low), splat(high)
    for t0 in range(0, len(out), 4):
        t1, t2, t3 = min(t0 + 1, end), min(t0 + 2, end), min(t0 + 3, end)
        for left in range(0, out.shape[1], 2 * LANES):
            right = min(left + LANES, out.shape[1] - LANES)
            a = b = c = d = load(layer, size, left)
            e = f = g = h = load(layer, size, right)
            if residual:
                one = splat(1.0)
                a, e = fma(one, load(out, t0, left), a), fma(one, load(out, t0, right), e)
                b, f = fma(one, load(out, t1, left), b), fma(one, load(out, t1, right), f)
                c, g = fma(one, load(out, t2, left), c), fma(one, load(out, t2, right), g)
                d, h = fma(one, load(out, t3, left), d), fma(one, load(out, t3, right), h)
            for index in range(size):
                u, v = load(layer, index, left), load(layer, index, right)
                x0, x1 = splat(rows[t0, index]), splat(rows[t1, index])
                x2, x3 = splat(rows[t2, index]), splat(rows[t3, index])
                a, b, c, d = fma(x0, u, a), fma(x1, u, b), fma(x2, u, c), fma(x3, u, d)
                e, f, g, h = fma(x0, v, e), fma(x1, v, f), fma(x2, v, g), fma(x3, v, h)
            for token, first, second in ((t0, a, e), (t1, b, f), (t2, c, g), (t3, d, h)):
                store(out, token, left, clip(first, lows, highs))
                store(out, token, right, clip(second, lows, highs))


@kernel
def subtract_maxima(logits: np.ndarray, size: int) -> None:
    """Shift each row so that the largest of its first `size` columns is 0."""
    for row in range(len(logits)):
        top = logits[row, 0]
        for column in range(size):
            top = max(top, logits[row, column])
        for column in range(0, logits.shape[1], LANES):
            shifted = fma(splat(top), splat(-1.0), load(logits, row, column))
            # The floor keeps exp out of the slow subnormal range.
            store(logits, row, column, clip(shifted, splat(-60.0), splat(0.0)))


@kernel(fastmath={"reassoc"})
def normalize_rows(rows: np.ndarray) -> None:
    """Divide each row by its sum."""
    for row in range(len(rows)):
        summed = np.float32(0)
        for column in range(rows.shape[1]):
            summed += rows[row, column]
        scale = np.float32(1) / summed
        for column in range(rows.shape[1]):
            rows[row, column] *= scale


@kernel
def add_rows(ids: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> None:
    """Add each row to `totals[id]`, in order."""
    for index in range(len(ids)):
        word = ids[index]
        for column in range(rows.shape[1]):
            totals[word, column] += rows[index, column]
