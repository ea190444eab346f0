"""A folder that holds the latest state of one long run, so that the same call can resume it."""

import hashlib
import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .bundle import MANIFEST, Bundle, StrPath, check_target

_PAUSE = 10
"""On a slow disk, saves are this many times further apart than one takes."""


def fingerprint(description: Any, *arrays: np.ndarray) -> str:
    """Identify a run by its JSON `description` and its data."""
    digest = hashlib.sha256(json.dumps(description).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


class CheckpointFolder:
    """Checkpoints of the run with the fingerprint `run`, of which one is due every `seconds`."""

    def __init__(self, folder: StrPath, kind: str, run: str, seconds: float = 0) -> None:
        check_target(folder, kind)
        self.folder, self._kind, self._run, self._seconds = Path(folder), kind, run, seconds
        self._next = 0.0

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    def load(self) -> Bundle | None:
        """Return this run's saved state, or None if it must start from the beginning."""
        if not (self.folder / MANIFEST).is_file():
            return None
        bundle = Bundle.load(self.folder, self._kind)
        if bundle.value("run", str) == self._run:
            return bundle
        # A run that ended has returned its model, and an earlier release's cannot be resumed.
        if bundle.optional("finished", bool, True):
            return None
        raise ValueError(
            f"{self.folder} holds an unfinished run on another corpus or with other settings. "
            "Repeat that call to resume it, delete the folder, or give this run another checkpoint "
            "folder."
        )

    def save(self, state: Bundle, finished: bool = True, began: float | None = None) -> None:
        """Replace the saved state, atomically. Fetching it, from the time `began`, counts too."""
        began = began or time.monotonic()
        meta = {"run": self._run, "finished": finished, **state.meta}
        replace(state, kind=self._kind, meta=meta).save(self.folder)
        self._next = began + max(self._seconds, _PAUSE * (time.monotonic() - began))
