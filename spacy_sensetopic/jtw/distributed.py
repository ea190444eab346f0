"""The pieces of each minibatch as Ray tasks. They keep no state, so a lost one just runs again."""

from collections.abc import Iterator
from contextlib import contextmanager

import ray

from gensim_ext import MAX_RESTARTS, ClusterError, ClusterRequest

from ..encoders.devices import resolve_device
from .batches import Minibatch
from .parameters import Weights
from .settings import JTWSettings
from .training import Differentiate, Gradient, gradient_function


@contextmanager
def on_ray(settings: JTWSettings, request: ClusterRequest) -> Iterator[Differentiate]:
    """Share each step's pieces among as many tasks as the request has `actors`."""
    with request.reserve() as (layout, _):
        pass  # A task would wait for room without end.
    device = request.device if layout.gpus else "cpu"
    options = {"num_gpus": layout.gpus, "max_calls": 0, "max_retries": MAX_RESTARTS}
    task = ray.remote(scheduling_strategy="SPREAD", **options)(_gradients)

    def differentiate(weights: Weights, pieces: list[Minibatch]) -> list[Gradient]:
        work, size = [(p.gather(weights), p) for p in pieces], -(-len(pieces) // layout.actors)
        calls = [
            task.remote(work[i : i + size], settings, device) for i in range(0, len(work), size)
        ]
        try:
            return [gradient for part in ray.get(calls) for gradient in part]
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise ClusterError(
                "JTW's Ray workers keep failing. Check the nodes, their memory, and that each has "
                f"this package. With a checkpoint, the same call resumes. Ray said: {error}"
            ) from error

    yield differentiate


def _gradients(
    work: list[tuple[Weights, Minibatch]], settings: JTWSettings, device: str
) -> list[Gradient]:
    with gradient_function(settings, resolve_device(device)) as gradient:
        return [gradient(arrays, piece) for arrays, piece in work]
