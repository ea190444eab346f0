"""Fitted models and scores on disk, so that experiments share them and a stopped run goes on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import joblib
from filelock import FileLock

import gensim_ext
from gensim_ext.storage.atomic import atomic_folder

T = TypeVar("T")


class Cache:
    """One folder for each name and key. A change to either package retires what it holds."""

    def __init__(self, root: Path) -> None:
        packages = Path(gensim_ext.__file__).parent, Path(__file__).parents[1]
        sources = [path.read_bytes() for one in packages for path in sorted(one.rglob("*.py"))]
        self.root, self._code = root, joblib.hash(sources)

    def folder(self, name: str, key: Any, save: Callable[[Path], object]) -> Path:
        """Return the folder that `save` has filled, now or earlier. `key` may hold arrays."""
        path = self.root / f"{name}-{joblib.hash([key, self._code])}"
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / f".{path.name}.lock"):  # Two runs wait for each other's work.
            if not path.exists():
                with atomic_folder(path) as draft:
                    save(draft)
        return path

    def value(self, name: str, key: Any, compute: Callable[[], T]) -> T:
        """Return what `compute` gives, now or earlier."""
        path = self.folder(name, key, lambda draft: joblib.dump(compute(), draft / "value"))
        return joblib.load(path / "value")
