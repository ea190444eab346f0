"""The CUDA sampler. The counts stay on the device, and so do as many rounds as fit."""

import logging

import numpy as np

from ...rule import Rule
from ...schedule import Shard
from ..base import Sampler
from .device import GPU, DeviceArray
from .rounds import Packed, Round
from .source import LANES

logger = logging.getLogger(__name__)

_BLOCKS = 4096
"""About the warps that an H100 holds at once. Kernels that stride over rows get no more."""
_COMMON = 256
"""Numbers below this are tallied in a table, and larger ones listed."""


class CUDASampler(Sampler):
    """See `Sampler`. A round that is on the device is queued without waiting for anything.

    The others are uploaded, sampled and downloaded in turn, which gives the same chain. `memory`
    caps the bytes that the corpus may keep on the device.
    """

    def __init__(
        self,
        shard: Shard,
        counts: np.ndarray,
        rule: Rule,
        rounds: int,
        workers: int = 1,
        *,
        gpu: GPU,
        memory: int | None = None,
    ) -> None:
        self.rounds = rounds
        self._gpu, self._rule = gpu, rule
        self._ordered, self._paper = shard.corpus.ordered, rule.context == "paper"
        self._num_terms, self._num_topics = counts.shape
        self._parts = [Round(shard, number, rounds, self._paper) for number in range(rounds)]
        self._resident: dict[int, Packed] = {}
        with gpu.active():
            self._arrays: dict[str, DeviceArray] = {
                "counts": gpu.upload(counts),
                "sizes": gpu.empty(self._num_topics, np.uint64),
                "scales": gpu.empty((4, self._num_topics), np.float32),
                "moves": gpu.empty((max(part.tokens for part in self._parts), 3), np.int32),
                "used": gpu.empty(1, np.uint64),
                "common": gpu.empty((self._num_topics, _COMMON), np.uint64),
                "rare": gpu.empty((len(shard.assignments) // _COMMON, 3), np.int64),
            }
            self._settle(gpu.usable_memory() if memory is None else memory)

    def _settle(self, memory: int) -> None:
        """Upload the rounds that fit, leaving room for one more to pass through if any do not."""
        sizes = [part.nbytes for part in self._parts]
        if sum(sizes) > memory:
            memory -= max(sizes)
        for number, size in enumerate(sizes):
            if size <= memory:
                self._resident[number] = self._parts[number].upload(self._gpu)
                memory -= size
        if len(self._resident) < self.rounds:
            logger.info(
                "The GPU holds %d of the corpus's %d shards. The rest pass through in each sweep.",
                len(self._resident),
                self.rounds,
            )

    def _launch(self, kernel: str, blocks: int, **arguments: object) -> None:
        sizes = {"num_terms": self._num_terms, "num_topics": self._num_topics}
        self._gpu.launch(kernel, blocks, **self._arrays, **sizes, **vars(self._rule), **arguments)

    def _packed(self, number: int) -> Packed:
        return self._resident.get(number) or self._parts[number].upload(self._gpu)

    def sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        self.begin_sweep(key, alpha)
        with self._gpu.active():
            for number, part in enumerate(self._parts):
                self._sample(number)
                self._launch("apply_moves", _blocks_for(part.tokens))

    def begin_sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        self._key = key
        with self._gpu.active():
            self._arrays["alpha"] = self._gpu.upload(alpha.astype(np.float32))
            self._gpu.clear(self._arrays["sizes"])
            self._launch("sum_topics", _blocks_for(self._num_terms))
            self._launch("scale_topics", _blocks_for(4 * self._num_topics))

    def _sample(self, number: int) -> None:
        """Resample a round, leaving its moves in `moves[:used]`."""
        part, packed = self._parts[number], self._packed(number)
        self._gpu.clear(self._arrays["used"])
        kernel = "sample_paper" if self._paper else "sample_hybrid"
        self._launch(
            kernel, part.documents, key=self._key, ordered=self._ordered, **packed._asdict()
        )
        if number not in self._resident:
            part.download(self._gpu, packed)

    def _used_rows(self, rows: DeviceArray) -> np.ndarray:
        return self._gpu.download(rows[: int(self._gpu.download(self._arrays["used"])[0])])

    def sample_round(self, number: int) -> np.ndarray:
        """See `Sampler`. The rows come in no fixed order."""
        with self._gpu.active():
            self._sample(number)
            return self._used_rows(self._arrays["moves"])

    def apply(self, changes: np.ndarray) -> None:
        rows = len(changes)
        with self._gpu.active():
            uploaded = self._gpu.upload(changes)
            self._launch("apply_changes", _blocks_for(rows), changes=uploaded, rows=rows)

    def counts(self) -> np.ndarray:
        with self._gpu.active():
            return self._gpu.download(self._arrays["counts"])

    def topic_usage(self) -> np.ndarray:
        gpu, arrays = self._gpu, self._arrays
        with gpu.active():
            gpu.clear(arrays["common"])
            gpu.clear(arrays["used"])
            for number, part in enumerate(self._parts):
                packed = self._packed(number)
                self._launch("count_usage", part.documents, width=_COMMON, **packed._asdict())
            table = gpu.download(arrays["common"]).astype(np.int64)
            rows = self._used_rows(arrays["rare"])
        return np.concatenate([np.column_stack([*np.nonzero(table), table[table > 0]]), rows])

    def sync(self) -> None:
        with self._gpu.active():
            for number, packed in self._resident.items():
                self._parts[number].download(self._gpu, packed)

    def close(self) -> None:
        self._arrays.clear()
        self._resident.clear()
        with self._gpu.active():
            self._gpu.release()


def _blocks_for(rows: int) -> int:
    return min(-(-rows // LANES), _BLOCKS)
