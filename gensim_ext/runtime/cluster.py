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
_TRY_SECONDS = 5.0
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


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
            if address:
                raise ClusterError(
                    f"Cannot join the Ray cluster at {address!r}: {str(error).rstrip('.')}. This "
                    "machine must be one of its nodes: see `ray start --help`."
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

    @property
    def bundle(self) -> dict[str, int]:
        """What Ray must set aside for one process."""
        return {"CPU": self.threads, "GPU": 1} if self.gpus else {"CPU": self.threads}


@dataclass(frozen=True, kw_only=True)
class ClusterRequest(CheckedSettings):
    """The processes that a job asks of a Ray cluster.

    Attributes:
        actors: how many. None is one for each GPU if GPUs are used, or else for each node.
        workers: the most threads in each. None divides the nodes' CPUs among them.
        device: "auto" takes GPUs if there is one for each process.
    """

    actors: Annotated[int | None, whole(1)] = None
    workers: Annotated[int | None, whole(1, MAX_WORKERS)] = None
    device: Annotated[str, check_device] = "cpu"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "device", device_kind(self.device))  # Ray hands out the GPUs.

    def plan(self, *, shrink: bool = False) -> ActorLayout:
        """Fit the request to the living nodes. With `shrink`, fewer processes will do."""
        connect_ray()
        import ray

        resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [(int(each.get("CPU", 0)), int(each.get("GPU", 0))) for each in resources]
        return self.fit(nodes, shrink=shrink)

    def fit(self, nodes: list[tuple[int, int]], *, shrink: bool = False) -> ActorLayout:
        """Fit the request to nodes that have these (CPUs, GPUs)."""

        def room(threads: int, gpus: int) -> int:
            return sum(min(cpu // threads, gpu) if gpus else cpu // threads for cpu, gpu in nodes)

        enough_gpus = room(1, 1) >= (self.actors or 1)
        gpus = int(self.device == "cuda" or (self.device == "auto" and enough_gpus))
        most = room(1, gpus)
        actors = self.actors or (most if gpus else sum(cpu > 0 for cpu, _ in nodes))
        actors = max(1, min(actors, most) if shrink else actors)
        if actors > most:
            other = ", or set device to 'cpu'" if gpus else ""
            raise ClusterError(
                f"The run needs {actors} × {'(1 CPU and 1 GPU)' if gpus else '1 CPU'}, and the Ray "
                f"cluster has room for {most}. Add nodes or lower actors{other}."
            )
        limit = self.workers or max(cpu for cpu, _ in nodes)
        threads = next(n for n in range(limit, 0, -1) if room(n, gpus) >= actors)
        return ActorLayout(actors, threads, gpus)

    @contextmanager
    def reserve(self, *, shrink: bool = False) -> Iterator[tuple[ActorLayout, Any]]:
        """Hold room for the processes, and yield it with its Ray placement group."""
        connect_ray()
        from ray.util import placement_group, remove_placement_group

        request, deadline = self, time.monotonic() + WAIT_SECONDS
        while True:
            placement = request.plan(shrink=shrink)
            group = placement_group([placement.bundle] * placement.actors, strategy="SPREAD")
            try:
                if group.wait(min(_TRY_SECONDS, WAIT_SECONDS)):
                    yield placement, group
                    return
            finally:
                remove_placement_group(group)
            if time.monotonic() >= deadline:
                raise ClusterError(
                    f"The Ray cluster had no room free for {placement.actors} × {placement.bundle} "
                    f"within {WAIT_SECONDS:g} seconds. `ray status` shows what other jobs hold. "
                    "Wait for them, add nodes or lower actors."
                )
            # Other jobs hold some of the CPUs, and threads change nothing but the speed.
            request = replace(request, workers=max(1, placement.threads // 2))
