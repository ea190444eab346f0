"""Kernels on rows of float32 features."""

import numpy as np

from gensim_ext import kernel
from gensim_ext.runtime.lanes import padded, padded_empty

from ..jtw.kernels import dense


@kernel(fastmath=True)
def dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@kernel(fastmath=True)
def normalize(rows: np.ndarray) -> np.ndarray:
    """Scale rows to unit length in place and return them. A row of zeros stays as it is."""
    for index in range(len(rows)):
        scale = np.float32(1) / (np.sqrt(dot(rows[index], rows[index])) + np.float32(1e-20))
        for column in range(rows.shape[1]):
            rows[index, column] *= scale
    return rows


@kernel(fastmath=True)
def best_row(point: np.ndarray, weights: np.ndarray, biases: np.ndarray) -> int:
    """Return the first row with the greatest `weights[row] · point + biases[row]`."""
    best, best_score = 0, np.float32(-1e30)
    for row in range(len(weights)):
        score = np.float32(0)
        for column in range(len(point)):
            score += point[column] * weights[row, column]
        if score + biases[row] > best_score:
            best, best_score = row, score + biases[row]
    return best


@kernel(fastmath=True)
def classify(
    points: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    sharpness: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's best among its word's rows, `starts[word]` onwards, counted from 0.

    With it comes its lead in probability over the second best, in a softmax of the scores times
    the point's `sharpness`.
    """
    numbers, leads = np.empty(len(points), np.int16), np.empty(len(points), np.float32)
    scores = np.empty(len(weights), np.float32)
    for index, word in enumerate(words):
        low, high = starts[word], starts[word + 1]
        best = low
        for row in range(low, high):
            scores[row] = dot(points[index], weights[row]) + biases[row]
            if scores[row] > scores[best]:
                best = row
        total, second = 1.0, 0.0
        for row in range(low, high):
            if row != best:
                odds = np.exp(sharpness[index] * (scores[row] - scores[best]))
                total, second = total + odds, max(second, odds)
        numbers[index], leads[index] = best - low, (1 - second) / total
    return numbers, leads


@kernel
def group_sums(
    points: np.ndarray, labels: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's summed points, (groups, width), and its size, (groups,)."""
    sums = np.zeros((groups, points.shape[1]), np.float32)
    sizes = np.zeros(groups, np.int64)
    for index in range(len(points)):
        total, point = sums[labels[index]], points[index]
        for column in range(len(point)):
            total[column] += point[column]
        sizes[labels[index]] += 1
    return sums, sizes


def project(rows: np.ndarray, matrix: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Return `rows @ matrix.T + shift`. BLAS would round a row differently in another batch."""
    result, layer = padded_empty(len(rows), len(matrix)), padded(np.vstack([matrix.T, shift]))
    dense(layer, rows, False, -np.inf, np.inf, result)
    return np.ascontiguousarray(result[:, : len(matrix)])


@kernel(fastmath=True)
def summed_rows(table: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Return the unit-length sum of the table's rows for each row of `ids`, in which -1 is none."""
    sums = np.zeros((len(ids), table.shape[1]), np.float32)
    for index in range(len(ids)):
        for row in ids[index]:
            for column in range(table.shape[1] * (row >= 0)):
                sums[index, column] += table[row, column]
    return normalize(sums)


def quantized(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 codes and a float32 scale for each row, whose product is about `rows`."""
    scales = (np.abs(rows).max(axis=1, initial=0) / 127).astype(np.float32)
    return np.rint(rows / np.maximum(scales, 1e-30)[:, None]).astype(np.int8), scales
