"""Joining a Ray cluster, and finding room on it."""

import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from .checks import MAX_WORKERS
from .devices import check_device, device_kind
from .local_cluster import NODE_OPTIONS, loopback_only
from .settings import CheckedSettings, whole

logger = logging.getLogger(__name__)

MAX_RESTARTS = 3
"""Workers that die more often than this at one point of a run will never get past it."""
WAIT_SECONDS = 60.0
"""How long other jobs may keep the resources that a run needs."""
GROWTH_SECONDS = 900.0
"""How long an autoscaler may take to start the nodes. In a cloud, five minutes is usual."""
_TRY_SECONDS = 5.0
"""How long a connection, or a reservation on a busy cluster, is waited for at a time."""
_MAIN_SHARE = 0.9
"""Of the CPUs that equal processes could use. Leaving the rest idle is worth fewer processes."""
_MOST_NODES = 10_000
"""What a node type with no limit counts as."""
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}

Nodes = list[tuple[int, int]]  # Each one's CPUs and GPUs.


class ClusterError(OSError):
    """The Ray cluster cannot be reached, has too little room, or keeps losing its workers."""


def connect_ray(address: str | None = None) -> None:
    """Join a Ray cluster, unless this process already has.

    `address` is HOST:PORT, "auto" for the cluster that this machine is a node of, or "local" for a
    new private one that ends with this process. None tries $RAY_ADDRESS, "auto" and then "local".
    """
    try:
        import ray
    except ImportError as error:
        raise ImportError(
            "Distributed work needs Ray, which is not installed. Add the extra on every node: in "
            "a copy of spacy-sensetopic's source, pip install '.[ray]'."
        ) from error
    if ray.is_initialized():
        return
    address = address or os.environ.get("RAY_ADDRESS")
    if address and address not in ("auto", "local"):
        _check_address(address)
    if address != "local":
        try:
            ray.init(address or "auto", **_QUIET)
            return
        except (ConnectionError, RuntimeError) as error:
            # Where Ray found a cluster, its error is of a subclass or has a cause.
            if address or type(error) is not ConnectionError or error.__cause__:
                raise ClusterError(
                    f"Cannot join the Ray cluster at {address or 'auto'!r}: "
                    f"{str(error).rstrip('.')}. This machine must be one of its nodes: see `ray "
                    "start --help`. The address 'local' starts a private one."
                ) from error
            logger.warning("Found no Ray cluster, so one is started on this machine alone.")
    with loopback_only():
        ray.init("local", **NODE_OPTIONS, **_QUIET)


