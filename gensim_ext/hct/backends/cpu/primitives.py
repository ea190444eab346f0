"""Small pieces that the sampling kernels share."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ....runtime.compiled import kernel


@kernel
def uniform(key: np.uint64, token: int) -> float:
    """Return a token's random number in [0, 1): the SplitMix64 stream of `key`, at `token`."""
    bits = key + np.uint64(token) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@kernel(_nrt=False, forceinline=True)
def pack_move(word: int, old: int, new: int) -> np.int64:
    """Return one token's change of topic as one number."""
    return np.int64(word) << 32 | np.int64(old) << 16 | np.int64(new)


@kernel(_nrt=False, forceinline=True)
def unpack_move(move: int) -> tuple[np.uint32, np.uint16, np.uint16]:
    """Return (word, old topic, new topic), unsigned so that they index without a test for sign."""
    return np.uint32(move >> 32), np.uint16(move >> 16), np.uint16(move)


def _prefetcher(writing: bool) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element(context, builder, signature, arguments)
        word = cgutils.int32_t
        function = builder.module.declare_intrinsic(
            "llvm.prefetch",
            [cgutils.voidptr_t],
            ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word]),
        )
        address = builder.bitcast(element, cgutils.voidptr_t)
        builder.call(function, [address, word(int(writing)), word(3), word(1)])  # Keep it; data.
        return context.get_dummy_value()

    return intrinsic(lambda _context, array, index: (types.void(array, types.int64), generate))


prefetch = _prefetcher(writing=False)
"""`prefetch(array, index)` fetches a contiguous array's flat element into the cache."""
prefetch_to_write = _prefetcher(writing=True)
"""The same, and takes it out of the other cores' caches."""


@intrinsic
def atomic_add(_context: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to the flat element `index` of an integer array that other threads add to as well."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _element(context, builder, signature, arguments)
        builder.atomic_rmw("add", address, arguments[2], "acq_rel")
        return context.get_dummy_value()

    return types.void(array, types.int64, array.dtype), generate


@intrinsic
def atomic_load(_context: Any, array: Any, index: Any) -> Any:
    """Read an int64 element, and see all that was written before it was last added to."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_element(context, builder, signature, arguments), "acquire", 8)

    return types.int64(array, types.int64), generate


@intrinsic
def claim(_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Add 1 to an int64 element if it still holds `value`, and tell whether it did."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, value = _element(context, builder, signature, arguments), arguments[2]
        outcome = builder.cmpxchg(address, value, builder.add(value, value.type(1)), "monotonic")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, types.int64, types.int64), generate


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])
