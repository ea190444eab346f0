"""Training state on disk, and Ctrl-C at a moment when that state is whole."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ext import Bundle
from gensim_ext.storage.checkpoints import CheckpointFolder

from .history import History
from .parameters import Weights

KIND = "jtw-checkpoint"
SECONDS_BETWEEN_SAVES = 60.0


@dataclass
class TrainingState:
    """All that the remaining steps depend on, besides the corpus, the settings and the seed."""

    weights: Weights
    step: int = 0
    optimizer: dict[str, np.ndarray] = field(default_factory=dict)
    history: History = field(default_factory=list)
    # The losses of the steps since the last record in `history`.
    pending: list[list[float]] = field(default_factory=list)


class Checkpoint:
    """The latest state of one run of `steps`, over the front end that `encoder` identifies."""

    def __init__(self, folder: Path, run: str, steps: int, encoder: Any = None) -> None:
        self._folder = CheckpointFolder(folder, KIND, run, ("step", "steps"))
        self.steps, self._saved_at = steps, time.monotonic()
        self._encoder = encoder

    def load(self, shapes: dict[str, tuple[int, ...]]) -> TrainingState | None:
        """Return the saved state, or None if there is none or another encoder made it."""
        bundle = self._folder.load()
        if bundle is None or bundle.meta.get("encoder") != self._encoder:
            return None
        return TrainingState(
            {name: bundle.array(name, np.float32, shape) for name, shape in shapes.items()},
            bundle.value("step", int),
            bundle.part("optimizer", KIND).arrays,
            bundle.value("history", list),
            bundle.value("pending", list),
        )

    def due(self) -> bool:
        """Tell whether it is time for the next periodic save."""
        return time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES

    def save(self, state: TrainingState) -> None:
        """Replace the saved state, atomically."""
        meta = {"step": state.step, "history": state.history, "pending": state.pending}
        bundle = Bundle(
            KIND, {"steps": self.steps, "encoder": self._encoder, **meta}, dict(state.weights)
        )
        bundle.add("optimizer", Bundle(KIND, {}, state.optimizer))
        self._folder.save(bundle.meta, bundle.arrays)
        self._saved_at = time.monotonic()


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Hold Ctrl-C back until the block ends, and yield a test for it. A second one acts at once."""
    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield lambda: False
        return
    heard = threading.Event()

    def handle(*_: Any) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        heard.set()

    signal.signal(signal.SIGINT, handle)
    try:
        yield heard.is_set
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if heard.is_set():
        raise KeyboardInterrupt
