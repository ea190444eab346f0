"""Training state on disk, and Ctrl-C at a moment when that state is whole."""

import signal
import threading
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
    step: int = 0
    encoder: str = ""  # Another one's state is no error, but a fresh start.

    @classmethod
    def start(cls, weights: Weights, steps: int, encoder: str = "") -> Self:
        return cls(weights, {}, np.zeros((steps, 4)), 0, encoder)

    def save(self, checkpoint: CheckpointFolder | None) -> None:
        if checkpoint is not None:
            checkpoint.save(self.to_bundle(), finished=self.step == len(self.losses))


def open_checkpoint(folder: Path, run: Run) -> CheckpointFolder:
    corpus = run.sample.corpus
    arrays = [corpus.tokens, corpus.offsets, run.counts, run.topic_counts, run.sample.near]
    name = fingerprint([asdict(run.settings), run.seed], *(a for a in arrays if a is not None))
    return CheckpointFolder(folder, "jtw-checkpoint", name, SECONDS_BETWEEN_SAVES)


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
