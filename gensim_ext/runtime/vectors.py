"""Two operations on rows of vectors that several models share."""

import numpy as np


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1; a zero row stays zero."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def whitening(
    scatter: np.ndarray, power: float, floor: float, *, symmetric: bool = False
) -> np.ndarray:
    """Return the map (D, D) that divides each principal axis by its spread to `power`.

    At 0 it only rotates, and at 1 all axes become equal. The widest axis is the first column,
    unless `symmetric` turns the result back to the original axes. A variance counts as at least
    `floor` times the largest, so that rounding errors are not blown up.
    """
    variances, axes = np.linalg.eigh(scatter)
    relative = np.maximum(variances / max(variances[-1], 1e-12), floor)
    scaled = axes * relative ** (-power / 2)
    return scaled @ axes.T if symmetric else scaled[:, ::-1]
