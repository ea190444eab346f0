"""Sixteen float32 values as one value in a numba kernel.

The encoder's loops are about a hundred long, too short for the automatic vectoriser to pay. LLVM
splits these vectors over whatever registers the processor has, and the order of the arithmetic is
fixed. Arrays must be C-contiguous, with rows `padded` to a multiple of LANES.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


def padded(rows: np.ndarray) -> np.ndarray:
    """Return a float32 copy with zero columns added up to a multiple of LANES."""
    result = np.zeros((len(rows), -(-rows.shape[1] // LANES) * LANES), np.float32)
    result[:, : rows.shape[1]] = rows
    return result


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, _VECTOR)


_LANES = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, list(arguments[1:3]))
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    """`array[row, column : column + LANES] = values`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, types.intp, _LANES), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return _LANES(types.float32), emit


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _LANES(_LANES, _LANES, _LANES), emit


@intrinsic
def clip(_: Any, values: Any, low: Any, high: Any) -> Any:
    """Each lane held between the same lanes of `low` and `high`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, low, high = arguments
        values = builder.select(builder.fcmp_ordered(">", values, low), values, low)
        return builder.select(builder.fcmp_ordered("<", values, high), values, high)

    return _LANES(_LANES, _LANES, _LANES), emit


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, half = arguments[0], LANES // 2
        while half:
            low, high = (
                builder.shuffle_vector(
                    values, values, ir.VectorType(_INDEX, half)(list(range(start, start + half)))
                )
                for start in (0, half)
            )
            values, half = builder.fadd(low, high), half // 2
        return builder.extract_element(values, _INDEX(0))

    return types.float32(_LANES), emit
