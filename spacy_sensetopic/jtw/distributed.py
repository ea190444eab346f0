"""The pieces of each minibatch as Ray tasks. They keep no state, so a lost one just runs again."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import ray
from threadpoolctl import threadpool_limits

from gensim_ext import MAX_RESTARTS, ClusterError, ClusterRequest
from gensim_ext.runtime.compiled import Runner
from gensim_ext.runtime.ray_tasks import in_order


def ray_runner(request: ClusterRequest) -> tuple[Runner, str]:
    """Return what `thread_runner` yields, but for the request's tasks, and their device."""
    with request.reserve() as (layout, _):
        pass  # A task would wait for room without end.
    options = {"num_gpus": layout.gpus, "max_calls": 0, "max_retries": MAX_RESTARTS}
    task = ray.remote(scheduling_strategy="SPREAD", **options)(_each)

    def run(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        size = -(-len(calls) // layout.actors)
        shares = (calls[at : at + size] for at in range(0, len(calls), size))
        try:
            parts = in_order(partial(task.remote, function), shares, layout.actors)
            return [result for part in parts for result in part]
        except ray.exceptions.RayError as error:
            raise ClusterError(
                "JTW's Ray workers keep failing. Check the nodes, their memory, and that each has "
                f"this package. With a checkpoint, the same call resumes. Ray said: {error}"
            ) from error

    return run, request.device if layout.gpus else "cpu"


def _each(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
    with threadpool_limits(1):  # As in a local fit, since their number changes the rounding.
        return [function(*call) for call in calls]
