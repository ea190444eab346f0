"""Sets of topics as rows of bits: topic k is bit k % 64 of the uint64 block k // 64."""

from typing import Any

import numpy as np
from llvmlite import ir

from ....runtime.compiled import kernel, operation
from ....runtime.lanes import LANES, padded_zeros

BLOCK_TOPICS = 64


def topic_sets(rows: int, num_topics: int) -> np.ndarray:
    """Return `rows` empty sets, padded to a multiple of LANES blocks."""
    return padded_zeros(rows, -(-num_topics // BLOCK_TOPICS), np.uint64)


@kernel(_nrt=False)
def bit_of(topic: int) -> np.uint64:
    return np.uint64(1) << np.uint64(topic & (BLOCK_TOPICS - 1))


@kernel(_nrt=False)
def without_lowest(bits: np.uint64) -> np.uint64:
    return bits & (bits - np.uint64(1))


@operation("uint64", "uint64")
def lowest(builder: Any, bits: Any) -> Any:
    """Return the place of the lowest bit that is set."""
    return builder.cttz(bits, ir.IntType(1)(0))


@operation("uint64", "array", "array", "int64")
def overlapping_blocks(builder: Any, one: Any, other: Any, first: Any) -> Any:
    """Return a bit for each of the LANES blocks from `first` in which two sets share a topic."""
    blocks = ir.VectorType(ir.IntType(64), LANES)
    loaded = [
        builder.load(builder.bitcast(builder.gep(row.data, [first]), blocks.as_pointer()), align=8)
        for row in (one, other)
    ]
    overlaps = builder.icmp_unsigned("!=", builder.and_(*loaded), blocks(None))
    return builder.zext(builder.bitcast(overlaps, ir.IntType(LANES)), ir.IntType(64))
