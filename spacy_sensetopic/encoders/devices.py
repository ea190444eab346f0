"""Where torch runs. `gensim_ext.runtime.devices` has the rules for choosing a GPU."""

import ctypes
import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gensim_ext.runtime.devices import GPUFailure, NoGPU, choose_gpu

_REMEDY = "Install the NVIDIA driver and a CUDA build of torch (https://pytorch.org/get-started/)"
_FIRST_PROCESS = os.getpid()


@contextmanager
def torch_threads(count: int | None = None) -> Iterator[None]:
    """Let torch use `count` threads, or as many as it did. In a forked child it gets one.

    Its pool does not survive a fork, so a child that used it would wait for ever.
    """
    import torch

    before = torch.get_num_threads()
    if os.getpid() != _FIRST_PROCESS or multiprocessing.parent_process() is not None:
        count = before = 1
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def resolve_device(device: str, user: str = "JTW") -> str:
    """Return "cpu" or "cuda:N" for the setting `device`. The result holds in any thread."""
    return choose_gpu(device, user, _open_gpu) or "cpu"


def _open_gpu(number: int | None) -> tuple[str, str]:
    if "torch" not in sys.modules:  # Without a driver, spare the seconds that importing it takes.
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            raise NoGPU(f"no NVIDIA driver is installed. {_REMEDY}") from None
    import torch

    if not torch.cuda.is_available():
        built = torch.version.cuda is not None
        lack = "finds no GPU" if built else f"{torch.__version__} is built without CUDA"
        raise NoGPU(f"torch {lack}. {_REMEDY}")
    try:
        device = f"cuda:{torch.cuda.current_device() if number is None else number}"
        (torch.ones(1, device=device) + 1).item()
    except RuntimeError as error:  # A card too old for this build, one that is full, or none.
        raise GPUFailure(f"torch cannot run on the GPU ({error}). {_REMEDY}") from error
    return device, device
