"""Kernels on rows of float32 features."""

import numpy as np

from gensim_ext import kernel


@kernel(fastmath=True)
def dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@kernel(fastmath=True)
def add_scaled(total: np.ndarray, row: np.ndarray, weight: np.float32) -> None:
    for index in range(len(total)):
        total[index] += weight * row[index]


@kernel(fastmath=True)
def normalize(rows: np.ndarray) -> np.ndarray:
    """Scale rows to unit length in place and return them. A row of zeros stays as it is."""
    for index in range(len(rows)):
        row = rows[index]
        scale = np.float32(1) / max(np.sqrt(dot(row, row)), np.float32(1e-12))
        for column in range(len(row)):
            row[column] *= scale
    return rows


@kernel(fastmath=True)
def best_row(
    point: np.ndarray, weights: np.ndarray, biases: np.ndarray, low: int, high: int
) -> int:
    """Return the row from `low` to `high` with the greatest `weights[row] · point + bias`."""
    best, best_score = low, np.float32(-1e30)
    for row in range(low, high):
        score = dot(point, weights[row]) + biases[row]
        if score > best_score:
            best, best_score = row, score
    return best


@kernel
def classify(
    points: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
) -> np.ndarray:
    """Return each point's best among its word's rows, `starts[word]` onwards, counted from 0."""
    numbers = np.empty(len(points), np.int16)
    for index, word in enumerate(words):
        low, high = starts[word], starts[word + 1]
        numbers[index] = best_row(points[index], weights, biases, low, high) - low
    return numbers


@kernel
def group_sums(
    points: np.ndarray, labels: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's summed points, (groups, width), and its size, (groups,)."""
    sums = np.zeros((groups, points.shape[1]), np.float32)
    sizes = np.zeros(groups, np.int64)
    for index in range(len(points)):
        add_scaled(sums[labels[index]], points[index], np.float32(1))
        sizes[labels[index]] += 1
    return sums, sizes


@kernel(fastmath=True)
def window_sums(
    tokens: np.ndarray,
    offsets: np.ndarray,
    positions: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Return the unit-length sum of the table's rows around each position, within its document.

    `weights[d - 1]` weighs a neighbour at distance d. Repeats of the word itself are left out:
    they say nothing about its sense.
    """
    sums = np.zeros((len(positions), table.shape[1]), np.float32)
    reach = len(weights)
    for index, position in enumerate(positions):
        document = np.searchsorted(offsets, position, "right") - 1
        low = max(offsets[document], position - reach)
        for other in range(low, min(offsets[document + 1], position + reach + 1)):
            if tokens[other] != tokens[position]:
                add_scaled(sums[index], table[tokens[other]], weights[abs(other - position) - 1])
    return normalize(sums)


@kernel
def project(rows: np.ndarray, matrix: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Return `rows @ matrix.T + shift`. BLAS would round a row differently in another batch."""
    result = np.empty((len(rows), len(matrix)), np.float32)
    for index in range(len(rows)):
        for column in range(len(matrix)):
            result[index, column] = dot(rows[index], matrix[column]) + shift[column]
    return result
