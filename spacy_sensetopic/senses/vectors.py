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
        numbers[index] = best_row(points[index], weights[low:high], biases[low:high])
    return numbers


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


@kernel(fastmath=True)
def window_sums(
    tokens: np.ndarray,
    offsets: np.ndarray,
    positions: np.ndarray,
    documents: np.ndarray,
    codes: np.ndarray,
    scales: np.ndarray,
    lengths: np.ndarray,
    weights: np.ndarray,
    attention: float,
) -> np.ndarray:
    """Return the unit-length sum of the neighbours' rows at each position, within its document.

    Word w's row is `scales[w] * codes[w]`, and `lengths[w]` is the length of `codes[w]`. At the
    distance d it has the weight `weights[d - 1] * exp(attention * cosine)`, by its cosine with the
    word at the position. Repeats of that word are left out: they say nothing about its sense.
    """
    sums = np.zeros((len(positions), codes.shape[1]), np.float32)
    own = np.zeros(codes.shape[1], np.float32)
    for index in range(len(positions)):
        position, document = positions[index], documents[index]
        pivot = tokens[position]
        for column in range(len(own)):
            own[column] = codes[pivot, column] * np.float32(attention) / lengths[pivot]
        low = max(offsets[document], position - len(weights))
        for other in range(low, min(offsets[document + 1], position + len(weights) + 1)):
            word = tokens[other]
            if word != pivot:
                overlap = np.float32(0)
                for column in range(len(own)):
                    overlap += own[column] * np.float32(codes[word, column])
                weight = weights[abs(other - position) - 1] * scales[word]
                weight *= np.exp(overlap / lengths[word])
                for column in range(codes.shape[1]):
                    sums[index, column] += weight * np.float32(codes[word, column])
    return normalize(sums)


@kernel
def project(rows: np.ndarray, matrix: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Return `rows @ matrix.T + shift`. BLAS would round a row differently in another batch."""
    result = np.empty((len(rows), len(matrix)), np.float32)
    for index in range(len(rows)):
        for column in range(len(matrix)):
            result[index, column] = dot(rows[index], matrix[column]) + shift[column]
    return result
