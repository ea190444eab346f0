"""What runs in each Ray actor: one shard, on the back end that its node offers."""

import numpy as np

from ...corpus.encoded import EncodedCorpus
from ..backends import select_backend
from ..rule import Rule
from ..schedule import Shard
from .changes import Changes, Ledger

Sweep = tuple[np.uint64, np.ndarray]
"""A sweep's random key and α."""


class ShardActor:
    """Receives its arrays in blocks, opens a sampler on them, and then samples round by round."""

    def __init__(self) -> None:
        self._arrays: dict[str, np.ndarray] = {}

    def allocate(self, layout: dict[str, tuple[tuple[int, ...], np.dtype]]) -> None:
        """Make room for arrays of these shapes and types."""
        self._arrays = {name: np.empty(*form) for name, form in layout.items()}

    def write(self, name: str, start: int, block: np.ndarray) -> None:
        self._arrays[name][start : start + len(block)] = block

    def read(self, name: str, start: int, stop: int) -> np.ndarray:
        return self._arrays[name][start:stop]

    def open(
        self,
        first: tuple[int, int],
        ordered: bool,
        rule: Rule,
        rounds: int,
        device: str,
        workers: int,
    ) -> str:
        """Start sampling the shard whose `first` is (document, token). Returns the back end."""
        arrays, counts = self._arrays, self._arrays.pop("counts")
        corpus = EncodedCorpus(arrays["tokens"], arrays["offsets"], ordered)
        shard = Shard(corpus, arrays["assignments"], arrays["weights"], *first)
        self._num_topics, self._ledger = counts.shape[1], Ledger(*counts.shape)
        backend = select_backend(device, self._num_topics)
        self._sampler = backend.sampler(shard, counts, rule, rounds, workers)
        return backend.name

    def run_round(self, earlier: Changes | None, sweep: Sweep | None, number: int) -> Changes:
        """Apply everyone's changes of the round before, begin `sweep` if given, and sample."""
        if earlier is not None:
            self._sampler.apply(earlier.rows(self._num_topics))
        if sweep is not None:
            # Ray's arrays are read-only, for which the kernels would be compiled a second time.
            self._sampler.begin_sweep(sweep[0], sweep[1].copy())
        return self._ledger.net_moves(self._sampler.sample_round(number))

    def topic_usage(self) -> np.ndarray:
        return self._sampler.topic_usage()

    def summarize(self, method: str, *arguments: int) -> tuple[np.ndarray, ...]:
        tables = getattr(self._sampler, method)(*arguments)
        return tables if isinstance(tables, tuple) else (tables,)

    def sync(self) -> None:
        self._sampler.sync()
