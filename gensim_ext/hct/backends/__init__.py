"""The choice of a back end."""

import logging
import warnings
from importlib.util import find_spec

from .base import Backend
from .cpu.analyzer import analyze
from .cpu.sampler import CPUSampler
from .cuda.errors import GPUFailure, NoGPU

logger = logging.getLogger(__name__)

CPU = Backend("cpu", CPUSampler, analyze)
MAX_CUDA_TOPICS = 1024
"""A lane keeps 32 topics in registers, and inference then takes 40 of a block's 48 KiB."""


def select_backend(device: str, num_topics: int) -> Backend:
    """Return the back end for `device`. Where "auto" falls back on the CPU, "cuda" raises."""
    if device == "cpu":
        return CPU
    try:
        backend, name = _open_cuda(num_topics)
    except (NoGPU, GPUFailure) as error:
        if device == "cuda":
            raise RuntimeError(f"device is 'cuda', but {error}. Or set device to 'cpu'.") from error
        if isinstance(error, GPUFailure):
            warnings.warn(f"HCT runs on the CPU, because {error}.", RuntimeWarning, stacklevel=2)
        logger.info("HCT runs on the CPU, because %s.", error)
        return CPU
    logger.info("HCT runs on the GPU (%s).", name)
    return backend


def _open_cuda(num_topics: int) -> tuple[Backend, str]:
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

    return open_backend(num_topics)
