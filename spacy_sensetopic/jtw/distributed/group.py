"""torch's process group, on each node's Ray address and no other.

Ray Train's own set-up opens torch's store, which has no password, on every interface. It also
leaves gloo to guess an interface from the host name, which is often loopback on a real cluster.
"""

import os
import socket
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psutil
import ray
import torch.distributed as dist
from ray.train.backend import Backend
from ray.train.torch import TorchConfig

from gensim_ext.runtime.local_cluster import environment

_INTERFACE = "GLOO_SOCKET_IFNAME"
_TIMEOUT = timedelta(minutes=10)


@dataclass
class GlooConfig(TorchConfig):
    """gloo serves GPUs too, since NCCL cannot reduce the word tables' sparse gradients."""

    @property
    def backend_cls(self) -> type:
        return _GlooBackend


class _GlooBackend(Backend):
    def on_start(self, worker_group: Any, backend_config: GlooConfig) -> None:
        meeting, size = worker_group.execute_single(0, _listen), len(worker_group)
        join = worker_group.execute_single_async
        ray.get([join(rank, _join, *meeting, rank, size) for rank in range(size)])


def _listen() -> tuple[str, int, int]:
    """Return the address, port and descriptor of a new listening socket."""
    address = ray.util.get_node_ip_address()
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    server = socket.create_server((address, 0), family=family)
    return address, server.getsockname()[1], server.detach()


def _join(address: str, port: int, descriptor: int, rank: int, size: int) -> None:
    own = ray.util.get_node_ip_address()
    interfaces = psutil.net_if_addrs().items()
    ours = [name for name, entries in interfaces if any(each.address == own for each in entries)]
    chosen = {_INTERFACE: ours[0]} if ours and _INTERFACE not in os.environ else {}
    listener = descriptor if rank == 0 else None
    store = dist.TCPStore(address, port, size, rank == 0, _TIMEOUT, master_listen_fd=listener)
    with environment(**chosen):
        dist.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=_TIMEOUT)
