"""What runs in each Ray actor: one shard, on the back end that its node offers."""

from typing import Any

import numpy as np

from ...corpus.encoded import EncodedCorpus
from ..backends import select_backend
from ..rule import Rule
from ..schedule import Shard
from .changes import ChangeNetter, Changes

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
    ) -> tuple[str, str]:
        """Start on the shard whose `first` is (document, token). Returns the back end and node."""
        import ray

        arrays, counts = self._arrays, self._arrays.pop("counts")
        corpus = EncodedCorpus(arrays["tokens"], arrays["offsets"], ordered)
        shard = Shard(corpus, arrays["assignments"], arrays["weights"], *first)
        self._num_topics, self._netter = counts.shape[1], ChangeNetter(*counts.shape)
        backend = select_backend(device, self._num_topics)
        self._sampler = backend.sampler(shard, counts, rule, rounds, workers)
        return backend.name, ray.util.get_node_ip_address()

    def run_round(self, sweep: Sweep | None, number: int, slices: int, *earlier: Changes) -> Any:
        """Apply the round before, begin `sweep` if given, and sample.

        Returns the changes in `slices` parts, each for the actor that merges those cells.
        """
        self.apply(*earlier)
        if sweep is not None:
            # Ray's arrays are read-only, for which the kernels would be compiled a second time.
            self._sampler.begin_sweep(sweep[0], sweep[1].copy())
        changes = self._netter.net_moves(self._sampler.sample_round(number))
        return changes if slices == 1 else changes.split(slices)

    def merge(self, *parts: Changes) -> Changes:
        """Net every actor's changes to one slice of the cells."""
        return self._netter.merge(parts)

    def apply(self, *merged: Changes) -> None:
        """Add a round's changes to the counts."""
        for changes in merged:
            self._sampler.apply(changes.rows(self._num_topics))

    def ask(self, method: str) -> Any:
        """Return the result of one of the `Sampler`'s methods."""
        return getattr(self._sampler, method)()
