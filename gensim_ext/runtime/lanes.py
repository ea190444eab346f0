"""Sixteen float32 values as one value in a numba kernel, with `+`, `-`, `*` and `/`.

Our loops over topics are about a hundred long, too short for the automatic vectoriser to pay. LLVM
splits these vectors over whatever registers the processor has, and the order of the arithmetic is
fixed, so all but `fma` and `exp` give the same bits on any processor. Arrays must be
two-dimensional and C-contiguous. Their rows must be padded to a multiple of LANES, except for the
`_edge` functions.

benchmarks/shortcuts.py times HCT with this type and without.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from .compiled import operation

LANES = 16
_CACHE_LINE = 64
_INDEX = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(_INDEX, LANES)
_ROUNDER = 1.5 * 2**23
_SHORT_LN2 = 355 / 512  # It has so few bits that its multiples are exact.


def padded_zeros(rows: int, columns: int, dtype: Any = np.float32) -> np.ndarray:
    """Return zeros with the columns rounded up to a multiple of LANES, aligned to cache lines."""
    return _aligned(np.zeros, rows, columns, dtype)


def padded_empty(rows: int, columns: int) -> np.ndarray:
    """Return room for float32 values, laid out like `padded_zeros`."""
    return _aligned(np.empty, rows, columns, np.float32)


def _aligned(allocate: Any, rows: int, columns: int, dtype: Any) -> np.ndarray:
    shape = rows, -(-columns // LANES) * LANES
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    room: np.ndarray = allocate(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


def padded(rows: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
    """Return a copy with zero columns added up to a multiple of LANES."""
    result = padded_zeros(len(rows), rows.shape[1], dtype)
    result[:, : rows.shape[1]] = rows
    return result


_PLACE = ("table", "intp", "intp")
"""An array, a row and a column."""


def _width(builder: Any, array: Any) -> Any:
    return builder.extract_value(array.shape, 1)


def _address(builder: Any, array: Any, row: Any, column: Any) -> Any:
    cell = builder.add(builder.mul(row, _width(builder, array)), column)
    pointer = builder.gep(array.data, [cell], inbounds=True)
    return builder.bitcast(pointer, ir.VectorType(pointer.type.pointee, LANES).as_pointer())


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _lanes_below(builder: Any, number: Any) -> Any:
    """The mask of the first `number` lanes."""
    numbers = _broadcast(builder, builder.trunc(number, _INDEX))
    return builder.icmp_signed("<", _INDICES(list(range(LANES))), numbers)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), values)


def emit_prefetch(builder: Any, address: Any, writing: bool = False) -> None:
    """Write the instruction that starts to bring `address` into every level of the cache."""
    pointer = builder.bitcast(address, ir.IntType(8).as_pointer())
    flags = (_INDEX(flag) for flag in (int(writing), 3, 1))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *flags)


@operation("lanes", *_PLACE)
def load(builder: Any, *place: Any) -> Any:
    """`array[row, column : column + LANES]`, from float32, float64 or int32."""
    values = builder.load(_address(builder, *place), align=4)
    if values.type == _INDICES:
        return builder.sitofp(values, _VECTOR)
    return values if values.type == _VECTOR else builder.fptrunc(values, _VECTOR)


@operation("none", *_PLACE, "lanes")
def store(builder: Any, array: Any, row: Any, column: Any, values: Any) -> None:
    """`array[row, column : column + LANES] = values`, in float32."""
    builder.store(values, _address(builder, array, row, column), align=4)


@operation("none", *_PLACE)
def fetch(builder: Any, *place: Any) -> None:
    """Start to bring what `load` would read into the cache."""
    emit_prefetch(builder, _address(builder, *place))


@operation("lanes", *_PLACE)
def load_edge(builder: Any, array: Any, row: Any, column: Any) -> Any:
    """`load` from float32 rows of any width, with zeros past the row's end."""
    with builder.goto_entry_block():
        result = builder.alloca(_VECTOR)
    address = _address(builder, array, row, column)
    left = builder.sub(_width(builder, array), column)
    with builder.if_else(builder.icmp_signed(">=", left, left.type(LANES))) as (whole, part):
        with whole:
            builder.store(builder.load(address, align=4), result)
        with part:
            arguments = address, _INDEX(4), _lanes_below(builder, left), _VECTOR(None)
            builder.store(_call(builder, "llvm.masked.load.v16f32.p0", _VECTOR, *arguments), result)
    return builder.load(result)


