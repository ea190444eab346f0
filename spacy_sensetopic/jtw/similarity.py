"""The two comparisons of Section 3.5: cosine between means, and KL between Gaussians."""

import numpy as np

from gensim_ext.runtime.vectors import unit


def cosine(mean: np.ndarray, other_mean: np.ndarray) -> np.ndarray:
    """Return the cosine along the last axis; 0 where a vector is zero."""
    return (unit(mean) * unit(other_mean)).sum(axis=-1)


def gaussian_kl(
    mean: np.ndarray, sigma: np.ndarray, other_mean: np.ndarray, other_sigma: np.ndarray
) -> np.ndarray:
    """Return KL(first ‖ other) in nats for diagonal Gaussians, along the last axis."""
    ratio = np.square(sigma / other_sigma)
    gap = np.square((mean - other_mean) / other_sigma)
    return 0.5 * (ratio + gap - 1 - np.log(ratio)).sum(axis=-1)
