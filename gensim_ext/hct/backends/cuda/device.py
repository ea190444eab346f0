"""One GPU: its memory and its compiled kernels. Every call to CuPy is made here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from .source import LANES, compiler_options, read_signatures, read_source

DeviceArray: TypeAlias = Any

_USABLE_SHARE = 0.8
"""The rest of the free memory is left for the allocator's rounding and for other users."""


def current_device() -> int:
    """Return this thread's GPU, which `spacy.require_gpu(n)` sets. Raises if there is none."""
    import cupy

    cupy.cuda.runtime.getDeviceCount()  # Its error says what is missing.
    return int(cupy.cuda.runtime.getDevice())


class GPU:
    """The kernels for `num_topics` topics on the device `number`. Use it inside `active()`."""

    def __init__(self, number: int, num_topics: int) -> None:
        import cupy

        self._cupy, self._device = cupy, cupy.cuda.Device(number)
        self.name: str = cupy.cuda.runtime.getDeviceProperties(number)["name"].decode()
        source = read_source()
        self._signatures = read_signatures(source)
        with self.active():
            module = cupy.RawModule(code=source, options=compiler_options(num_topics))
            self._kernels = {name: module.get_function(name) for name in self._signatures}

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the thread's device, and give a full device's error its remedy."""
        try:
            with self._device:
                yield
        except self._cupy.cuda.memory.OutOfMemoryError as error:
            raise MemoryError(
                f"The GPU's memory is full ({error}). Free it, lower num_topics, drop rare words, "
                "split very long documents, or set device to 'cpu'."
            ) from error

    def launch(self, kernel: str, blocks: int, **arguments: Any) -> None:
        """Queue `blocks` warps, passing each parameter by name and in its declared type."""
        values = []
        for name, dtype, is_array in self._signatures[kernel]:
            value = arguments[name]
            if is_array and (not isinstance(value, self._cupy.ndarray) or value.dtype != dtype):
                raise TypeError(f"{kernel}'s {name} must be a device array of {dtype.__name__}.")
            values.append(value if is_array else dtype(value))
        if blocks:  # CuPy would run one block for none.
            self._kernels[kernel]((blocks,), (LANES,), tuple(values))

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> DeviceArray:
        return self._cupy.empty(shape, dtype)

    def clear(self, array: DeviceArray) -> None:
        """Queue setting `array` to zero."""
        array.data.memset_async(0, array.nbytes)

    def upload(self, host: np.ndarray) -> DeviceArray:
        """Return a copy on the device. `cupy.asarray` would also keep a page-locked host copy."""
        array = self.empty(host.shape, host.dtype)
        if host.size:
            array.set(host)
        return array

    def download(self, array: DeviceArray) -> np.ndarray:
        """Wait for the queued work, and return `array` on the host."""
        host = np.empty(array.shape, array.dtype)
        if host.size:
            array.get(out=host)
        return host

    def usable_memory(self) -> int:
        """Return the bytes that we may still allocate, within `CUPY_GPU_MEMORY_LIMIT` if set."""
        pool = self._cupy.get_default_memory_pool()
        free = self._device.mem_info[0] + pool.free_bytes()
        if pool.get_limit():
            free = min(free, pool.get_limit() - pool.used_bytes())
        return int(_USABLE_SHARE * free)

    def release(self) -> None:
        """Hand CuPy's unused memory back to the driver, where torch can have it."""
        self._cupy.get_default_memory_pool().free_all_blocks()
