"""A stand-in for the part of CuPy that the back end calls. It runs the .cu source on the host.

It is as strict as a device or stricter: its arrays cannot be read without `get`, new memory holds
rubbish, an array ends at a page that cannot be touched, and memory runs out.
"""

import ctypes
import mmap
import re
import subprocess
import tempfile
import weakref
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np

_FLAGS = "-std=c++17 -O1 -shared -fPIC -w -fno-exceptions -fcf-protection=none -fstack-reuse=none"
_CHECKS = "-fsanitize=bounds,signed-integer-overflow -fsanitize-undefined-trap-on-error"


class OutOfMemoryError(MemoryError):
    pass


class CUDARuntimeError(RuntimeError):
    pass


@cache
def _library(code, options):
    exports = "".join(f"SHIM_EXPORT({n})\n" for n in re.findall(r"^KERNEL (\w+)", code, re.M))
    shim = Path(__file__).with_name("cuda_shim.h")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/kernels.so"
        command = ["g++", *_FLAGS.split(), *_CHECKS.split(), *options, "-include", shim]
        subprocess.run(
            [*command, "-x", "c++", "-", "-o", path], input=code + exports, text=True, check=True
        )
        return ctypes.PyDLL(path)  # This keeps the GIL, and the shim has one set of fibers.


def _guarded(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    end = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
    assert not ctypes.CDLL(None).mprotect(
        ctypes.c_void_p(memory.ctypes.data + end), mmap.PAGESIZE, 0
    )
    if size < 1 << 26:  # A larger array stays untouched, and so takes no memory.
        memory[:end] = 0xFF
    return np.ndarray(shape, dtype, memory, end - size)


class DeviceArray:
    def __init__(self, cupy, values, base=None):
        self._cupy, self.values, self._base = cupy, values, base
        self.shape, self.dtype, self.nbytes = values.shape, values.dtype, values.nbytes

    @property
    def data(self):
        address = self.values.ctypes.data
        return SimpleNamespace(memset_async=lambda byte, size: ctypes.memset(address, byte, size))

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __getitem__(self, rows):
        return DeviceArray(self._cupy, self.values[rows], self)

    def _check(self, host):
        assert isinstance(host, np.ndarray)
        assert (host.dtype, host.shape) == (self.dtype, self.shape)
        self._cupy.copies.append(self.nbytes)

    def set(self, arr):
        self._check(arr)
        self.values[...] = arr

    def get(self, *, out):
        self._check(out)
        assert out.flags.c_contiguous
        out[...] = self.values
        return out


class StandIn(ModuleType):
    """Put one in `sys.modules["cupy"]`.

    Attributes:
        memory: the device's size in bytes; `used` and `peak` count what arrays take.
        limit: the memory pool's limit, or 0.
        devices: how many GPUs there are; `current` is the chosen one.
        seed: decides the order of blocks and lanes.
        edit: a function of the source, to plant a bug.
        copies: the bytes of each copy to or from the host. Each one makes the host wait.
        launches: (kernel, device) pairs.
    """

    ndarray = DeviceArray

    def __init__(self):
        super().__init__("cupy")
        self.__spec__, self.__version__ = ModuleSpec("cupy", None), "stand-in"
        self.memory, self.limit, self.used, self.peak = 1 << 40, 0, 0, 0
        self.devices, self.current, self.seed, self.edit = 1, 0, 0, str
        self.copies, self.launches = [], []
        runtime = SimpleNamespace(
            getDeviceCount=self._count_devices,
            getDevice=lambda: self.current,
            getDeviceProperties=lambda _: {"name": b"host shim"},
        )
        self.cuda = SimpleNamespace(
            Device=lambda number: _Device(self, number),
            runtime=runtime,
            memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
        )

    def _count_devices(self):
        if not self.devices:
            raise CUDARuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
        return self.devices

    def get_default_memory_pool(self):
        return SimpleNamespace(
            free_bytes=lambda: 0,
            used_bytes=lambda: self.used,
            get_limit=lambda: self.limit,
            free_all_blocks=lambda: None,
        )

    def empty(self, shape, dtype):
        array = DeviceArray(self, _guarded(shape, dtype))
        if self.used + array.nbytes > (self.limit or self.memory):
            raise OutOfMemoryError(f"Out of memory allocating {array.nbytes:,} bytes")
        self._take(array.nbytes)
        weakref.finalize(array, self._take, -array.nbytes)
        return array

    def _take(self, size):
        self.used += size
        self.peak = max(self.peak, self.used)

    def RawModule(self, *, code, options):
        library = _library(self.edit(code), options)
        return SimpleNamespace(get_function=lambda name: self._kernel(library, name))

    def _kernel(self, library, name):
        function = getattr(library, f"launch_{name}")
        function.restype = ctypes.c_char_p

        def launch(grid, block, args):
            assert block == (32,)
            assert isinstance(args, tuple)
            cells, types = [], ""
            for value in args:
                pointer = isinstance(value, DeviceArray)
                assert pointer or isinstance(value, np.generic)
                cells.append(np.array(value.values.ctypes.data if pointer else value))
                types += f"{'*' if pointer else ' '}{value.dtype.kind}{value.dtype.itemsize}"
            addresses = (ctypes.c_void_p * len(cells))(*(cell.ctypes.data for cell in cells))
            self.launches.append((name, self.current))
            seed = self.seed * 1_000_003 + len(self.launches)
            # CuPy runs one block when it is asked for none.
            if error := function(max(1, grid[0]), addresses, types.encode(), seed):
                raise CUDARuntimeError(f"{name}: {error.decode()}")

        return launch


class _Device:
    def __init__(self, cupy, number):
        self._cupy, self._number, self._earlier = cupy, number, []

    def __enter__(self):
        self._earlier.append(self._cupy.current)
        self._cupy.current = self._number

    def __exit__(self, *_):
        self._cupy.current = self._earlier.pop()

    @property
    def mem_info(self):
        return self._cupy.memory - self._cupy.used, self._cupy.memory
