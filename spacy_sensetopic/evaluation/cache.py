"""Fitted models and scores on disk, so that experiments share them and a stopped run goes on."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from gensim_ext import Bundle

from ..writers import atomic_folder

_KIND = "evaluation"


def digest(*parts: Any) -> str:
    """Return a short checksum of arrays and JSON values."""
    checksum = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            checksum.update(f"{part.dtype}{part.shape}".encode() + part.tobytes())
        else:
            checksum.update(json.dumps(part, sort_keys=True).encode())
    return checksum.hexdigest()[:16]


@cache
def source_digest(*modules: str) -> str:
    """Return a checksum of these modules' source. In a key, it retires what older code made."""
    texts = []
    for spec in map(find_spec, modules):
        origin = Path(spec.origin)  # type: ignore[arg-type, union-attr]
        paths = sorted(origin.parent.rglob("*.py")) if origin.stem == "__init__" else [origin]
        texts += [path.read_text("utf-8") for path in paths]
    return digest(texts)


class Cache:
    """One folder for each name and key. Processes that share it wait for each other's work."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def folder(self, name: str, key: Any, save: Callable[[Path], None]) -> Path:
        """Return the folder that `save` has filled, now or earlier. `key` is any JSON value."""
        path = self.root / f"{name}-{digest(key)}"
        if not path.exists():
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / f".{path.name}.lock"):
                if not path.exists():
                    with atomic_folder(path) as draft:
                        save(draft)
        return path

    def arrays(
        self, name: str, key: Any, compute: Callable[[], dict[str, np.ndarray]]
    ) -> dict[str, np.ndarray]:
        """Return the named arrays that `compute` gives."""
        path = self.folder(name, key, lambda draft: Bundle(_KIND, {}, compute()).save(draft))
        return Bundle.load(path, _KIND).arrays

    def value(self, name: str, key: Any, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Return the JSON object that `compute` gives."""
        path = self.folder(name, key, lambda draft: Bundle(_KIND, compute()).save(draft))
        return Bundle.load(path, _KIND).meta
