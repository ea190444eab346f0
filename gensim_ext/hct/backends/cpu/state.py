"""What the sampling kernels are given, in the named tuples that numba can take."""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled import kernel


class ShardArrays(NamedTuple):
    """A `Shard`, flattened."""

    tokens: np.ndarray
    offsets: np.ndarray
    ordered: bool
    assignments: np.ndarray
    weights: np.ndarray
    first_token: int


class SweepConstants(NamedTuple):
    """What holds still for a sweep: its random key, α and n_k (topics,), and the `Rule`."""

    key: np.uint64
    alpha: np.ndarray
    sizes: np.ndarray
    eta: float
    gamma: float
    window: int
    strength: float


class CountTable(NamedTuple):
    """The word-topic counts, and what the sparse kernel keeps up to date beside them.

    Attributes:
        counts: int32 (words, topics), with rows padded to whole cache lines.
        shares: int32 (topics,), α_k / (n_k + Vη) in units of `share_unit`. In fixed point, sums
            of them follow the changes exactly, whatever their order.
        word_mass: int64 (words,), `counts @ shares`. For the other kernels it has no rows.
        word_topics: each word's set of topics (see `bits`), which may include some with no count.
    """

    counts: np.ndarray
    shares: np.ndarray
    share_unit: float
    word_mass: np.ndarray
    word_topics: np.ndarray


@kernel(_nrt=False, forceinline=True)
def pack_move(word: int, old: int, new: int) -> np.int64:
    """Return one token's change of topic as one number."""
    return np.int64(word) << 32 | np.int64(old) << 16 | np.int64(new)


@kernel(_nrt=False, forceinline=True)
def unpack_move(move: int) -> tuple[np.uint32, np.uint16, np.uint16]:
    """Return (word, old topic, new topic), unsigned so that they index without a test for sign."""
    return np.uint32(move >> 32), np.uint16(move >> 16), np.uint16(move)
