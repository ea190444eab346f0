"""Sets of topics as rows of bits: topic k is bit k % 64 of the uint64 block k // 64."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ....runtime.compiled import kernel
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


@intrinsic
def lowest(_context: Any, bits: Any) -> Any:
    """Return the place of the lowest bit that is set."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.uint64(types.uint64), generate


@intrinsic
def overlapping_blocks(_context: Any, one: Any, other: Any, first: Any) -> Any:
    """Return a bit for each of the LANES blocks from `first` in which two sets share a topic."""
    blocks = ir.VectorType(ir.IntType(64), LANES)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = []
        for kind, row in zip(signature.args[:2], arguments[:2], strict=True):
            start = builder.gep(context.make_array(kind)(context, builder, row).data, arguments[2:])
            loaded.append(builder.load(builder.bitcast(start, blocks.as_pointer()), align=8))
        overlaps = builder.icmp_unsigned("!=", builder.and_(*loaded), blocks(None))
        return builder.zext(builder.bitcast(overlaps, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(one, other, types.int64), generate
