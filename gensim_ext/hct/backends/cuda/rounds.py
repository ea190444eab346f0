"""A round's documents, packed end to end: the unit that stays on the device or passes through."""

from typing import NamedTuple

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
    """The non-empty documents of a shard's round `number`."""

    def __init__(self, shard: Shard, number: int, rounds: int, weighted: bool) -> None:
        documents, offsets = shard.round_documents(number, rounds), shard.corpus.offsets
        lengths = offsets[documents + 1] - offsets[documents]
        self._shard, self._weighted, self._documents = shard, weighted, documents[lengths > 0]
        self.documents, self.tokens = len(self._documents), int(lengths.sum())
        self.nbytes = 16 * (self.documents + 1) + (10 if weighted else 6) * self.tokens

    def upload(self, gpu: GPU) -> Packed:
        """Copy the round from the shard to the device."""
        shard, corpus = self._shard, self._shard.corpus
        places, offsets = corpus.positions(self._documents)
        return Packed(
            gpu.upload(offsets),
            gpu.upload(corpus.offsets[self._documents] + shard.first_token),
            gpu.upload(corpus.tokens[places]),
            gpu.upload(shard.assignments[places]),
            gpu.upload(shard.weights[places]) if self._weighted else None,
        )

    def download(self, gpu: GPU, packed: Packed) -> None:
        """Copy the round's topics and weights back to the shard."""
        places = self._shard.corpus.positions(self._documents)[0]
        self._shard.assignments[places] = gpu.download(packed.topics)
        if self._weighted:
            self._shard.weights[places] = gpu.download(packed.weights)
