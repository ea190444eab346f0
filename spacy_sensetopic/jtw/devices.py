"""Choosing between the CPU and a GPU."""

import ctypes
import logging
import sys

from gensim_ext import check_choice

logger = logging.getLogger(__name__)


def _cuda_problem() -> str | None:
    """Return why torch cannot use a GPU, or None if it can."""
    if "torch" not in sys.modules:  # Without a driver, spare the seconds that importing it takes.
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return "no NVIDIA driver is installed"
    import torch

    if not torch.cuda.is_available():
        built = torch.version.cuda is not None
        return "torch finds no GPU" if built else f"torch {torch.__version__} is built without CUDA"
    try:
        (torch.ones(1, device="cuda") + 1).item()
    except RuntimeError as error:  # A card too old for this build, or one that is full.
        return f"torch cannot run on the GPU ({error})"
    return None


def resolve_device(device: str) -> str:
    """Return "cpu" or "cuda" for the setting `device`."""
    if check_choice("device", device, ("auto", "cpu", "cuda")) == "cpu":
        return "cpu"
    problem = _cuda_problem()
    if problem is None:
        logger.info("JTW runs on the GPU.")
        return "cuda"
    if device == "cuda":
        raise RuntimeError(
            f"device is 'cuda', but {problem}. Install the NVIDIA driver and a CUDA build of torch "
            "(https://pytorch.org/get-started/), or set device to 'cpu' or 'auto'."
        )
    logger.info("JTW runs on the CPU: %s.", problem)
    return "cpu"
