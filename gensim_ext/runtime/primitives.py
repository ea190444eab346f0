"""Small pieces that kernels share: random numbers, fetching ahead, and atomic counters."""

from typing import Any

import numpy as np

from .compiled import kernel, operation
from .lanes import emit_prefetch


@kernel
def uniform(key: np.uint64, token: int) -> float:
    """Return a token's random number in [0, 1): the SplitMix64 stream of `key`, at `token`."""
    bits = key + np.uint64(token) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@operation("none", "array", "int64")
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Fetch a contiguous array's flat element into the cache."""
    emit_prefetch(builder, builder.gep(array.data, [index]))


@operation("none", "array", "int64")
def prefetch_to_write(builder: Any, array: Any, index: Any) -> None:
    """The same, and take it out of the other cores' caches."""
    emit_prefetch(builder, builder.gep(array.data, [index]), writing=True)


@operation("none", "array", "int64", "element")
def atomic_add(builder: Any, array: Any, index: Any, amount: Any) -> None:
    """Add to the flat element `index` of an integer array that other threads add to as well."""
    builder.atomic_rmw("add", builder.gep(array.data, [index]), amount, "acq_rel")


@operation("int64", "array", "int64")
def atomic_load(builder: Any, array: Any, index: Any) -> Any:
    """Read an int64 element, and see all that was written before it was last added to."""
    return builder.load_atomic(builder.gep(array.data, [index]), "acquire", 8)


@operation("boolean", "array", "int64", "int64")
def claim(builder: Any, array: Any, index: Any, value: Any) -> Any:
    """Add 1 to an int64 element if it still holds `value`, and tell whether it did."""
    address, raised = builder.gep(array.data, [index]), builder.add(value, value.type(1))
    return builder.extract_value(builder.cmpxchg(address, value, raised, "monotonic"), 1)
