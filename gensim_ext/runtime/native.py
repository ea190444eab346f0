"""All that needs numba. `compiled` imports this when the first kernel is called."""

import inspect
import operator
import os
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import lower_builtin, models, register_model, type_callable

# A child that is forked while another thread compiles would wait for this lock for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class LanesType(types.Type):
    """numba's type for the values that `lanes` works on."""

    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), 16))


def dispatcher(
    function: Callable[..., Any], options: dict[str, Any], waiting: list[tuple[Any, ...]]
) -> Any:
    """Return numba's wrapper of `function`, once numba knows the operations that are `waiting`."""
    with global_compiler_lock:
        while waiting:
            _declare(*waiting.pop())
        try:
            return numba.njit(**options)(function)
        except RuntimeError:  # There is nowhere to write the cache.
            return numba.njit(**options | {"cache": False})(function)


def _declare(emit: Callable[..., Any], result: str, parameters: tuple[str, ...]) -> None:
    def type_of(name: str, found: Any, first: Any) -> Any:
        if name in ("array", "table"):
            return found
        if name == "element":
            return first.dtype
        return LanesType() if name == "lanes" else getattr(types, name)

    def typer(*found: Any) -> Any:
        pairs = list(zip(parameters, found, strict=True))
        if any(name == "table" and (a.ndim, a.layout) != (2, "C") for name, a in pairs):
            return None
        return type_of(result, None, None)(*(type_of(name, a, found[0]) for name, a in pairs))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        value = emit(builder, *values)
        return context.get_dummy_value() if result == "none" else value

    # numba reads the number of arguments from a function's signature.
    typer.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(f"_{place}", inspect.Parameter.POSITIONAL_OR_KEYWORD)
            for place in range(len(parameters))
        ]
    )
    type_callable(emit)(lambda _: typer)
    lower_builtin(emit, types.VarArg(types.Any))(generate)


def _define(symbol: Any, instruction: str) -> None:
    @type_callable(symbol)
    def declare(_: Any) -> Any:
        return lambda left, right: left if left == right == LanesType() else None

    @lower_builtin(symbol, LanesType, LanesType)
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)
