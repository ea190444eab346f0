"""The encoder's forward pass for the CPU. Every token gets the same arithmetic in any batch.

network.py has the same equations in torch. Tables and layers here are `lanes.padded`.
"""

import numpy as np

from gensim_ext import kernel

from .lanes import LANES, clip, fma, load, splat, store, total

LOG_SIGMA_LIMIT = 8.0
LOG_WEIGHT_LIMIT = 20.0
NORM_FLOOR = 1e-6
# Tokens that go through a dense layer together, sharing each load of its weights.
_GROUP = 4


@kernel
def find_gaps(tokens: np.ndarray, offsets: np.ndarray, gaps: np.ndarray) -> None:
    """Place each token among the known tokens, in `gaps` (N, 4); see `encoder.Windows`."""
    seen = 0
    for document in range(len(offsets) - 1):
        first = seen
        for token in range(offsets[document], offsets[document + 1]):
            gaps[token, 0], gaps[token, 1] = first, seen
            seen += tokens[token] >= 0
            gaps[token, 2] = seen
        for token in range(offsets[document], offsets[document + 1]):
            gaps[token, 3] = seen


@kernel
def pool_windows(
    known: np.ndarray,
    pivots: np.ndarray,
    gaps: np.ndarray,
    pivot: np.ndarray,
    context: np.ndarray,
    log_weights: np.ndarray,
    distance: np.ndarray,
    gains: np.ndarray,
    others: np.ndarray,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write each token's pivot vector plus the direction of its weighted window to `out`.

    `others` and `shares` are room for one window's rows and weights.
    """
    width, reach, zero = out.shape[1], len(distance) - 1, splat(0.0)
    for token in range(len(pivots)):
        word = pivots[token]
        first, before, after, last = gaps[token, 0], gaps[token, 1], gaps[token, 2], gaps[token, 3]
        same_gap = token > 0 and gaps[token - 1, 0] == first and gaps[token - 1, 3] == last
        if word < 0 and same_gap and pivots[token - 1] < 0 and gaps[token - 1, 1] == before:
            for column in range(0, width, LANES):
                store(out, token, column, load(out, token - 1, column))
            continue

        count = 0
        for place in range(max(first, before - reach), min(last, after + reach)):
            other = known[place]
            if other == word or before <= place < after:
                continue
            likeness = zero
            if word >= 0:
                for column in range(0, width, LANES):
                    likeness = fma(
                        load(pivot, word, column), load(context, other, column), likeness
                    )
            others[count] = other
            shares[0, count] = log_weights[other] + gains[2] * total(likeness)
            shares[1, count] = distance[before - place if place < before else place - after + 1]
            count += 1
        for index in range(count):
            shares[1, index] *= np.exp(min(shares[0, index], np.float32(LOG_WEIGHT_LIMIT)))

        squares = zero
        for column in range(0, width, LANES):
            summed = zero
            for index in range(count):
                summed = fma(splat(shares[1, index]), load(context, others[index], column), summed)
            squares = fma(summed, summed, squares)
            store(out, token, column, summed)
        scale = splat(gains[1] / max(np.sqrt(total(squares)), np.float32(NORM_FLOOR)))
        for column in range(0, width, LANES):
            own = fma(splat(gains[0]), load(pivot, word, column), zero) if word >= 0 else zero
            store(out, token, column, fma(scale, load(out, token, column), own))


@kernel
def dense(
    layer: np.ndarray, rows: np.ndarray, residual: bool, low: float, high: float, out: np.ndarray
) -> None:
    """Set `out` to `rows @ layer[:-1] + layer[-1]`, plus `out` itself if `residual`, clipped."""
    size, end, lows, highs = len(layer) - 1, len(out) - 1, splat(low), splat(high)
    for t0 in range(0, len(out), _GROUP):
        t1, t2, t3 = min(t0 + 1, end), min(t0 + 2, end), min(t0 + 3, end)
        for column in range(0, out.shape[1], LANES):
            a = b = c = d = load(layer, size, column)
            if residual:
                one = splat(1.0)
                a, b = fma(one, load(out, t0, column), a), fma(one, load(out, t1, column), b)
                c, d = fma(one, load(out, t2, column), c), fma(one, load(out, t3, column), d)
            for index in range(size):
                weights = load(layer, index, column)
                a = fma(splat(rows[t0, index]), weights, a)
                b = fma(splat(rows[t1, index]), weights, b)
                c = fma(splat(rows[t2, index]), weights, c)
                d = fma(splat(rows[t3, index]), weights, d)
            store(out, t0, column, clip(a, lows, highs))
            store(out, t1, column, clip(b, lows, highs))
            store(out, t2, column, clip(c, lows, highs))
            store(out, t3, column, clip(d, lows, highs))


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
