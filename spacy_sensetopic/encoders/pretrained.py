"""What the front ends that run a network share: loading on first use, the device and the cache."""

import hashlib
import json
import multiprocessing
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from gensim_ext import check_float
from gensim_ext.runtime.devices import check_device, usable_device

from .cache import VectorCache, default_folder
from .devices import resolve_device

# Outputs are cached after about this many tokens, so that an interruption loses little.
_CHUNK_TOKENS = 4096


class Network(Protocol):
    """A loaded encoder. `identity` changes whenever its vectors would, beyond rounding."""

    identity: str
    width: int


Loaded = TypeVar("Loaded", bound=Network)
Request = TypeVar("Request")


class PretrainedEncoder(ABC, Generic[Loaded]):
    """A front end that runs a network in torch.

    Args:
        cache_dir: the default is $SENSETOPIC_CACHE, or else ~/.cache/spacy-sensetopic.
        cache_gb: the cache's size limit; 0 turns it off.
        device: "cpu", "cuda", "cuda:N", or "auto", which in a component is the component's device.
    """

    needs_pipeline = False
    _component_device = "auto"

    def __init__(
        self, cache_dir: str | os.PathLike[str] | None, cache_gb: float, device: str
    ) -> None:
        self.device = check_device("device", device)
        folder = default_folder() if cache_dir is None else Path(cache_dir)
        self._cache = VectorCache(folder, int(check_float("cache_gb", cache_gb, 0) * 1e9))
        self._loaded: dict[str, Loaded] = {}  # By device.

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _loaded={})

    @property
    def identity(self) -> str:
        """A checksum of the weights and of the settings that shape the vectors."""
        return self._network().identity

    def use_device(self, device: str) -> None:
        """Take the component's device, which holds unless this encoder was given its own."""
        self._component_device = device

    @abstractmethod
    def _load(self, device: str) -> Loaded: ...

    def _network(self) -> Loaded:
        import torch

        if multiprocessing.parent_process() is not None:
            torch.set_num_threads(1)  # torch hangs after a fork if the parent has used its pool.
        device = usable_device(self._component_device if self.device == "auto" else self.device)
        if device not in self._loaded:
            self._loaded[device] = self._load(resolve_device(device, "The encoder"))
        return self._loaded[device]

    def _cached(
        self,
        kind: str,
        requests: Sequence[Request],
        size: Callable[[Request], int],
        compute: Callable[[list[Request]], Iterable[np.ndarray]],
        dtype: str,
    ) -> list[np.ndarray]:
        """float32 (rows, width) for each request, which is a JSON value of about `size` tokens.

        Fresh outputs are rounded to `dtype` too, so that a cached answer equals a fresh one.
        """
        network, largest = self._network(), np.finfo(dtype).max
        keys = [
            hashlib.sha256(json.dumps([network.identity, kind, request]).encode()).digest()
            for request in requests
        ]
        found = self._cache.get(keys)
        missing = {key: each for key, each in zip(keys, requests, strict=True) if key not in found}
        queue = sorted(missing, key=lambda key: -size(missing[key]))  # Like lengths go together.
        while queue:
            chunk, tokens = [], 0
            while queue and tokens < _CHUNK_TOKENS:
                chunk.append(queue.pop())
                tokens += size(missing[chunk[-1]])
            outputs = zip(chunk, compute([missing[key] for key in chunk]), strict=True)
            computed = {
                key: rows.clip(-largest, largest).astype(dtype).tobytes() for key, rows in outputs
            }
            self._cache.put(computed)
            found.update(computed)
        arrays = (np.frombuffer(found[key], dtype) for key in keys)
        return [array.reshape(-1, network.width).astype(np.float32) for array in arrays]


def checksum(weights: Iterable[np.ndarray], settings: Any) -> str:
    """Of every value, but not of the arrays' names or order, which libraries change."""
    parts = sorted(hashlib.sha256(np.ascontiguousarray(each).data).hexdigest() for each in weights)
    return hashlib.sha256(json.dumps([parts, settings], sort_keys=True).encode()).hexdigest()


def import_extra(module: str, extra: str) -> Any:
    """Import a package that only one front end needs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This encoder needs the {module} package. In a copy of spacy-sensetopic's source, "
            f"run: pip install '.[{extra}]'"
        ) from error