def _check_address(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise ValueError(
            f"The Ray address is {address!r}. Give the head node's HOST:PORT, such as "
            "10.0.0.1:6379, or 'auto' or 'local'. Ray Client's ray:// addresses do not work: run "
            "on a node of the cluster."
        )
    try:
        socket.create_connection((host, port), _TRY_SECONDS).close()
    except OSError as error:
        raise ClusterError(
            f"Nothing answers at the Ray address {address} ({error.strerror or error}). Check it "
            "against what `ray start --head` printed."
        ) from error


class ActorLayout(NamedTuple):
    """Equal processes, each with `threads` CPUs and `gpus` GPUs, which is 0 or 1."""

    actors: int
    threads: int
    gpus: int

    def __str__(self) -> str:
        return f"{self.actors} × {self.bundle}"

    @property
    def bundle(self) -> dict[str, int]:
        """What Ray must set aside for one process."""
        return {"CPU": self.threads, "GPU": 1} if self.gpus else {"CPU": self.threads}


@dataclass(frozen=True, kw_only=True)
class ClusterRequest(CheckedSettings):
    """The processes that a job asks of a Ray cluster.

    Attributes:
        actors: how many. None is one for each GPU if GPUs are used, or else as few as fill most of
            the CPUs, which on equal nodes is one for each.
        workers: the most threads in each. None divides the nodes' CPUs among them.
        device: "auto" takes GPUs if there is one for each of the `actors`, or else if at least half
            of the nodes have one.
    """

    actors: Annotated[int | None, whole(1)] = None
    workers: Annotated[int | None, whole(1, MAX_WORKERS)] = None
    device: Annotated[str, check_device] = "cpu"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "device", device_kind(self.device))  # Ray hands out the GPUs.

    def plan(self) -> ActorLayout:
        """Fit the request to the cluster."""
        return self.choose(*_nodes())[0]

    def choose(
        self, living: Nodes, possible: Nodes, shrink: bool = False
    ) -> tuple[ActorLayout, bool]:
        """Return a layout, and whether an autoscaler must first start some `possible` nodes."""
        has_room = any(cpus and (gpus or self.device != "cuda") for cpus, gpus in living)
        if not possible and not any(cpus for cpus, _ in living):
            # Only an autoscaled cluster has nothing but an empty head, and older autoscalers keep
            # their node types to themselves.
            gpus = int(self.device == "cuda")
            return ActorLayout(self.actors or 1, self.workers or 1, gpus), True
        if not possible or (has_room and (shrink or self.actors is None)):
            return self.fit(living, shrink=shrink), False
        # Nodes cost money, so no more are asked for than `actors` says.
        layout = self.fit(possible, shrink=shrink)
        layout = layout if self.actors else layout._replace(actors=1)
        return layout, _room(living, layout.threads, layout.gpus) < layout.actors

    def fit(self, nodes: Nodes, *, shrink: bool = False) -> ActorLayout:
        """Fit the request to these nodes. With `shrink`, fewer processes will do."""
        working = sum(cpus > 0 for cpus, _ in nodes)
        if self.actors is None:
            enough_gpus = 2 * sum(min(node) > 0 for node in nodes) >= max(working, 1)
        else:
            enough_gpus = _room(nodes, 1, 1) >= self.actors
        gpus = int(self.device == "cuda" or (self.device == "auto" and enough_gpus))
        most = _room(nodes, 1, gpus)
        actors = self.actors or (most if gpus else _filling_actors(nodes))
        actors = max(1, min(actors, most) if shrink else actors)
        if actors > most:
            other = ", or set device to 'cpu'" if gpus else ""
            raise ClusterError(
                f"The run needs {actors} × {'(1 CPU and 1 GPU)' if gpus else '1 CPU'}, and the Ray "
                f"cluster has room for {most}. Add nodes or lower actors{other}."
            )
        limit = self.workers or max(cpu for cpu, _ in nodes)
        threads = next(n for n in range(limit, 0, -1) if _room(nodes, n, gpus) >= actors)
        return ActorLayout(actors, threads, gpus)

    @contextmanager
    def reserve(self, *, shrink: bool = False) -> Iterator[tuple[ActorLayout, Any]]:
        """Hold room for the processes, and yield it with its Ray placement group."""
        connect_ray()
        from ray.util import placement_group, remove_placement_group

        request, deadline = self, time.monotonic() + WAIT_SECONDS
        while True:
            placement, growing = request.choose(*_nodes(), shrink)
            group = placement_group([placement.bundle] * placement.actors, strategy="SPREAD")
            try:
                if growing:  # The pending group is what makes the autoscaler start nodes.
                    logger.warning("Waiting for Ray to add nodes for %s.", placement)
                if group.wait(GROWTH_SECONDS if growing else min(_TRY_SECONDS, WAIT_SECONDS)):
                    yield placement, group
                    return
            finally:
                remove_placement_group(group)
            if growing or time.monotonic() >= deadline:
                raise ClusterError(
                    f"The Ray cluster had no room free for {placement} within "
                    f"{GROWTH_SECONDS if growing else WAIT_SECONDS:g} seconds. `ray status` shows "
                    "its nodes and what other jobs hold. Wait for them, add nodes or lower actors."
                )
            # Other jobs hold some of the CPUs, and threads change nothing but the speed.
            request = replace(request, workers=max(1, placement.threads // 2))


def _size(resources: Any) -> tuple[int, int]:
    return int(resources.get("CPU", 0)), int(resources.get("GPU", 0))


def _nodes() -> tuple[Nodes, Nodes]:
    """The living nodes, and all that the autoscaler may run, by the record that Ray Data reads."""
    connect_ray()
    import ray
    from ray._private.state import state

    possible = []
    for kind in getattr(state.get_cluster_config(), "node_group_configs", []):
        count = _MOST_NODES if kind.max_count < 0 else min(kind.max_count, _MOST_NODES)
        possible += [_size(kind.resources)] * count
    return [_size(node["Resources"]) for node in ray.nodes() if node["Alive"]], possible


def _room(nodes: Nodes, threads: int, gpus: int) -> int:
    """Return how many processes fit."""
    return sum(min(cpu // threads, gpu) if gpus else cpu // threads for cpu, gpu in nodes)


def _filling_actors(nodes: Nodes) -> int:
    """Return the fewest equal processes that use most of the CPUs. A small node may stay idle."""
    fitting = {size: _room(nodes, size, 0) for size in {cpus for cpus, _ in nodes} - {0}}
    best = max((size * count for size, count in fitting.items()), default=0)
    return min((n for size, n in fitting.items() if size * n >= _MAIN_SHARE * best), default=0)
