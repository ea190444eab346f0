"""Lexical substitution (Section 5.2): how well other words would stand in a token's place."""

from collections.abc import Callable

import numpy as np

from .encoder import Encoding, Windows
from .similarity import cosine


def score_substitutes(
    encoder: Callable[[Windows], Encoding],
    word_means: np.ndarray,
    windows: Windows,
    position: int,
    ids: np.ndarray,
) -> np.ndarray:
    """Return the cosine between the token's posterior mean and each candidate's word vector."""
    token = slice(position, position + 1)
    alone = windows._replace(pivots=windows.pivots[token], gaps=windows.gaps[token])
    return cosine(word_means[ids], encoder(alone).mean)
