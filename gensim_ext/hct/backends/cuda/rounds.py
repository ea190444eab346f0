"""A round's documents, packed end to end: the unit that stays on the device or passes through."""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled import frozen, kernel
from ...schedule import Shard
from .device import GPU, DeviceArray


class Packed(NamedTuple):
    """A round on the device. The names are those of the kernels' parameters."""

    offsets: DeviceArray
    origins: DeviceArray
    words: DeviceArray
    topics: DeviceArray
    weights: DeviceArray


class Round:
    """The non-empty documents of a shard's round `number`.

    They come longest first. A GPU starts blocks in order as others end, so the long documents
    begin at once and the short ones fill in around them.
    """

    def __init__(self, shard: Shard, number: int, rounds: int, weighted: bool) -> None:
        documents, offsets = shard.round_documents(number, rounds), shard.corpus.offsets
        lengths = np.asarray(offsets[documents + 1] - offsets[documents])
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        self._shard, self._weighted = shard, weighted
        self._starts = np.asarray(offsets[documents[order]])
        self._offsets = np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths[order])])
        self.documents, self.tokens = len(order), int(self._offsets[-1])
        self.nbytes = 16 * (self.documents + 1) + (10 if weighted else 6) * self.tokens

    def upload(self, gpu: GPU) -> Packed:
        """Copy the round from the shard to the device."""
        shard = self._shard
        return Packed(
            gpu.upload(self._offsets),
            gpu.upload(self._starts + shard.first_token),
            gpu.upload(self._gather(shard.corpus.tokens)),
            gpu.upload(self._gather(shard.assignments)),
            gpu.upload(self._gather(shard.weights)) if self._weighted else None,
        )

    def download(self, gpu: GPU, packed: Packed) -> None:
        """Copy the round's topics and weights back to the shard."""
        self._scatter(gpu.download(packed.topics), self._shard.assignments)
        if self._weighted:
            self._scatter(gpu.download(packed.weights), self._shard.weights)

    def _gather(self, source: np.ndarray) -> np.ndarray:
        packed = np.empty(self.tokens, source.dtype)
        self._copy(source, self._starts, packed, self._offsets)
        return packed

    def _scatter(self, packed: np.ndarray, target: np.ndarray) -> None:
        self._copy(packed, self._offsets, target, self._starts)

    def _copy(
        self, source: np.ndarray, sources: np.ndarray, target: np.ndarray, targets: np.ndarray
    ) -> None:
        # As bytes, all the arrays share one compiled kernel.
        as_bytes = frozen(source).view(np.uint8), np.asarray(target).view(np.uint8)
        _copy_runs(*as_bytes, sources, targets, np.diff(self._offsets), source.itemsize)


@kernel
def _copy_runs(
    source: np.ndarray,
    target: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    lengths: np.ndarray,
    itemsize: int,
) -> None:
    """Copy `lengths[i]` items from `sources[i]` in `source` to `targets[i]` in `target`."""
    for i in range(len(lengths)):
        read, write = source[sources[i] * itemsize :], target[targets[i] * itemsize :]
        for byte in range(lengths[i] * itemsize):
            write[byte] = read[byte]
