"""Half whitening, which keeps a corpus's few broad subjects from hiding all finer differences."""

import numpy as np

_FLOOR = 1e-3


def whitener(points: np.ndarray, width: int, power: float = 0.5) -> np.ndarray:
    """Return a float32 map onto the points' `width` main axes, at most.

    Each axis is divided by its spread to this power: 0 only rotates, and 1 makes all axes equal.
    """
    values, axes = np.linalg.eigh((points.T @ points).astype(np.float64))
    values, axes = values[::-1][:width], axes[:, ::-1][:, :width]
    relative = np.maximum(values / max(values[0], 1e-12), _FLOOR)
    return np.ascontiguousarray(axes * relative ** (-power / 2), np.float32)
