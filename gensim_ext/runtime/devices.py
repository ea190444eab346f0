"""The choice between the CPU and a GPU, for every model.

A `device` setting is "cpu", "cuda" (a GPU, or else an error) or "auto" (a GPU if one works). The
last two may name a GPU, as in "cuda:1". Without a number they mean the calling thread's current
one, so the choice is made once and its result, which has the number, is what other threads get.
"""

import logging
import os
import re
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")

_gpu_process: int | None = None
"""The process that first opened a GPU. A forked child inherits this, and cannot use CUDA."""


class NoGPU(RuntimeError):
    """There is no GPU for this work. The message gives the remedy, without a full stop."""


class GPUFailure(NoGPU):
    """There is a GPU but it does not work, which is worth a warning even under "auto"."""


def check_device(name: str, value: Any) -> str:
    """Return `value` if it is a device setting."""
    if not isinstance(value, str) or not re.fullmatch(r"cpu|(auto|cuda)(:[0-9]+)?", value):
        raise ValueError(
            f"{name} is {value!r}. Set it to auto, cpu or cuda, or to a GPU's number as in cuda:1."
        )
    return value


def device_kind(device: str) -> str:
    """Return "auto", "cpu" or "cuda", without the GPU's number."""
    return device.partition(":")[0]


def gpu_optional(device: str) -> str:
    """Return the same setting, except that a missing GPU is no error."""
    return device.replace("cuda", "auto")


def usable_device(device: str) -> str:
    """Return `device`, or "cpu" in a process that was forked from one that uses a GPU."""
    return device if _gpu_process in (None, os.getpid()) else "cpu"


def choose_gpu(device: str, user: str, open_gpu: Callable[[int | None], tuple[T, str]]) -> T | None:
    """Return what `open_gpu` opens, or None if `user`, such as "HCT", is to run on the CPU.

    `open_gpu` takes the GPU's number, or None for the thread's current one. It returns its result
    and the GPU's name, or raises `NoGPU`.
    """
    global _gpu_process
    kind, _, number = check_device("device", device).partition(":")
    if kind == "cpu":
        return None
    try:
        if usable_device(device) == "cpu":
            raise NoGPU(
                "this process was forked from one that uses CUDA. Start it with multiprocessing's "
                "'spawn' method"
            )
        opened, name = open_gpu(int(number) if number else None)
    except NoGPU as error:
        if kind == "cuda":
            raise RuntimeError(
                f"device is {device!r}, but {error}. Or set device to 'cpu'."
            ) from error
        if isinstance(error, GPUFailure):
            warnings.warn(f"{user} runs on the CPU, because {error}.", RuntimeWarning, stacklevel=3)
        logger.info("%s runs on the CPU, because %s.", user, error)
        return None
    _gpu_process = os.getpid()
    logger.info("%s runs on the GPU (%s).", user, name)
    return opened
