"""The model's arrays by name: what the encoders read, training moves and a Bundle stores.

V words, F fillers, D dimensions, K topics, H hidden units, W the width of an encoder's vectors. A
dense layer's bias is its last row; a decoder table's bias is its last column.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from gensim_ext import Bundle
from gensim_ext.storage.records import Array

from .settings import JTWSettings

Weights: TypeAlias = dict[str, np.ndarray]

# Tables with a row for each word, of which a minibatch touches few.
WORD_TABLES = ("pivot", "context", "output", "beta", "neighbours")
# The rows of "neighbours": these two, the fillers, and then the words, so that words can be added.
UNKNOWN_ROW, EDGE_ROW, FIRST_FILLER_ROW = 0, 1, 2
_DISTANCE_DECAY = 0.5
# The paper's initial variance is 0.1.
_RANDOM_SCALE = 0.1**0.5
# Gives the slot network's units inputs of about unit variance.
_SLOT_SCALE = 0.2


class NamedArrays(Array):
    """How a `Record` saves a dict of float32 arrays, whose values lie within ± `limit`."""

    def __init__(self, limit: float = np.inf) -> None:
        self.limit = limit

    def write(self, bundle: Bundle, name: str, value: Weights) -> None:
        bundle.add(name, Bundle(name, {}, value))

    def read(self, bundle: Bundle, name: str, sizes: dict[str, int]) -> Weights:
        part, bounds = bundle.part(name), (-self.limit, self.limit)
        return {
            k: np.array(part.array(k, np.float32, a.shape, *bounds)) for k, a in part.arrays.items()
        }


class Sizes(NamedTuple):
    """What the corpus decides of the arrays' shapes. `width` is an encoder's, if there is one."""

    words: int
    topics: int
    width: int | None = None
    fillers: int = 0


def shapes(settings: JTWSettings, sizes: Sizes) -> dict[str, tuple[int, ...]]:
    """Return the shape of each array."""
    size, hidden = settings.vector_size, settings.hidden_size
    found = {
        # The scale of the pivot and of its context, and the attention to neighbours like the pivot.
        "gains": (3,),
        "distance": (settings.reach + 1,),  # The weight of a neighbour that far away.
        "hidden": (size + 1, hidden),
        "posterior": (hidden + 1, 2 * size),  # The mean or a correction to it, then log σ.
        "topic": (size + 1, sizes.topics),  # Equation 6.
        "beta": (sizes.words, sizes.topics + 1),  # Equation 7.
    }
    if sizes.width is None:
        found |= {
            "pivot": (sizes.words, size),
            "context": (sizes.words, size + 1),  # The last column is the word's log weight.
            "output": (sizes.words, size + 1),  # Equation 5.
        }
    else:
        found |= {
            "input_mean": (sizes.width,),
            "pivot_map": (sizes.width, size),
            "context_map": (sizes.width, size),
            "pivot_decoder": (size + 1, sizes.width),  # Equation 11.
            "context_decoder": (sizes.topics + 1, sizes.width),
        }
    if settings.recipe == "paper":
        found["topic_hidden"] = (size + 1, size)
    if settings.recipe == "slot":
        units, rest = settings.slot_units, size - settings.bag_size
        found |= {
            "posterior": (hidden + 1, size),  # log σ alone.
            "neighbours": (FIRST_FILLER_ROW + sizes.fillers + sizes.words, settings.neighbour_size),
            "slot_hidden": (size + 2 * settings.neighbours * settings.neighbour_size + 1, units),
            "slot_output": (units + 1, rest),
            "slot_linear": (size + 1, rest),
        }
    return found


def fixed_arrays(settings: JTWSettings) -> set[str]:
    """Return the names of the arrays that training leaves alone."""
    fixed = {"distance", "input_mean"}
    if settings.recipe == "paper":
        fixed.add("gains")
    if settings.recipe == "slot":
        # The ELBO would make the word louder than its context, which hides its senses.
        fixed |= {"gains", "pivot", "context"} if settings.init == "warm" else {"gains"}
    return fixed


def random_weights(settings: JTWSettings, sizes: Sizes, seed: int) -> Weights:
    """Return the paper's random start, which the warm start then overwrites in part."""
    rng = np.random.default_rng([seed, 0])
    weights = {
        name: rng.standard_normal(shape, np.float32) * np.float32(_RANDOM_SCALE)
        for name, shape in shapes(settings, sizes).items()
    }
    # The encoder starts smaller, or σ = exp(log σ) would start far out of range.
    for name in ("pivot", "context", "hidden", "posterior", "pivot_map", "context_map"):
        if name in weights:
            weights[name] /= np.float32(_RANDOM_SCALE * settings.vector_size**0.5)
    if settings.recipe == "slot":
        weights["neighbours"] /= np.float32(_RANDOM_SCALE * settings.neighbour_size**0.5)
        weights["slot_hidden"] *= np.float32(_SLOT_SCALE / _RANDOM_SCALE)
        weights["slot_hidden"][-1] = weights["slot_output"][:] = weights["slot_linear"][:] = 0
    decay = 0 if settings.recipe == "paper" else _DISTANCE_DECAY
    weights["distance"] = np.arange(settings.reach + 1, dtype=np.float32).clip(1) ** -decay
    weights["gains"] = np.array([1, 1, 0], np.float32)
    return weights
