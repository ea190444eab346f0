"""One set of actors, from their start to the first death among them.

After each round an actor cuts its changes into slices of the table. One actor merges each slice,
and every actor fetches the merged slices. All of it passes between the nodes' object stores, so the
driver handles only references, and a node's traffic hardly grows with the number of nodes.
"""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import ray
from ray import exceptions
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from ...runtime.cluster import ClusterError, ClusterRequest
from ...runtime.ray_tasks import WATCH_SECONDS
from ..rule import Rule
from ..schedule import Shard
from .actor import ShardActor, Sweep

logger = logging.getLogger(__name__)

_ROUND_OBJECTS = 512
"""The driver keeps a record of each object, so larger teams cut their changes in fewer slices."""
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


class ActorTeam:
    """Actors that hold consecutive parts of `shard`, each with its own copy of the counts.

    Attributes:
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
        self._rounds = rounds
        with ExitStack() as stack:
            placement, self._group = stack.enter_context(request.reserve(shrink=shrink))
            self._parts = [part for part in shard.split(placement.actors) if len(part.assignments)]
            remote = ray.remote(num_cpus=placement.threads, num_gpus=placement.gpus)(ShardActor)
            self.actors = []
            for index in range(len(self._parts)):
                strategy = PlacementGroupSchedulingStrategy(self._group, index)
                self.actors.append(remote.options(scheduling_strategy=strategy).remote())
                stack.callback(ray.kill, self.actors[-1])
            self._open(counts, rule, request.device if placement.gpus else "cpu", placement.threads)
            self._held = stack.pop_all()

    def close(self) -> None:
        """End the actors, and give their room back."""
        self._held.close()

    def sweep(self, sweep: Sweep) -> None:
        """Queue every round and its exchange, and only then wait."""
        actors, slices = self.actors, count_slices(len(self.actors))
        merged: list[Any] = []  # References to the changes of the round before.
        mergers = actors[:: len(actors) // slices]  # Neighbours may share a node.
        for number in range(self._rounds):
            logger.debug("Round %d goes to %d actors.", number, len(actors))
            arguments = (sweep if number == 0 else None, number, slices, *merged)
            parts = [a.run_round.options(num_returns=slices).remote(*arguments) for a in actors]
            columns = [parts] if slices == 1 else zip(*parts, strict=True)
            merged = [a.merge.remote(*column) for a, column in zip(mergers, columns, strict=False)]
        self._gather([actor.apply.remote(*merged) for actor in actors])

    def ask_one(self, method: str) -> Any:
        """Return a `Sampler` method's result that depends only on the counts, which all have."""
        return self._gather([self.actors[0].ask.remote(method)])[0]

    def ask_all(self, method: str) -> list[Any]:
        """Return a `Sampler` method's result for each actor."""
        return self._gather([actor.ask.remote(method) for actor in self.actors])

    def sync(self) -> None:
        """Fetch the shard's assignments and weights. If an actor dies, the shard is unchanged."""
        fetched = [tuple(map(np.array, self._gather([a.state.remote()])[0])) for a in self.actors]
        for part, (assignments, weights) in zip(self._parts, fetched, strict=True):
            part.assignments[:], part.weights[:] = assignments, weights

    def _open(self, counts: np.ndarray, rule: Rule, device: str, threads: int) -> None:
        for actor, part in zip(self.actors, self._parts, strict=True):
            self._gather([actor.receive.remote(part, counts)])  # Ray's store holds one at a time.
        settings = (rule, self._rounds, device, threads)
        opened = self._gather([actor.open.remote(*settings) for actor in self.actors])
        for number, ((backend, node), part) in enumerate(zip(opened, self._parts, strict=True)):
            hardware = "a GPU" if backend == "cuda" else f"{threads} CPU threads"
            size = f"{len(part.assignments):,} tokens"
            logger.info("HCT's actor %d has %s, on %s of node %s.", number, size, hardware, node)
        self.device, *others = {backend for backend, _ in opened}
        if others:
            raise ClusterError(
                "Only some of the Ray actors can use their GPU, and one model needs one back end. "
                "Set device='cuda' to see what the others lack, or device='cpu'."
            )

    def _gather(self, calls: Sequence[Any]) -> list[Any]:
        """Wait for the calls' results, however long they take, while the actors have a home."""
        while True:
            try:
                return list(ray.get(list(calls), timeout=WATCH_SECONDS))
            except exceptions.GetTimeoutError:
                # An actor whose node died before it started would wait for that node for ever.
                if ray.util.placement_group_table(self._group)["state"] != "CREATED":
                    raise ActorLostError("A node left the cluster.") from None
            except exceptions.RayTaskError as error:
                if isinstance(error.cause, _DEATHS):  # It waited for a dead actor's changes.
                    raise ActorLostError(str(error.cause)) from error
                raise error.cause from error
            except _DEATHS as error:
                raise ActorLostError(str(error)) from error


def count_slices(actors: int) -> int:
    """Return how many of the actors merge a slice of each round's changes."""
    return max(1, min(actors, _ROUND_OBJECTS // actors))
