"""The choice of a back end."""

import logging

from .base import Backend
from .cpu.analyzer import analyze
from .cpu.sampler import CPUSampler

logger = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")
CPU = Backend("cpu", CPUSampler, analyze)


def select_backend(device: str, num_topics: int) -> Backend:
    """Return the back end for `device`."""
    if device == "cuda":
        raise RuntimeError("device is 'cuda', but there is no CUDA back end. Use device='cpu'.")
    return CPU