@operation("none", *_PLACE, "lanes")
def store_edge(builder: Any, array: Any, row: Any, column: Any, values: Any) -> None:
    """`store` to float32 rows of any width, stopping at the row's end."""
    address = _address(builder, array, row, column)
    left = builder.sub(_width(builder, array), column)
    with builder.if_else(builder.icmp_signed(">=", left, left.type(LANES))) as (whole, part):
        with whole:
            builder.store(values, address, align=4)
        with part:
            arguments = values, address, _INDEX(4), _lanes_below(builder, left)
            _call(builder, "llvm.masked.store.v16f32.p0", ir.VoidType(), *arguments)


@operation("none", *_PLACE, "lanes")
def accumulate(builder: Any, array: Any, row: Any, column: Any, values: Any) -> None:
    """`array[row, column : column + LANES] += values`, in float64."""
    address = _address(builder, array, row, column)
    sums = builder.load(address, align=8)
    builder.store(builder.fadd(sums, builder.fpext(values, sums.type)), address, align=8)


@operation("lanes", "float32")
def splat(builder: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _broadcast(builder, value)


@operation("lanes", "lanes", "lanes", "lanes")
def fma(builder: Any, *values: Any) -> Any:
    """`a * b + c`, rounded once or twice, whichever is faster."""
    return _call(builder, "llvm.fmuladd.v16f32", _VECTOR, *values)


@operation("lanes", "lanes")
def exp(builder: Any, values: Any) -> Any:
    """e to the power of each lane, from -86 to 87, with a relative error below 3e-7."""

    def times_plus(*terms: Any) -> Any:
        vectors = (_VECTOR([t] * LANES) if isinstance(t, float) else t for t in terms)
        return _call(builder, "llvm.fmuladd.v16f32", _VECTOR, *vectors)

    # x = n ln 2 + r. Adding 1.5 × 2^23 rounds to a whole number, and leaves it in the low bits.
    shifted = times_plus(values, 1 / math.log(2), _ROUNDER)
    whole = builder.fsub(shifted, _VECTOR([_ROUNDER] * LANES))
    rest = times_plus(whole, _SHORT_LN2 - math.log(2), times_plus(whole, -_SHORT_LN2, values))
    series = 1 / math.factorial(7)
    for power in reversed(range(7)):
        series = times_plus(series, rest, 1 / math.factorial(power))
    exponent = builder.shl(builder.bitcast(shifted, _INDICES), _INDICES([23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(series, _INDICES), exponent), _VECTOR)


@operation("lanes", "lanes", "lanes")
def maximum(builder: Any, values: Any, low: Any) -> Any:
    """The larger of each pair of lanes."""
    return builder.select(builder.fcmp_ordered(">", values, low), values, low)


@operation("lanes", "lanes", "lanes", "lanes")
def clip(builder: Any, values: Any, low: Any, high: Any) -> Any:
    """Each lane held between the same lanes of `low` and `high`."""
    values = builder.select(builder.fcmp_ordered(">", values, low), values, low)
    return builder.select(builder.fcmp_ordered("<", values, high), values, high)


def _reduce(builder: Any, values: Any, join: Callable[[Any, Any], Any]) -> Any:
    for half in (8, 4, 2, 1):
        low, high = (
            builder.shuffle_vector(values, values, ir.VectorType(_INDEX, half)(list(lanes)))
            for lanes in (range(half), range(half, 2 * half))
        )
        values = join(low, high)
    return builder.extract_element(values, _INDEX(0))


@operation("float32", "lanes")
def total(builder: Any, values: Any) -> Any:
    """The sum of the lanes."""
    return _reduce(builder, values, builder.fadd)


@operation("float32", "lanes")
def largest(builder: Any, values: Any) -> Any:
    """The largest of the lanes."""
    return _reduce(
        builder, values, lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
    )


@operation("lanes", "lanes")
def running_sums(builder: Any, values: Any) -> Any:
    """Each lane plus all the lanes before it."""
    zeros = _VECTOR([-0.0] * LANES)  # With +0, LLVM picks a slower instruction.
    for step in (1, 2, 4, 8):
        shift = _INDICES(list(range(LANES - step, 2 * LANES - step)))
        values = builder.fadd(values, builder.shuffle_vector(zeros, values, shift))
    return values


@operation("int64", "lanes", "float32")
def count_at_most(builder: Any, values: Any, limit: Any) -> Any:
    """How many lanes are `limit` or less."""
    mask = builder.fcmp_ordered("<=", values, _broadcast(builder, limit))
    return builder.ctpop(builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64)))
