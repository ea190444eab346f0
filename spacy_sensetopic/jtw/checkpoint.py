"""Training state on disk, and Ctrl-C at a moment when that state is whole."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np

from gensim_ext.storage.checkpoints import CheckpointFolder, fingerprint
from gensim_ext.storage.records import Array, Record

from .parameters import NamedArrays, Weights
from .sample import Run

SECONDS_BETWEEN_SAVES = 60.0


@dataclass
class TrainingState(Record):
    """All that the remaining steps depend on, besides the corpus, the settings and the seed.

    `moments` are the optimisers' running statistics, and `losses` has a row for every step.
    """

    weights: Annotated[Weights, NamedArrays()]
    moments: Annotated[Weights, NamedArrays()]
    losses: Annotated[np.ndarray, Array(np.float64, None, 4)]
    step: int

    @classmethod
    def start(cls, weights: Weights, steps: int) -> Self:
        return cls(weights, {}, np.zeros((steps, 4)), 0)


class Checkpoint:
    """The latest state of one run."""

    def __init__(self, folder: Path, run: Run) -> None:
        corpus = run.sample.corpus
        arrays = [corpus.tokens, corpus.offsets, run.counts, run.topic_counts, run.sample.near]
        name = fingerprint([asdict(run.settings), run.seed], *(a for a in arrays if a is not None))
        self._folder = CheckpointFolder(folder, "jtw-checkpoint", name, ("step", "steps"))
        self._encoder, self._saved_at = [run.encoder, run.width], time.monotonic()

    def load(self) -> TrainingState | None:
        """Return the saved state, or None if there is none or another encoder made it."""
        bundle = self._folder.load()
        if bundle is None or bundle.meta.get("encoder") != self._encoder:
            return None
        return TrainingState.from_bundle(bundle)

    def due(self) -> bool:
        """Tell whether it is time for the next periodic save."""
        return time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES

    def save(self, state: TrainingState) -> None:
        """Replace the saved state, atomically."""
        bundle, run = state.to_bundle(), {"steps": len(state.losses), "encoder": self._encoder}
        self._folder.save(bundle.meta | run, bundle.arrays)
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
