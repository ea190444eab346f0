"""Opening a GPU: compiling the kernels, and checking them before they are trusted."""

from functools import cache, partial

from ....runtime.devices import GPUFailure, NoGPU
from ..base import Backend
from .device import GPU, current_device
from .sampler import CUDASampler
from .selfcheck import find_fault


def make_backend(gpu: GPU, memory: int | None = None) -> Backend:
    """Return an unchecked back end, whose samplers keep at most `memory` bytes of corpus."""
    return Backend("cuda", partial(CUDASampler, gpu=gpu, memory=memory))


def open_backend(num_topics: int, number: int | None) -> tuple[Backend, str]:
    """Return the checked back end of GPU `number`, or else this thread's, and its name."""
    try:
        current = current_device()
    except Exception as error:  # A broken install raises many kinds, on import or after it.
        raise NoGPU(
            f"CuPy finds no usable GPU ({_one_line(error)}). Check that nvidia-smi lists one, that "
            "CUDA_VISIBLE_DEVICES does not hide it, and that CuPy is built for its CUDA version"
        ) from error
    return _checked(current if number is None else number, num_topics)


@cache
def _checked(number: int, num_topics: int) -> tuple[Backend, str]:
    try:
        gpu = GPU(number, num_topics)
        backend = make_backend(gpu)
        fault = find_fault(backend, num_topics)
    except Exception as error:  # The compiler, the driver and the allocator each have their own.
        raise GPUFailure(
            f"the CUDA kernels do not run on GPU {number} ({_one_line(error)}). Check that it has "
            'free memory and that CuPy has its compiler: pip install "cupy-cuda13x[ctk]" (or 12x)'
        ) from error
    if fault:
        raise GPUFailure(
            f"the CUDA kernels fail their self-check on the {gpu.name}: {fault}. Please report "
            "this, with the output of cupy.show_config()"
        )
    return backend, gpu.name


def _one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
