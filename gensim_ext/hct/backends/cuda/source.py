"""The kernels' source, and the parameters that it declares."""

import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

LANES = 32
_FILES = ("warp.cu", "sampling.cu", "counts.cu")
_TYPES = {
    "u16": np.uint16,
    "int": np.int32,
    "i64": np.int64,
    "u64": np.uint64,
    "float": np.float32,
    "double": np.float64,
}


class Parameter(NamedTuple):
    """A kernel's parameter: an array of `dtype`, or one such number."""

    name: str
    dtype: Any
    is_array: bool


@cache
def read_source() -> str:
    """Return all the kernels as one translation unit, whose messages name the right file."""
    folder = files(__package__)
    return "".join(f'#line 1 "{name}"\n{(folder / name).read_text("ascii")}' for name in _FILES)


def compiler_options(num_topics: int) -> tuple[str, ...]:
    """Return the options for K topics. All K with the same ⌈K / 32⌉ share one compilation."""
    return (f"-DSLOTS={-(-num_topics // LANES)}",)


def read_signatures(source: str) -> dict[str, list[Parameter]]:
    """Return each kernel's parameters. CUDA copies arguments as raw bytes and checks nothing."""
    signatures: dict[str, list[Parameter]] = {}
    for name, declarations in re.findall(r"^KERNEL (\w+)\(([^)]*)\)", source, re.MULTILINE):
        signatures[name] = []
        for declaration in declarations.split(","):
            kind, parameter = re.findall(r"\b(?!const\b|__restrict__\b)\w+", declaration)
            signatures[name].append(Parameter(parameter, _TYPES[kind], "*" in declaration))
    return signatures
