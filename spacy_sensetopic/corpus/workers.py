"""Runs a `BatchReader` in other processes, in order and with a bounded queue.

On two cores this makes a whole fit with lemmas 1.4 times as fast (benchmarks/shortcuts.py).
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor

from spacy.tokens import Doc
from thinc.api import get_current_ops

from .reader import BatchReader, TextBatch
from .shard import Piece

# Elsewhere forking is unsafe, and plain spawning would run the user's script again.
CAN_FORK = sys.platform == "linux"
# Starting processes costs more than a small corpus does.
LOCAL_BATCHES = 2

_reader: BatchReader


def read_batches(
    reader: BatchReader, batches: Iterable[TextBatch], workers: int
) -> Iterator[Piece]:
    on_gpu = reader.components and get_current_ops().device_type == "gpu"
    if on_gpu or multiprocessing.current_process().daemon:
        workers = 1
    pool: Executor | None = None
    pending: deque[Future[Piece]] = deque()
    try:
        for number, batch in enumerate(batches):
            # Sending a Doc to another process costs more than reading it here.
            local = workers == 1 or number < LOCAL_BATCHES
            if local or any(isinstance(item, Doc) for item in batch.items):
                while pending:
                    yield pending.popleft().result()
                yield reader(batch)
                continue
            pool = pool or _start_pool(reader, workers)
            pending.append(pool.submit(_read, batch))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        if pool is not None:
            pool.shutdown(wait=not pending)


def _start_pool(reader: BatchReader, workers: int) -> Executor:
    if CAN_FORK:
        context = multiprocessing.get_context("fork")
        return ProcessPoolExecutor(workers, context, _start_worker, (reader, os.getpid()))
    from joblib.externals import loky

    portable = BatchReader(reader.nlp, reader.attr, reader.components, reader.rules)
    return loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(portable, os.getpid())
    )


def _start_worker(reader: BatchReader, parent: int) -> None:
    global _reader
    _reader = reader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    if "torch" in sys.modules:  # Its thread pool does not survive a fork.
        sys.modules["torch"].set_num_threads(1)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A pool's workers otherwise wait for ever when their parent is killed."""
    import psutil

    while psutil.pid_exists(parent) and (not CAN_FORK or os.getppid() == parent):
        time.sleep(0.5)
    os._exit(1)


def _read(batch: TextBatch) -> Piece:
    return _reader(batch)
