"""The encoder's forward pass for the CPU, a token at a time, so that no row depends on its batch.

network.py has the same arithmetic in torch.
"""

import numpy as np

from gensim_ext import kernel

# Everything but the assumption that numbers are finite.
FAST = {"contract", "reassoc", "nsz", "arcp", "afn"}
LOG_SIGMA_LIMIT = 8.0
LOG_WEIGHT_LIMIT = 20.0
NORM_FLOOR = 1e-6


@kernel(fastmath=FAST, inline="always")
def _dense(layer: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to `vector @ layer[:-1] + layer[-1]`, four rows a pass to spare stores."""
    rows, columns = layer.shape[0] - 1, layer.shape[1]
    for column in range(columns):
        out[column] = layer[rows, column]
    for row in range(0, rows - 3, 4):
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        for column in range(columns):
            out[column] += (a * layer[row, column] + b * layer[row + 1, column]) + (
                c * layer[row + 2, column] + d * layer[row + 3, column]
            )
    for row in range(rows - rows % 4, rows):
        for column in range(columns):
            out[column] += vector[row] * layer[row, column]


@kernel(fastmath=FAST)
def pool_windows(
    known: np.ndarray,
    pivots: np.ndarray,
    gaps: np.ndarray,
    pivot: np.ndarray,
    context: np.ndarray,
    distance: np.ndarray,
    gains: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write each token's pivot vector plus the direction of its weighted window to `out`.

    `known` lists the rows of `context` for the known tokens. Token i has row `pivots[i]` of `pivot`
    (-1 for none); its neighbours are `known[a:b]` before it and `known[c:d]` after it, where
    a, b, c, d = gaps[i].
    """
    size, reach = pivot.shape[1], len(distance) - 1
    own, total = np.empty(size, np.float32), np.empty(size, np.float32)
    for token in range(len(pivots)):
        word = pivots[token]
        for column in range(size):
            own[column] = pivot[word, column] if word >= 0 else np.float32(0)
            total[column] = 0
        first, before, after, last = gaps[token, 0], gaps[token, 1], gaps[token, 2], gaps[token, 3]
        for place in range(max(first, before - reach), min(last, after + reach)):
            other = known[place]
            if other == word or before <= place < after:
                continue
            likeness = np.float32(0)
            for column in range(size):
                likeness += own[column] * context[other, column]
            score = min(context[other, size] + gains[2] * likeness, np.float32(LOG_WEIGHT_LIMIT))
            weight = distance[before - place if place < before else place - after + 1]
            weight *= np.exp(score)
            for column in range(size):
                total[column] += weight * context[other, column]
        square = np.float32(0)
        for column in range(size):
            square += total[column] * total[column]
        scale = gains[1] / max(np.sqrt(square), np.float32(NORM_FLOOR))
        for column in range(size):
            out[token, column] = gains[0] * own[column] + scale * total[column]


@kernel(fastmath=FAST)
def apply_heads(
    hidden: np.ndarray,
    posterior: np.ndarray,
    topic: np.ndarray,
    mean: np.ndarray,
    log_sigma: np.ndarray,
    logits: np.ndarray,
) -> None:
    """Turn the pooled rows in `mean` into μ, and write log σ and ζ's logits less their maximum."""
    size, num_topics = mean.shape[1], logits.shape[1]
    limit = np.float32(LOG_SIGMA_LIMIT)
    vector = np.empty(size, np.float32)
    units = np.empty(hidden.shape[1], np.float32)
    moments = np.empty(posterior.shape[1], np.float32)
    scores = np.empty(topic.shape[1], np.float32)
    for token in range(len(mean)):
        for column in range(size):
            vector[column] = mean[token, column]
        _dense(hidden, vector, units)
        for column in range(len(units)):
            units[column] = max(units[column], np.float32(0))
        _dense(posterior, units, moments)
        for column in range(size):
            vector[column] += moments[column]
            mean[token, column] = vector[column]
        for column in range(size):
            log_sigma[token, column] = min(max(moments[size + column], -limit), limit)
        _dense(topic, vector, scores)
        top = scores[0]
        for column in range(num_topics):
            top = max(top, scores[column])
        for column in range(num_topics):
            # The floor keeps exp out of the slow subnormal range.
            logits[token, column] = max(scores[column] - top, np.float32(-60))


@kernel
def find_gaps(tokens: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Place each token among the known tokens: (N, 4), the `gaps` of `pool_windows`."""
    gaps = np.empty((len(tokens), 4), np.int64)
    seen = 0
    for document in range(len(offsets) - 1):
        first = seen
        for token in range(offsets[document], offsets[document + 1]):
            gaps[token, 0], gaps[token, 1] = first, seen
            seen += tokens[token] >= 0
            gaps[token, 2] = seen
        for token in range(offsets[document], offsets[document + 1]):
            gaps[token, 3] = seen
    return gaps


@kernel(fastmath=FAST)
def add_rows(ids: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> None:
    """Add each row to `totals[id]`, in order, skipping the id -1."""
    for index in range(len(ids)):
        if ids[index] >= 0:
            total, row = totals[ids[index]], rows[index]
            for column in range(len(row)):
                total[column] += row[column]
