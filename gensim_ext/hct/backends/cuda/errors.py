"""Why a GPU cannot be used. A message gives the problem and its remedy, without a full stop."""


class NoGPU(RuntimeError):
    """There is no GPU for this work, which is an ordinary reason to use the CPU."""


class GPUFailure(RuntimeError):
    """There is a GPU, but the kernels do not work on it."""
