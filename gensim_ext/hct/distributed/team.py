"""One set of actors, from their start to the first death among them."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import ray
from ray import exceptions
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from ...runtime.cluster import ClusterError, ClusterRequest
from ..rule import Rule
from ..schedule import Shard
from .actor import ShardActor, Sweep
from .changes import Changes, Ledger

logger = logging.getLogger(__name__)

BLOCK_BYTES = 1 << 24
"""Arrays travel in blocks, so that no shard has to fit in Ray's object store."""
_WATCH_SECONDS = 5.0
_DEATHS = (
    exceptions.RayActorError,
    exceptions.ActorUnschedulableError,
    exceptions.ActorPlacementGroupRemoved,
    exceptions.NodeDiedError,
    exceptions.ObjectLostError,
    exceptions.OutOfMemoryError,
    exceptions.WorkerCrashedError,
)


class ActorLostError(Exception):
    """An actor or its node died, and the team is of no more use."""


class Team:
    """Actors that hold consecutive parts of `shard`, each with its own copy of the counts.

    Attributes:
        counts: int32 (words, topics), the driver's copy, which follows every round.
        device: the back end that all the actors run.
    """

    def __init__(
        self,
        shard: Shard,
        counts: np.ndarray,
        rule: Rule,
        rounds: int,
        request: ClusterRequest,
        shrink: bool,
    ) -> None:
        self.counts, self._shard, self._rounds = counts.copy(), shard, rounds
        self._ledger = Ledger(*counts.shape)
        self._unapplied: Any = None
        with ExitStack() as stack:
            placement, self._group = stack.enter_context(request.reserve(shrink=shrink))
            self._parts = [part for part in shard.split(placement.actors) if len(part.assignments)]
            remote = ray.remote(num_cpus=placement.threads, num_gpus=placement.gpus)(ShardActor)
            self.actors = []
            for index in range(len(self._parts)):
                strategy = PlacementGroupSchedulingStrategy(self._group, index)
                self.actors.append(remote.options(scheduling_strategy=strategy).remote())
                stack.callback(ray.kill, self.actors[-1])
            self._send_parts()
            self._open(rule, request.device if placement.gpus else "cpu", placement.threads)
            self._held = stack.pop_all()

    def close(self) -> None:
        """End the actors, and give their room back."""
        self._held.close()

    def run_round(self, sweep: Sweep, number: int) -> tuple[int, int]:
        """Sample a round. Returns the bytes that came from all the actors, and that go to each."""
        arguments = (self._unapplied, sweep if number == 0 else None, number)
        parts = self._gather([actor.run_round.remote(*arguments) for actor in self.actors])
        changes = self._ledger.merge(parts)
        changes.add_to(self.counts)
        self._unapplied = _shared(changes)
        return sum(part.nbytes for part in parts), changes.nbytes

    def topic_usage(self) -> np.ndarray:
        """See `Sampler.topic_usage`."""
        return np.concatenate(self._gather([actor.topic_usage.remote() for actor in self.actors]))

    def add_up(self, method: str, *arguments: int) -> list[np.ndarray]:
        """Return the sums over the actors of the tables that a `Sampler` method gives."""
        parts = self._gather([actor.summarize.remote(method, *arguments) for actor in self.actors])
        return [sum(tables) for tables in zip(*parts, strict=True)]

    def sync(self) -> None:
        """Fetch the shard's assignments and weights. If an actor dies, the shard is unchanged."""
        self._gather([actor.sync.remote() for actor in self.actors])
        fetched = []
        for actor, part in zip(self.actors, self._parts, strict=True):
            for name in ("assignments", "weights"):
                target = getattr(part, name)
                for rows in _blocks(target):
                    (block,) = self._gather([actor.read.remote(name, rows.start, rows.stop)])
                    fetched.append((target[rows], block.copy()))
        for target, block in fetched:
            target[:] = block

    def _send_parts(self) -> None:
        tables = [
            {
                "tokens": part.corpus.tokens,
                "offsets": part.corpus.offsets,
                "assignments": part.assignments,
                "weights": part.weights,
                "counts": self.counts,
            }
            for part in self._parts
        ]
        layouts = [{name: (a.shape, a.dtype) for name, a in arrays.items()} for arrays in tables]
        self._gather([a.allocate.remote(x) for a, x in zip(self.actors, layouts, strict=True)])
        for actor, arrays in zip(self.actors, tables, strict=True):
            for name, array in arrays.items():
                for rows in _blocks(array):
                    self._gather([actor.write.remote(name, rows.start, np.asarray(array[rows]))])

    def _open(self, rule: Rule, device: str, threads: int) -> None:
        settings = (self._shard.corpus.ordered, rule, self._rounds, device, threads)
        calls = [
            actor.open.remote((part.first_document, part.first_token), *settings)
            for actor, part in zip(self.actors, self._parts, strict=True)
        ]
        self.device, *others = set(self._gather(calls))
        if others:
            raise ClusterError(
                "Only some of the Ray actors can use their GPU, and one model needs one back end. "
                "Set device='cuda' to see what the others lack, or device='cpu'."
            )
        logger.info("HCT runs on %d Ray actors (%s, %d threads)", len(calls), self.device, threads)

    def _gather(self, calls: Sequence[Any]) -> list[Any]:
        """Wait for the calls' results, however long they take, while the actors have a home."""
        while True:
            try:
                return list(ray.get(list(calls), timeout=_WATCH_SECONDS))
            except exceptions.GetTimeoutError:
                # An actor whose node died before it started would wait for that node for ever.
                if ray.util.placement_group_table(self._group)["state"] != "CREATED":
                    raise ActorLostError("A node left the cluster.") from None
            except exceptions.RayTaskError as error:
                raise error.cause from error
            except _DEATHS as error:
                raise ActorLostError(str(error)) from error


def _blocks(array: np.ndarray) -> list[slice]:
    rows = max(1, BLOCK_BYTES // max(1, array[:1].nbytes))
    return [slice(start, start + rows) for start in range(0, len(array), rows)]


def _shared(changes: Changes) -> Any:
    """Small changes ride in each call. Large ones are stored once, and fetched once a node."""
    return changes if changes.nbytes < 100_000 else ray.put(changes)
