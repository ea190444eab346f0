"""Lets the workers of `nlp.pipe(n_process=2)` end when their parent stops early."""

import inspect
import multiprocessing


def release_parents_pipes() -> None:
    """In a worker that spaCy has forked, close the ends of the pipes that only its parent reads.

    To stop a worker, the parent closes its end and waits. But a forked worker has that end open
    too, so it would wait for ever to write a batch that is larger than the pipe, as ours are. The
    fork has also left the parent's call on the worker's stack, which is the only way to them.
    """
    frame = inspect.currentframe() if multiprocessing.parent_process() else None
    while frame is not None:
        if frame.f_code.co_name == "_multiprocessing_pipe":
            for end in frame.f_locals.get("bytedocs_recv_ch", ()):
                end.close()
        frame = frame.f_back
