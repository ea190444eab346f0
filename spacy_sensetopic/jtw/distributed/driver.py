"""Start the workers, follow them, and write their checkpoints to this machine's disk."""

import copy
import logging
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import ray
from ray.train import FailureConfig, LoggingConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from gensim_ext import MAX_RESTARTS, ClusterError, ClusterRequest, progress
from gensim_ext.storage.scratch import ScratchFolder

from ..batches import BatchSource
from ..checkpoint import SECONDS_BETWEEN_SAVES, Checkpoint, TrainingState, deferred_interrupt
from ..sample import TrainingSample
from .group import GlooConfig
from .keeper import CheckpointHolder
from .replica import ReplicaTask, run_replica

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2


def train_on_ray(
    state: TrainingState,
    source: BatchSource,
    steps: int,
    request: ClusterRequest,
    checkpoint: Checkpoint | None = None,
    known_words: int = 0,
) -> TrainingState:
    """Train from `state` up to step `steps`, with each minibatch divided among the workers."""
    with request.reserve() as (placement, _):
        pass  # Ray Train makes its own reservation, but would wait for it without end.
    parts = divide(source.data, placement.actors)
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    with ExitStack() as stack:
        keeper = ray.remote(num_cpus=0, scheduling_strategy=here)(CheckpointHolder).remote(state)
        stack.callback(ray.kill, keeper)
        job = ReplicaTask(
            sources=[ray.put(replace(source, data=part)) for part in parts],
            keeper=keeper,
            steps=steps,
            known_words=known_words,
            device=request.device if placement.gpus else "cpu",
            threads=placement.threads,
            save_seconds=SECONDS_BETWEEN_SAVES,
        )
        trainer = TorchTrainer(
            run_replica,
            train_loop_config={"job": job},
            torch_config=GlooConfig(),
            scaling_config=ScalingConfig(
                num_workers=len(parts),
                use_gpu=bool(placement.gpus),
                resources_per_worker=placement.bundle,
                placement_strategy="SPREAD",
            ),
            run_config=RunConfig(
                storage_path=str(stack.enter_context(ScratchFolder())),
                failure_config=FailureConfig(
                    max_failures=MAX_RESTARTS,
                    max_preemption_failures=MAX_RESTARTS,
                    controller_failure_limit=1,
                ),
                logging_config=LoggingConfig(log_level="ERROR"),
            ),
        )
        return _follow(_in_background(trainer), job, state, checkpoint)


def divide(data: TrainingSample, parts: int) -> list[TrainingSample]:
    """Cut `data` into runs of equally many tokens, which give each token an equal chance."""
    size = len(data.corpus.tokens)
    bounds = np.linspace(0, size, min(parts, size) + 1).astype(np.int64)
    return [data.part(start, stop) for start, stop in pairwise(bounds)]


def _in_background(trainer: TorchTrainer) -> Future[Any]:
    """On the main thread, `fit` would take Ctrl-C over for good, and exit with code 0 on it."""
    outcome: Future[Any] = Future()

    def fit() -> None:
        try:
            outcome.set_result(trainer.fit())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=fit, daemon=True).start()
    return outcome


def _follow(
    outcome: Future[Any], job: ReplicaTask, state: TrainingState, checkpoint: Checkpoint | None
) -> TrainingState:
    keeper, starts, ended = job.keeper, 1, False
    bar = progress(total=job.steps, initial=state.step, description="JTW", unit="step")
    with bar, deferred_interrupt() as interrupted:
        while not ended:
            ended = bool(wait([outcome], _POLL_SECONDS).done)
            if interrupted():
                keeper.stop.remote()
            status = ray.get(keeper.status.remote())
            bar.update(status.step - bar.n)
            for step in status.starts[starts:]:
                logger.warning("A Ray worker died. New ones go on from JTW's step %d.", step)
                starts += 1
            if status.saved_step > state.step and (ended or checkpoint is not None):
                # Ray's arrays are views of its store, which the model must outlive.
                state = copy.deepcopy(ray.get(keeper.state.remote()))
                if checkpoint is not None:
                    checkpoint.save(state)
    if status.error is not None:
        raise status.error
    if (error := outcome.exception()) is not None:
        raise ClusterError(
            f"JTW's Ray workers failed at step {status.step}, and could not be replaced. Check the "
            "nodes, their memory, and that each has this package. With a checkpoint, the same "
            f"call resumes. Ray said: {error}"
        ) from error
    return state
