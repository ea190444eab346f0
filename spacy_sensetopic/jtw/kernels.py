"""The encoder's forward pass for the CPU. Every token gets the same arithmetic in any batch.

network.py has the same equations in torch. Tables and layers here are `lanes.padded`.
"""

import numpy as np

from gensim_ext import kernel
from gensim_ext.runtime.lanes import (
    LANES,
    clip,
    exp,
    fetch,
    fma,
    largest,
    load,
    load_edge,
    maximum,
    splat,
    store,
    store_edge,
    total,
)

from .windows import COMMON_PIVOT

LOG_SIGMA_LIMIT = 8.0
LOG_WEIGHT_LIMIT = 15.0  # Of a word's weight and of its attention. Their squared sum is finite.
NORM_FLOOR = 1e-6
_LOG_FLOOR = -60.0  # Keeps exp, and products of its results, out of the slow subnormal range.
_WORDS_AHEAD = 3  # By which fetching a word's rows runs ahead of the window.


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


@kernel(inline="always")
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


@kernel(inline="always")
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
    last = count - 1
    for i in range(0, count, 4):  # Four at once share the word's own row.
        r0, r1 = others[i], others[min(i + 1, last)]
        r2, r3 = others[min(i + 2, last)], others[min(i + 3, last)]
        a = b = c = d = splat(0.0)
        for column in range(0, context.shape[1], LANES):
            own = load(query, word, column)
            a, b = fma(own, load(context, r0, column), a), fma(own, load(context, r1, column), b)
            c, d = fma(own, load(context, r2, column), c), fma(own, load(context, r3, column), d)
        shares[1, i], shares[1, i + 1] = total(a), total(b)
        shares[1, i + 2], shares[1, i + 3] = total(c), total(d)
    for i in range(0, count, LANES):
        logs = clip(splat(gain) * load(shares, 1, i), splat(_LOG_FLOOR), splat(LOG_WEIGHT_LIMIT))
        store(shares, 0, i, load(shares, 0, i) * exp(logs))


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
    width, reach = out.shape[1], len(distance) - 1
    others, shares = np.empty(2 * reach, np.uint32), np.zeros((2, 2 * reach + LANES), np.float32)
    sums, mask = np.zeros((1, width), np.float32), np.ones((2, width), np.float32)
    mask[0, bag_size:] = 0
    filled = count = summed = 0  # `summed` leading columns of `sums` hold this window's plain bag.
    for token in range(len(pivots)):
        word = pivots[token]
        first, before, after, last = gaps[token, 0], gaps[token, 1], gaps[token, 2], gaps[token, 3]
        if word >= 0:
            soon = known[min(after + _WORDS_AHEAD, len(known) - 1)] if len(known) else 0
            later = known[min(after + reach + _WORDS_AHEAD, len(known) - 1)] if len(known) else 0
            fetch(word_weights.reshape(1, -1), 0, later)
            for column in range(0, width, LANES):
                fetch(pivot, soon, column)
                fetch(context, later, column)

        # The tokens between two topic words have one window.
        same = token > 0 and word < 0 and pivots[token - 1] < 0 and gaps[token - 1, 1] == before
        if not (same and gaps[token - 1, 0] == first and gaps[token - 1, 3] == last):
            count = summed = 0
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

        slotted = len(hidden) > 0 and word != COMMON_PIVOT
        wanted = width if slotted else bag_size if word < 0 and not plain else 0
        if summed < wanted:
            _weighted_sum(context, others, shares, count, sums, 0, wanted)
            summed = wanted
        if slotted:
            _direction(sums, mask, 1, np.float32(1), bags, filled)
            filled += 1
        if len(hidden):
            _direction(sums, mask, 0, gains[1], hidden, token)

        if plain:
            _weighted_sum(context, others, shares, count, out, token, width)
        elif word < 0 and len(hidden):
            for column in range(0, width, LANES):
                store(out, token, column, load(hidden, token, column))
        else:
            if word >= 0:
                _attend(query, word, context, others, count, gains[2], shares)
                _weighted_sum(context, others, shares, count, sums, 0, bag_size)
            _direction(sums, mask, 0, gains[1], out, token)
        for column in range(0, width if word >= 0 else 0, LANES):
            own = fma(splat(gains[0]), load(pivot, word, column), load(out, token, column))
            store(out, token, column, own)


@kernel
def add_neighbours(
    near: np.ndarray, table: np.ndarray, layers: np.ndarray, ready: np.ndarray, out: np.ndarray
) -> None:
    """Set `out` to the sum over the sides of `table[near[:, side]] @ layers[side, :-1]`.

    `ready` (sides × R, width) has those products for the table's first R rows.
    """
    sides, width = near.shape[1], out.shape[1]
    common = len(ready) // sides
    places, rare = np.empty(len(near), np.int64), np.empty((len(near), table.shape[1]), np.float32)
    products = np.empty((len(near), width), np.float32)
    for token in range(len(near)):
        for column in range(0, width, LANES):
            summed = splat(0.0)
            for side in range(sides):
                if near[token, side] < common:
                    summed += load(ready, side * common + near[token, side], column)
            store(out, token, column, summed)
    for side in range(sides):
        count = 0
        for token in range(len(near)):
            places[count] = token
            count += near[token, side] >= common
        for index in range(count):
            for column in range(0, table.shape[1], LANES):
                store_edge(rare, index, column, load_edge(table, near[places[index], side], column))
        dense(layers[side], rare, False, -np.inf, np.inf, products[:count])
        for index in range(count):
            for column in range(0, width, LANES):
                summed = load(out, places[index], column) + load(products, index, column)
                store(out, places[index], column, summed)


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
                a, e = a + load(out, t0, left), e + load(out, t0, right)
                b, f = b + load(out, t1, left), f + load(out, t1, right)
                c, g = c + load(out, t2, left), g + load(out, t2, right)
                d, h = d + load(out, t3, left), h + load(out, t3, right)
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
def write_exp(logs: np.ndarray, out: np.ndarray) -> None:
    """Set the unpadded `out` to exp(`logs`)."""
    for row in range(len(out)):
        for column in range(0, out.shape[1], LANES):
            store_edge(out, row, column, exp(load(logs, row, column)))


@kernel
def write_softmax(logits: np.ndarray, out: np.ndarray) -> None:
    """Set the unpadded `out` to the softmax of as many columns of `logits`, which it overwrites."""
    padding = np.zeros((2, logits.shape[1]), np.float32)  # What to add to it, and to multiply by.
    padding[0, out.shape[1] :], padding[1, : out.shape[1]] = -np.inf, 1
    columns = range(0, out.shape[1], LANES)
    for row in range(len(out)):
        top, summed = splat(-np.inf), splat(0.0)
        for column in columns:
            top = maximum(load(logits, row, column) + load(padding, 0, column), top)
        top = splat(largest(top))
        for column in columns:
            shifted = clip(load(logits, row, column) - top, splat(_LOG_FLOOR), splat(0.0))
            values = exp(shifted) * load(padding, 1, column)
            store(logits, row, column, values)
            summed += values
        scale = splat(np.float32(1) / total(summed))
        for column in columns:
            store_edge(out, row, column, scale * load(logits, row, column))


@kernel
def add_rows(ids: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> None:
    """Add each row to `totals[id]`, in order."""
    for index in range(len(ids)):
        word = ids[index]
        for column in range(rows.shape[1]):
            totals[word, column] += rows[index, column]
