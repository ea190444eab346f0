"""What each Ray Train worker runs: a copy of the network, on its own part of the corpus."""

import time
from dataclasses import dataclass
from typing import Any

import ray
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from ...encoders.devices import resolve_device
from ..batches import Minibatch
from ..network import Loss
from ..training import Trainer

_REPORT_STEPS = 10


@dataclass(frozen=True, kw_only=True)
class ReplicaTask:
    """`sources` refers to each rank's `BatchSource`, and `keeper` to a `CheckpointHolder`."""

    sources: list[Any]
    keeper: Any
    steps: int
    known_words: int
    device: str
    threads: int
    save_seconds: float


class _Replicated(nn.Module):
    """DDP averages the gradients. This averages the loss too, so every rank has one history."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.parallel = DistributedDataParallel(network)

    def forward(self, batch: Minibatch) -> Loss:
        own = self.parallel(batch)
        terms = torch.stack(own).detach()
        dist.all_reduce(terms)
        total, *parts = terms / dist.get_world_size()
        # The mean's value, with the gradient of this rank's share.
        return Loss(total + (own.total - own.total.detach()), *parts)


def run_replica(config: dict[str, ReplicaTask]) -> None:
    """Train from the keeper's state to the end. Ray Train calls it anew after a worker's death."""
    job = config["job"]
    try:
        device = resolve_device(job.device)
    except RuntimeError as error:
        ray.get(job.keeper.fail.remote(error))
        raise
    try:
        _train(job, device)
    except FloatingPointError as error:  # Every rank meets it at the same step.
        ray.get(job.keeper.fail.remote(error))


def _train(job: ReplicaTask, device: str) -> None:
    rank, ranks, keeper = dist.get_rank(), dist.get_world_size(), job.keeper
    torch.set_num_threads(job.threads)
    source, state = ray.get([job.sources[rank], keeper.state.remote()])
    trainer = Trainer(
        state,
        source.settings,
        job.steps,
        device=device,
        wrap=_Replicated,
        known_words=job.known_words,
    )
    if rank == 0:
        keeper.start.remote()
    stopping, saved_at = torch.zeros(1), time.monotonic()
    while trainer.done < job.steps and not stopping:
        trainer.step(source.batch(trainer.done, rank, ranks))
        if trainer.done % _REPORT_STEPS:
            continue
        if rank == 0:
            state = None
            if time.monotonic() - saved_at >= job.save_seconds:
                state, saved_at = trainer.state(), time.monotonic()
            stopping[0] = ray.get(keeper.report.remote(trainer.done, state))
        dist.broadcast(stopping, 0)
    if rank == 0:
        ray.get(keeper.report.remote(trainer.done, trainer.state()))
