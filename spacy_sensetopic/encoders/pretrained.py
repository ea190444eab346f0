"""What the encoders that run a network share: loading on first use, the device and the cache."""

import hashlib
import json
import logging
import os
import sqlite3
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.lang.lex_attrs import LEX_ATTRS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from gensim_ext import check_float
from gensim_ext.runtime.devices import check_device, usable_device
from gensim_ext.storage.scratch import ScratchFolder

from .cache import VectorCache
from .devices import resolve_device, torch_threads
from .protocol import Encoder

logger = logging.getLogger(__name__)

# Outputs are cached after about this many tokens, so that an interruption loses little.
_CHUNK_TOKENS = 4096


class Network(NamedTuple):
    """A loaded model, the width of its vectors, and its `Encoder.identity`."""

    model: Any
    width: int
    identity: str


@dataclass(eq=False, kw_only=True)
class PretrainedEncoder(Encoder):
    """An encoder that runs a network in torch.

    Args:
        cache_dir: a folder in which outputs outlive a fit. The default is $SENSETOPIC_CACHE.
        cache_gb: the cache's size limit; 0 turns it off.
        device: "cpu", "cuda", "cuda:N", or "auto", which in a component is the component's device.
    """

    cache_dir: str | Path | None = None
    cache_gb: float = 4.0
    device: str = "auto"
    _component_device = "auto"

    def __post_init__(self) -> None:
        check_device("device", self.device)
        check_float("cache_gb", self.cache_gb, 0)
        self._cache = self._cache_in(self.cache_dir or os.environ.get("SENSETOPIC_CACHE"))
        self._loaded: dict[str, Network] = {}  # By device.

    def __getstate__(self) -> dict[str, Any]:
        return asdict(self) | {"_component_device": self._component_device}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def identity(self) -> str:
        return self._network().identity

    @property
    def config(self) -> dict[str, Any]:
        own = list(asdict(self).items())[len(fields(PretrainedEncoder)) :]
        plain = {key: os.fspath(each) if isinstance(each, Path) else each for key, each in own}
        return {"@misc": f"sensetopic.{type(self).__name__}.v1", **plain}

    def use_device(self, device: str) -> None:
        self._component_device = device

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Vectors give much of their text away, so this cache ends with the block."""
        lasting = self._cache
        with ScratchFolder() as folder:
            self._cache = lasting or self._cache_in(folder)
            try:
                yield
            finally:
                self._cache = lasting

    def encode_words(self, documents: Sequence[Sequence[str]]) -> Sequence[np.ndarray]:
        """float32 (words, width) for each list of words, read with spaces between them."""
        vocab = Vocab(lex_attr_getters=LEX_ATTRS)
        return self([Doc(vocab, list(words)) for words in documents])

    @abstractmethod
    def _load(self, device: str) -> Network: ...

    def _network(self) -> Network:
        device = usable_device(self._component_device if self.device == "auto" else self.device)
        if device not in self._loaded:
            with torch_threads():
                self._loaded[device] = self._load(resolve_device(device, "The encoder"))
        return self._loaded[device]

    def _cache_in(self, folder: str | Path | None) -> VectorCache | None:
        size = int(self.cache_gb * 1e9)
        return VectorCache(Path(folder).expanduser(), size) if folder and size else None

    def _use_cache(self, method: Callable[..., Any], entries: Any) -> Any:
        """A cache that cannot be used costs time only."""
        try:
            return self._cache and method(self._cache, entries)
        except (OSError, sqlite3.Error) as error:
            logger.warning(
                "The encoder's cache cannot be used (%s), so vectors are computed each time. "
                "Empty its folder, or set cache_dir to a writable one.",
                error,
            )
            self._cache = None

    def _cached(
        self,
        kind: Any,
        requests: Sequence[Any],
        size: Callable[[Any], int],
        compute: Callable[[list[Any]], Iterable[np.ndarray]],
        dtype: str,
    ) -> list[np.ndarray]:
        """Flat float32 output for each request, which is a JSON value of about `size` tokens.

        Fresh outputs are rounded to `dtype` too, so that a cached answer equals a fresh one.
        """
        identity, largest = self.identity, np.finfo(dtype).max
        keys = [hashlib.sha256(json.dumps([identity, kind, r]).encode()).digest() for r in requests]
        found = self._use_cache(VectorCache.get, keys) or {}
        missing = {key: each for key, each in zip(keys, requests, strict=True) if key not in found}
        queue = sorted(missing, key=lambda key: -size(missing[key]))  # Like lengths go together.
        while queue:
            chunk, tokens = [], 0
            while queue and tokens < _CHUNK_TOKENS:
                chunk.append(queue.pop())
                tokens += size(missing[chunk[-1]])
            with torch_threads():
                for key, rows in zip(chunk, compute([missing[key] for key in chunk]), strict=True):
                    found[key] = rows.clip(-largest, largest).astype(dtype).tobytes()
            self._use_cache(VectorCache.put, {key: found[key] for key in chunk})
        return [np.frombuffer(found[key], dtype).astype(np.float32) for key in keys]


def checksum(weights: Iterable[np.ndarray], settings: Any) -> str:
    """Of every value, but not of the arrays' names or order, which libraries change."""
    parts = sorted(hashlib.sha256(np.ascontiguousarray(each).data).hexdigest() for each in weights)
    return hashlib.sha256(json.dumps([parts, settings], sort_keys=True).encode()).hexdigest()


def import_extra(module: str, extra: str) -> Any:
    """Import a package that only one encoder needs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This encoder needs the {module} package. In a copy of spacy-sensetopic's source, "
            f"run: pip install '.[{extra}]'"
        ) from error
