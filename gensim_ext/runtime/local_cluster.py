"""Start Ray so that it listens on loopback alone and contacts no other address."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_ENVIRONMENT = {
    # Despite its name this holds on Linux too. With it Ray takes 127.0.0.1 as its address, and
    # without it Ray finds one by opening a socket to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
}
NODE_OPTIONS = {
    "include_dashboard": False,
    # Told nothing, Ray looks for TPUs, and asks Google's metadata server about any that it finds.
    "resources": {"TPU": 0},
}


@contextmanager
def loopback_only() -> Iterator[None]:
    """Nodes started in this block, with `NODE_OPTIONS`, keep to loopback, as do their workers."""
    from unittest import mock

    from ray._private import node, ray_constants

    # These outlast the block, since Ray Data and Ray Train read them in the driver too.
    os.environ.update(_ENVIRONMENT)
    with (
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # With the dashboard and usage statistics both off, this process still asks three clouds'
        # metadata servers where it is, and may report that statistics are off. No setting stops it.
        mock.patch.object(node.Node, "start_api_server", lambda *_, **__: None),
    ):
        yield


@contextmanager
def rehearsal_cluster(nodes: int, cpus: int) -> Iterator[Any]:
    """Run a cluster of several nodes on this machine, for tests and benchmarks, and join it."""
    from unittest import mock

    import ray
    from ray.cluster_utils import Cluster

    with ExitStack() as stack:
        # Its own folder keeps `ray.init("auto")` elsewhere on the machine from being led here.
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        private = {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex()}
        # Ray lowers its workers' priority, and on a busy machine they would then hardly run.
        stack.enter_context(mock.patch.dict(os.environ, private, RAY_worker_niceness="0"))
        stack.enter_context(loopback_only())
        cluster = Cluster()
        stack.callback(cluster.shutdown)
        for _ in range(nodes):
            add_node(cluster, cpus)
        stack.callback(ray.shutdown)
        ray.init(cluster.address, logging_level="ERROR", log_to_driver=False)
        yield cluster


def add_node(cluster: Any, cpus: int, gpus: int = 0) -> Any:
    """Start one more node of a `rehearsal_cluster`."""
    return cluster.add_node(
        num_cpus=cpus, num_gpus=gpus, node_ip_address="127.0.0.1", no_monitor=True, **NODE_OPTIONS
    )
