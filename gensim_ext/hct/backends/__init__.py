"""The choice of a back end."""

from functools import partial
from importlib.util import find_spec

from ...runtime.devices import NoGPU, choose_gpu
from .base import Backend
from .cpu.sampler import CPUSampler

CPU = Backend("cpu", CPUSampler)
MAX_CUDA_TOPICS = 1024
"""A lane keeps 32 topics in registers."""


def select_backend(device: str, num_topics: int) -> Backend:
    """Return the back end for `device`. Where "auto" falls back on the CPU, "cuda" raises."""
    return choose_gpu(device, "HCT", partial(_open_cuda, num_topics)) or CPU


def _open_cuda(num_topics: int, number: int | None) -> tuple[Backend, str]:
    if num_topics > MAX_CUDA_TOPICS:
        raise NoGPU(
            f"num_topics is {num_topics:,} and the GPU kernels take at most {MAX_CUDA_TOPICS:,}. "
            "To use a GPU, lower num_topics"
        )
    if find_spec("cupy") is None:
        raise NoGPU(
            'CuPy is not installed. To use an NVIDIA GPU, run pip install "cupy-cuda13x[ctk]" '
            "(or 12x, if nvidia-smi shows CUDA 12)"
        )
    from .cuda.opening import open_backend

    return open_backend(num_topics, number)
