"""The model's arrays by name: what NumPy encodes with, torch trains, and a Bundle stores.

V words, D dimensions, K topics, H hidden units, W the width of a front end's vectors. A dense
layer's bias is its last row; a decoder table's bias is its last column.
"""

from typing import TypeAlias

import numpy as np

from .settings import JTWSettings

Weights: TypeAlias = dict[str, np.ndarray]

# Tables with a row for each word, of which a minibatch touches few.
WORD_TABLES = ("pivot", "context", "output", "beta")
# Constants of the encoder, which training leaves alone.
FIXED = ("distance", "input_mean")
_DISTANCE_DECAY = 0.5
# The paper's initial variance is 0.1.
_RANDOM_SCALE = 0.1**0.5


def shapes(
    settings: JTWSettings, num_terms: int, num_topics: int, width: int | None
) -> dict[str, tuple[int, ...]]:
    """Return the shape of each array, for a model over words or over a front end."""
    size, hidden = settings.vector_size, settings.hidden_size
    shared = {
        # The scale of the pivot and of its context, and the attention to neighbours like the pivot.
        "gains": (3,),
        "distance": (settings.reach + 1,),  # The weight of a neighbour that far away.
        "hidden": (size + 1, hidden),
        "posterior": (hidden + 1, 2 * size),  # A correction to the mean, then log σ.
        "topic": (size + 1, num_topics),  # Equation 6.
        "beta": (num_terms, num_topics + 1),  # Equation 7.
    }
    if width is None:
        return shared | {
            "pivot": (num_terms, size),
            "context": (num_terms, size + 1),  # The last column is the word's log weight.
            "output": (num_terms, size + 1),  # Equation 5.
        }
    return shared | {
        "input_mean": (width,),
        "pivot_map": (width, size),
        "context_map": (width, size),
        "pivot_decoder": (size + 1, width),  # Equation 11.
        "context_decoder": (num_topics + 1, width),
    }


def random_weights(
    settings: JTWSettings, num_terms: int, num_topics: int, width: int | None, seed: int
) -> Weights:
    """Return the paper's random start, which the warm start then overwrites in part."""
    rng = np.random.default_rng([seed, 0])
    weights = {
        name: rng.standard_normal(shape, np.float32) * np.float32(_RANDOM_SCALE)
        for name, shape in shapes(settings, num_terms, num_topics, width).items()
    }
    # The encoder starts smaller, or σ = exp(log σ) would start far out of range.
    for name in ("pivot", "context", "hidden", "posterior", "pivot_map", "context_map"):
        if name in weights:
            weights[name] /= np.float32(_RANDOM_SCALE * settings.vector_size**0.5)
    distances = np.maximum(np.arange(settings.reach + 1), 1)
    weights["distance"] = (distances**-_DISTANCE_DECAY).astype(np.float32)
    weights["gains"] = np.array([1, 1, 0], np.float32)
    return weights


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1; a zero row stays zero."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
