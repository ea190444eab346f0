"""Shortens the first fit after installing, by compiling its later kernels in a second process.

numba compiles one kernel at a time in a process. Run as a program, this module calls those that a
fit needs after HCT's training, on made-up ids, and so leaves them in numba's cache.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gensim_ext import EncodedCorpus, compile_inference, inference_awaits_cache, resolve_workers

from ..jtw import JTWModel


@contextmanager
def compiling_ahead(workers: int | None) -> Iterator[None]:
    """The process ends with the block. The fit compiles whatever it has not finished."""
    has_python = sys.executable and not getattr(sys, "frozen", False)
    if not has_python or resolve_workers(workers) == 1 or not inference_awaits_cache():
        yield
        return
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=paths) as process:
        try:
            yield
        finally:
            process.kill()


def _compile() -> None:
    corpus, words = EncodedCorpus(np.arange(8, dtype=np.int32), np.array([0, 8])), list("abcdefgh")
    JTWModel(corpus, 2, words, init="random", max_steps=0, workers=1, device="cpu")
    compile_inference()


if __name__ == "__main__":
    _compile()
