"""What runs in each Ray actor: one shard, on the back end that its node offers."""

from copy import deepcopy
from typing import Any

import numpy as np

from ..backends import select_backend
from ..rule import Rule
from ..schedule import Shard
from .changes import ChangeNetter, Changes

Sweep = tuple[np.uint64, np.ndarray]
"""A sweep's random key and α."""


class ShardActor:
    """Receives a shard, opens a sampler on it, and then samples round by round."""

    def receive(self, shard: Shard, counts: np.ndarray) -> None:
        """Copy the arrays, so that they leave Ray's store, where they are read-only."""
        self._shard, self._counts = deepcopy((shard, counts))

    def open(self, rule: Rule, rounds: int, device: str, workers: int) -> tuple[str, str]:
        """Start the sampler. Returns its back end and this node's address."""
        import ray

        counts = vars(self).pop("_counts")
        self._num_topics, self._netter = counts.shape[1], ChangeNetter(*counts.shape)
        backend = select_backend(device, self._num_topics)
        self._sampler = backend.sampler(self._shard, counts, rule, rounds, workers)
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

    def state(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the shard's present assignments and weights."""
        self._sampler.sync()
        return self._shard.assignments, self._shard.weights

    def ask(self, method: str) -> Any:
        """Return the result of one of the `Sampler`'s methods."""
        return getattr(self._sampler, method)()
