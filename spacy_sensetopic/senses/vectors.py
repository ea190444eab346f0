"""Operations on rows of float32 points."""

import numpy as np

from gensim_ext.runtime.lanes import padded, padded_empty
from gensim_ext.runtime.vectors import unit


def project(rows: np.ndarray, matrix: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Return `rows @ matrix.T + shift`. BLAS would round a row differently in another batch."""
    from ..jtw.kernels import dense

    result, layer = padded_empty(len(rows), len(matrix)), padded(np.vstack([matrix.T, shift]))
    dense(layer, rows, False, -np.inf, np.inf, result)
    return np.ascontiguousarray(result[:, : len(matrix)])


def group_means(points: np.ndarray, labels: np.ndarray, groups: int = 0) -> np.ndarray:
    """Return each group's mean point, float32 (groups, width); zeros for an empty one."""
    members = (labels == np.arange(max(groups, labels.max(initial=0) + 1))[:, None]).astype(
        np.float32
    )
    return members / members.sum(axis=1, keepdims=True).clip(1) @ points.astype(np.float32)


def quantized(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 codes and a float32 scale for each row, whose product is about `rows`."""
    scales = (np.abs(rows).max(axis=1, initial=0) / 127).astype(np.float32)
    return np.rint(rows / np.maximum(scales, 1e-30)[:, None]).astype(np.int8), scales


def flatten(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Project onto the senses' two main axes. Two senses have one; the points give the other."""
    points = points - points.mean(axis=0)
    present, labels = np.unique(labels, return_inverse=True)
    centres = group_means(points, labels, len(present))
    between = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2]
    axes = list(between[: min(len(present) - 1, 2)])
    while len(axes) < 2:
        rest = points - sum(np.outer(points @ axis, axis) for axis in axes)
        axis = rest[0]
        for _ in range(5):  # Power iteration.
            axis = unit(rest.T @ (rest @ axis))
        axes.append(axis)
    return points @ np.transpose(axes)
