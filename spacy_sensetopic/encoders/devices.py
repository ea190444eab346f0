"""Opening a GPU for torch. `gensim_ext.runtime.devices` has the rules of the choice."""

import ctypes
import sys

from gensim_ext.runtime.devices import GPUFailure, NoGPU, choose_gpu

_REMEDY = "Install the NVIDIA driver and a CUDA build of torch (https://pytorch.org/get-started/)"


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
