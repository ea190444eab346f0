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


@kernel
def record_move(moves: np.ndarray, used: int, word: int, old: int, new: int) -> None:
    """Write one token's change of topic to row `used` of `moves`."""
    moves[used, 0] = word
    moves[used, 1] = old
    moves[used, 2] = new


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to fetch the flat element `index` of a contiguous array into its cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = cgutils.int32_t
        function = builder.module.declare_intrinsic(
            "llvm.prefetch",
            [cgutils.voidptr_t],
            ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word]),
        )
        builder.call(function, [address, word(0), word(3), word(1)])  # Read, keep, data.
        return context.get_dummy_value()

    return types.void(array, types.int64), generate
