"""A folder that holds the latest state of one long run, so that the same call can resume it."""

import hashlib
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .bundle import FORMAT_VERSION, MANIFEST, Bundle, StrPath, check_target


def fingerprint(description: Any, *arrays: np.ndarray) -> str:
    """Identify a run by its JSON `description` and its data."""
    digest = hashlib.sha256(json.dumps(description).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


class CheckpointFolder:
    """Checkpoints of the run with the fingerprint `run`.

    `counters` names the two saved values that hold the steps done and the steps in all.
    """

    def __init__(self, folder: StrPath, kind: str, run: str, counters: tuple[str, str]) -> None:
        check_target(folder, kind)
        self.folder, self._kind, self._run, self._counters = Path(folder), kind, run, counters

    def load(self) -> Bundle | None:
        """Return this run's saved state, or None if it must start from the beginning."""
        if not (self.folder / MANIFEST).is_file():
            return None
        bundle = Bundle.load(self.folder, self._kind)
        if bundle.value("run", str) == self._run:
            return bundle
        done, total = (bundle.value(name, int) for name in self._counters)
        if done == total:
            return None  # That run ended and returned its model, so nothing is lost.
        if bundle.version < FORMAT_VERSION:
            warnings.warn(
                f"{self.folder} holds an unfinished run of an earlier release, which trained "
                "another way. This stage starts again.",
                stacklevel=2,
            )
            return None
        raise ValueError(
            f"{self.folder} holds an unfinished run on another corpus or with other settings. "
            "Repeat that call to resume it, delete the folder, or give this run another checkpoint "
            "folder."
        )

    def save(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """Replace the saved state, atomically."""
        Bundle(self._kind, {"run": self._run, **meta}, arrays).save(self.folder)
