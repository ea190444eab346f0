"""The CUDA back end: `.cu` kernels that CuPy compiles on first use."""
